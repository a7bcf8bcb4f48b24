package command

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/mask"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/rules"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// confine finds the command's fence. Any program at all runs only in a whole one.
func (v *invocation) confine(ctx context.Context) (*fence.Fence, error) {
	s, needs := v.session, v.needs
	if s.Run != nil || !s.Origin.Person() {
		needs.Hide = s.Project // a model may see the output
	}
	// A person wrote a command's arguments. A model may have chosen those of exec.
	args := slices.Clone(v.argv[1:])
	for _, d := range v.each {
		args = append(args, d.argv[1:]...)
	}
	for _, arg := range args {
		info, err := os.Stat(arg)
		isOutsideFile := filepath.IsAbs(arg) && err == nil && info.Mode().IsRegular() && !project.Within(arg, s.Project.Root)
		if v.action.Kind == policy.Command && isOutsideFile && !slices.Contains(needs.Shown, arg) {
			needs.Shown = append(needs.Shown, arg)
		}
	}
	f, err := fence.Around(ctx, s.Data, s.Project, needs)
	if err == nil && (v.action.Kind == policy.Exec || v.action.Contained) && !f.Report.Whole() {
		return nil, fault.New(fault.Denied, "Not run, since %s needs every protection. %s", v.name, f.Report.Gaps()).
			WithHint("See why with: localagent doctor")
	}
	return f, err
}

// watchAuthority keeps a command that can write to the data folder from giving itself lasting authority.
func (v *invocation) watchAuthority() (finish func(), err error) {
	if v.fence.Report.Holds(fence.Writes) {
		return func() {}, nil
	}
	endWatch, err := rules.Watch(v.session.Data)
	return func() {
		appeared, err := endWatch()
		if !appeared.Empty() {
			v.session.Notice("%s", appeared.Warning())
		}
		if err != nil {
			v.session.Notice("%v", err)
		}
	}, err
}

// remedyShown keeps the way to a fence out of every prompt but the first.
var remedyShown atomic.Bool

// showFence adds to a prompt what holds, what does not, and what the command asks for.
func (v *invocation) showFence(shown *core.Preview) {
	if closed := v.fence.Report.Closed(); closed != "" {
		shown.Details = append(shown.Details, closed)
	}
	if gaps := v.fence.Report.Gaps(); gaps != "" {
		shown.Warnings = append(shown.Warnings, gaps)
	}
	if v.fence.Report.Closed() == "" && !remedyShown.Swap(true) {
		shown.Details = append(shown.Details, v.fence.Remedy()...)
	}
	if v.needs.Network {
		shown.Warnings = append(shown.Warnings, "It may use the network (network = true).")
	}
	if len(v.needs.Writable) > 0 {
		shown.Warnings = append(shown.Warnings, "It may also write to: "+strings.Join(v.needs.Writable, ", "))
	}
	if len(v.needs.Readable) > 0 {
		shown.Warnings = append(shown.Warnings, "It may also read: "+strings.Join(v.needs.Readable, ", "))
	}
	if len(v.secrets) > 0 {
		shown.Warnings = append(shown.Warnings, "It is given these credentials: "+strings.Join(v.shownSecrets(), ", "))
	}
}

// shownSecrets gives a path outside the project in full, since a link may lead there.
func (v *invocation) shownSecrets() []string {
	shown := slices.Clone(v.secrets)
	for i, path := range v.needs.Secrets {
		if !project.Within(path, v.session.Project.Root) {
			shown[i] = path
		}
	}
	return shown
}

// neededVariables passes on the variables that the command lists under secrets,
// and has all that it lists masked.
func (v *invocation) neededVariables() (entries []string) {
	masker := v.session.Mask
	for _, name := range v.secrets {
		value, set := os.LookupEnv(name)
		if set && isVariableName(name) {
			entries = append(entries, name+"="+value)
			masker.Learn(".env", name+"="+value)
			if mask.SecretName(name) {
				masker.Add(value)
			}
		}
	}
	for _, path := range v.needs.Secrets {
		// The project's own credential files are masked in any case.
		if !project.Within(path, v.session.Project.Root) {
			learnCredentials(masker, path)
		}
	}
	return entries
}

func learnCredentials(masker *mask.Masker, top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		name := filepath.ToSlash(path)
		if !policy.Credential(name) && !mask.SettingsFile(name) {
			name = ".env" // the person has said what it holds
		}
		raw, _ := store.ReadLimited(path, 1<<20)
		masker.Learn(name, text.Plain(raw))
		return nil
	})
}

func isVariableName(word string) bool {
	notInName := func(r rune) bool {
		return r != '_' && (r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r))
	}
	return word != "" && !strings.ContainsFunc(word, notInName)
}
