package command

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// blameFence says how the fence may have caused a failure, and how to widen it.
// cause is for the model, and is empty unless the output points that way.
func (v *invocation) blameFence(output string) (cause, hint string) {
	if v.argv[0] == "poetry" && strings.Contains(output, "virtualenv: error:") {
		cause = "Poetry has no environment for this project yet, and cannot make one while it is confined."
		return cause, cause + " Run: poetry install"
	}
	cause, setting := v.suspect(output)
	if cause == "" {
		// A program that finds its .env empty, or no address for its database, can fail in any words.
		hidden := v.fence.HiddenCredentials()
		names := append(v.abbreviated(hidden[:min(len(hidden), 3)]), v.withheldAddresses()...)
		if len(names) == 0 || v.action.Kind == policy.Exec {
			return "", ""
		}
		return "", "Its output says why. " + v.ifItNeeds(names)
	}
	cause = "The cause may be that " + cause + "."
	if v.action.Kind == policy.Exec {
		return cause, cause + " The fence of exec cannot be widened; that of a command in " + overridesFile + " can."
	}
	hint = cause + " To widen that, " + v.lineToAdd(setting)
	if names := v.withheldAddresses(); len(names) > 0 && !strings.HasPrefix(setting, "secrets") {
		hint += " " + v.ifItNeeds(names)
	}
	return cause, hint
}

func (v *invocation) ifItNeeds(secrets []string) string {
	return fmt.Sprintf("If it needs %s, which it could not read, %s",
		strings.Join(secrets, " or "), v.lineToAdd(listSetting("secrets", v.secrets, secrets...)))
}

// withheldAddresses names the variables that the command did not get and that hold the address of a database or a
// queue. A shell has many tokens that are nothing to a project, and so are the web addresses of proxies and registries.
func (v *invocation) withheldAddresses() []string {
	return slices.DeleteFunc(process.Withheld(os.Environ()), func(name string) bool {
		scheme, _, isAddress := strings.Cut(strings.ToLower(os.Getenv(name)), "://")
		return !isAddress || strings.Contains(scheme, "http") || strings.HasPrefix(scheme, "socks") || slices.Contains(v.secrets, name)
	})
}

func (v *invocation) lineToAdd(setting string) string {
	table := v.name
	if table == formatCheck {
		table = strconv.Quote(table)
	}
	return fmt.Sprintf("add %s under [%s] in %s.", setting, table, overridesFile)
}

// suspect finds what the output points to, and the setting that would lift it.
func (v *invocation) suspect(output string) (cause, setting string) {
	report := v.fence.Report
	protection := report.Suspect(output)
	socket := v.fence.HiddenSocket(output)
	switch {
	case socket != "":
		return "it is confined, and cannot reach the socket " + socket, listSetting("writable", v.abbreviated(v.needs.Writable), socket)
	case protection == fence.Network && report.Mechanism == "bubblewrap":
		return "it is confined, with no network and no way to this machine's own servers", "network = true"
	case protection == fence.Network:
		return "it is confined, with no network", "network = true"
	case v.fence.WroteToCache(output):
		return "it is confined, and may not download into a cache that other projects use", "network = true"
	}
	// Under bubblewrap a refused write has words of its own. Elsewhere a refused read has the same.
	if protection != fence.Writes || report.Mechanism != "bubblewrap" {
		cause, setting = v.suspectReading(output)
		if cause != "" {
			return cause, setting
		}
	}
	if protection != fence.Writes {
		return "", ""
	}
	cause = "it is confined, and may write only to the project, $TMPDIR and toolchain caches"
	if report.Holds(fence.Control) {
		cause += ", never to .git or .localagent"
	}
	return cause, `writable = ["PATH"]`
}

func (v *invocation) suspectReading(output string) (cause, setting string) {
	root := v.session.Project.Root
	if path, credential := v.fence.HiddenPath(output); path != "" {
		name := fence.Abbreviate(path, root)
		if credential {
			return "the credentials in " + name + " are hidden from it", listSetting("secrets", v.secrets, name)
		}
		return "it is confined, and cannot read " + name, listSetting("readable", v.abbreviated(v.needs.Readable), name)
	}
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(output, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	for _, path := range v.fence.HiddenCredentials() {
		named := strings.Contains(output, filepath.Base(path))
		if named || slices.ContainsFunc(variablesIn(path), func(name string) bool { return words[name] }) {
			name := fence.Abbreviate(path, root)
			return "the credentials in " + name + " are hidden from it", listSetting("secrets", v.secrets, name)
		}
	}
	for _, name := range process.Withheld(os.Environ()) {
		if words[name] && !slices.Contains(v.secrets, name) {
			return "it does not inherit " + name + ", which looks like a credential", listSetting("secrets", v.secrets, name)
		}
	}
	return "", ""
}

// variablesIn lists the names that a file such as .env sets.
func variablesIn(path string) (names []string) {
	raw, _ := store.ReadLimited(path, 1<<20)
	for line := range strings.Lines(text.Plain(raw)) {
		name, _, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.TrimSpace(name)
		if assigns && isVariableName(name) {
			names = append(names, name)
		}
	}
	return names
}

func (v *invocation) abbreviated(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, fence.Abbreviate(path, v.session.Project.Root))
	}
	return names
}

// listSetting writes a whole line of commands.toml, since a key may be given only once.
func listSetting(key string, present []string, more ...string) string {
	items := slices.Concat(present, more)
	for i, item := range items {
		items[i] = strconv.Quote(item)
	}
	return key + " = [" + strings.Join(items, ", ") + "]"
}
