package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Operations returns the operation that saves an export.
func Operations() []core.Operation {
	return []core.Operation{core.Define(core.Spec{
		Name: SaveOperation, Summary: "Write an exported run to a new file in the project.", Internal: true,
	}, describeSave)}
}

// SaveOperation takes an Exported whose File is set.
const SaveOperation = "inspect.save"

// Exported is a run as one page that needs nothing else, in ASCII.
type Exported struct {
	Run  string `json:"run"`
	HTML string `json:"html,omitempty"`
	File string `json:"path,omitempty"`
}

func (e Exported) Text() string {
	return fmt.Sprintf("Wrote the run %s to %s. It holds your code, so read it before you share it.", e.Run, e.File)
}

// Export tells a run's story with no script, no credential and no path that names the person.
func Export(ctx context.Context, s *core.Session, run string) (Exported, error) {
	l := newRenderer(s)
	// A person asked for the export, so it is logged and may ask for confirmation.
	l.session.Watching, l.session.Confirmer, l.session.Observe = false, s.Confirmer, s.Observe
	home, _ := os.UserHomeDir()
	anonymous := folderRedactor(s.Project.Root, "[project]", s.Data.Path(""), "[data folder]", home, "[home]", project.Real(home), "[home]")
	l.id, l.exporting, l.clean = run, true, func(text string) string { return anonymous(s.Mask.Text(text)) }
	body, err := l.run(ctx)
	if err != nil {
		return Exported{}, err
	}
	// A checkout on Windows may have given the style CRLF, which a browser drops before it hashes.
	style := strings.NewReplacer("\r\n", " ", "\n", " ").Replace(styleSheet())
	sum := sha256.Sum256([]byte(style))
	var page strings.Builder
	page.WriteString(`<!doctype html>` + "\n" +
		`<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-` +
		base64.StdEncoding.EncodeToString(sum[:]) + `'">`)
	el("title", l.title, " · localagent").HTML(&page, l.clean)
	page.WriteString("<style>" + style + "</style></head>\n")
	el("body", el("main", body), el("footer", "A run of localagent. Credentials are masked.")).HTML(&page, l.clean)
	return Exported{Run: l.id, HTML: page.String() + "</html>\n"}, nil
}

// folderRedactor returns a function that replaces folder paths by placeholders. The arguments
// alternate between the two. Paths match in any letter case and with either slash, also doubled as in
// JSON.
func folderRedactor(foldersAndNames ...string) func(string) string {
	var patterns []*regexp.Regexp
	var names []string
	for i := 0; i < len(foldersAndNames); i += 2 {
		parts := strings.FieldsFunc(foldersAndNames[i], func(r rune) bool { return r == '/' || r == '\\' })
		if !filepath.IsAbs(foldersAndNames[i]) || filepath.Dir(foldersAndNames[i]) == foldersAndNames[i] {
			continue
		}
		for j, part := range parts {
			parts[j] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(part, "\ufffd")), " ", "(?: |%20)")
		}
		pattern := strings.Join(parts, `[/\\]+`)
		switch {
		case !strings.HasPrefix(foldersAndNames[i], "/"):
			pattern = `()` + pattern
		case len(parts) == 1:
			// A folder such as /root is not the end of src/root, nor the start of /rooted.
			pattern = `()\B/` + pattern
		default:
			// Within a longer path, such as /mnt/home/ann, the slash before it stays.
			pattern = `(?:([\pL\pN]/)|/)` + pattern
		}
		patterns = append(patterns, regexp.MustCompile(`(?i)`+pattern+`([^\pL\pN_-]|$)`))
		names = append(names, "${1}"+foldersAndNames[i+1]+"${2}")
	}
	return func(text string) string {
		for i := 0; i < len(patterns) && strings.ContainsAny(text, `/\`); i++ {
			text = patterns[i].ReplaceAllString(text, names[i])
		}
		return text
	}
}

func describeSave(_ context.Context, s *core.Session, e Exported) (*core.Plan, error) {
	action := s.Project.Action(policy.Write, e.File)
	if policy.Outside(action.Target) {
		return nil, fault.New(fault.Denied, "%s is outside the project, where nothing is written.", e.File).
			WithHint("Use: localagent inspect --export %s > FILE", e.Run)
	}
	plan := &core.Plan{Actions: []policy.Action{action}, Execute: func(_ context.Context, p core.Permit) (core.Result, error) {
		// An export has no backup and cannot be undone, so it never replaces a file.
		if _, err := os.Lstat(filepath.Join(s.Project.Root, filepath.FromSlash(action.Target))); err == nil {
			return nil, fault.New(fault.Conflict, "%s exists, and was left as it is.", action.Target).
				WithHint("Delete it, or name another with --output.")
		}
		swap := s.Project.Swap(p, policy.Write, action.Target, ".", store.NewID(4))
		err := swap.Stage(project.Incoming, []byte(e.HTML), project.Traits{})
		if err == nil {
			err = swap.Place(project.Incoming)
		}
		if err != nil {
			_ = swap.Discard(project.Incoming)
			return nil, err
		}
		return Exported{Run: e.Run, File: action.Target}, nil
	}}
	return plan.Asking(fmt.Sprintf("Write the run %s to %s?", e.Run, action.Target)), nil
}
