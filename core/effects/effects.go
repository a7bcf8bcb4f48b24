// Package effects is the record of what the executor did, from which receipts are made.
package effects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/process/fence"
	"localagent/core/text"
	"localagent/policy"
)

// Effects is what the executor did during a run. No model's words go into it.
type Effects struct {
	Changes  []ChangeNote  `json:"changes"`
	Commands []CommandNote `json:"commands"`
	Refusals []Refusal     `json:"refusals"`
	// Checkpoints are the hashes of the commits that were made.
	Checkpoints []string      `json:"checkpoints"`
	Desktop     []DesktopNote `json:"desktop,omitempty"`
	Web         []WebNote     `json:"web,omitempty"`
	MCP         []MCPNote     `json:"mcp,omitempty"`
	Peers       []PeerNote    `json:"peers,omitempty"`
	// Hosts are those that programs in a sandbox were let through to.
	Hosts []string `json:"hosts,omitempty"`
	// Sandbox is nil unless the work was done in one.
	Sandbox *Review `json:"sandbox,omitempty"`
}

// Note is one effect: any of the types that Effects lists.
type Note interface{ addTo(*Effects) }

// Add records an effect. A note about a known change replaces the earlier one.
func (e *Effects) Add(note Note) { note.addTo(e) }

func (n Checkpoint) addTo(e *Effects)  { e.Checkpoints = append(e.Checkpoints, string(n)) }
func (n DesktopNote) addTo(e *Effects) { e.Desktop = append(e.Desktop, n) }
func (n MCPNote) addTo(e *Effects)     { e.MCP = append(e.MCP, n) }
func (n PeerNote) addTo(e *Effects)    { e.Peers = append(e.Peers, n) }
func (n WebNote) addTo(e *Effects)     { e.Web = appendNew(e.Web, n) }
func (n Host) addTo(e *Effects)        { e.Hosts = appendNew(e.Hosts, string(n)) }
func (n Refusal) addTo(e *Effects)     { e.Refusals = appendNew(e.Refusals, n) }

func (n CommandNote) addTo(e *Effects) {
	if slices.ContainsFunc(e.Changes, func(c ChangeNote) bool { return c.ID == n.Change && c.AltersExisting() }) {
		n.Doubt = cmp.Or(n.Doubt, ChangedFiles)
	}
	e.Commands = append(e.Commands, n)
}

func (n ChangeNote) addTo(e *Effects) {
	if n.Status == "applied" || n.Status == "undone" {
		Outdate(e.Commands)
	}
	if at := slices.IndexFunc(e.Changes, func(c ChangeNote) bool { return c.ID == n.ID }); at >= 0 {
		e.Changes[at] = n
	} else {
		e.Changes = append(e.Changes, n)
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Join copies several records into one. Its lists are never nil, since scripts expect [] for them.
func Join(parts ...Effects) Effects {
	all := Effects{Changes: []ChangeNote{}, Commands: []CommandNote{}, Refusals: []Refusal{}, Checkpoints: []string{}}
	for _, e := range parts {
		all.Changes, all.Commands = append(all.Changes, e.Changes...), append(all.Commands, e.Commands...)
		all.Refusals, all.Checkpoints = append(all.Refusals, e.Refusals...), append(all.Checkpoints, e.Checkpoints...)
		all.Desktop, all.Web, all.MCP = append(all.Desktop, e.Desktop...), append(all.Web, e.Web...), append(all.MCP, e.MCP...)
		all.Peers = append(all.Peers, e.Peers...)
		for _, host := range e.Hosts {
			all.Hosts = appendNew(all.Hosts, host)
		}
		all.Sandbox = cmp.Or(e.Sandbox, all.Sandbox)
	}
	return all
}

// Count is how many notes there are.
func (e Effects) Count() int {
	return len(e.Changes) + len(e.Commands) + len(e.Refusals) + len(e.Checkpoints) + len(e.Desktop) +
		len(e.Web) + len(e.MCP) + len(e.Peers) + len(e.Hosts)
}

// Checkpoint is the hash of a commit that was made.
type Checkpoint string

// Host is a host that a program in a sandbox was let through to.
type Host string

// WebNote is a page that was asked for, or a search that was made.
type WebNote struct {
	// URL is where the page was in the end, and From where it was asked for, if a
	// redirect lay between.
	URL    string `json:"url,omitempty"`
	From   string `json:"from,omitempty"`
	Title  string `json:"title,omitempty"`
	Query  string `json:"query,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// MCPNote is a call to an MCP server's tool.
type MCPNote struct {
	Tool     string `json:"tool"`
	ReadOnly bool   `json:"read_only"`
	Failed   bool   `json:"failed"`
}

// PeerNote is a task that was sent to a peer agent.
type PeerNote struct {
	Name   string `json:"name"`
	Failed bool   `json:"failed"`
}

// DesktopNote is a desktop action that was tried.
type DesktopNote struct {
	ID     string `json:"id"`
	Failed bool   `json:"failed"`
}

// ChangeNote is a change's line in a receipt.
type ChangeNote struct {
	ID string `json:"id"`
	// Status is pending, applied, rejected or undone.
	Status string     `json:"status"`
	Files  []FileNote `json:"files"`
	// Command names the project command that made the change, if one did.
	Command string `json:"command,omitempty"`
	// Unattributed is set when the command ran in place, so that the change may
	// be someone else's work. Only its id undoes it.
	Unattributed bool `json:"unattributed,omitempty"`
	// InSandbox is set on a step of a sandbox's work. It is not stored, and is in no receipt.
	InSandbox bool `json:"-"`
}

// AltersExisting reports whether the change does more than add files.
func (n ChangeNote) AltersExisting() bool {
	return slices.ContainsFunc(n.Files, func(f FileNote) bool { return f.Status != "added" })
}

// WithoutSandboxSteps leaves only the changes that the project has, or is offered.
func (e Effects) WithoutSandboxSteps() Effects {
	e.Changes = slices.DeleteFunc(slices.Clone(e.Changes), func(c ChangeNote) bool { return c.InSandbox })
	return e
}

// FileNote is what a change does to one file.
type FileNote struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// CommandNote is a project command that ran.
type CommandNote struct {
	Name     string   `json:"name"`
	Argv     []string `json:"argv"`
	ExitCode int      `json:"exit_code"`
	TimedOut bool     `json:"timed_out,omitempty"`
	Seconds  float64  `json:"seconds"`
	// Confinement is what held while it ran.
	Confinement *fence.Report `json:"confinement,omitempty"`
	Writes
	// Check names the project command whose result this is. It is empty for any other program.
	Check string `json:"check,omitempty"`
	// Filter is set when only some of the tests ran.
	Filter string `json:"filter,omitempty"`
	// Folders are the packages that it ran in, and empty for the root. Partial is set when
	// they are not all that its name alone would have run.
	Folders []string `json:"folders,omitempty"`
	Partial bool     `json:"partial,omitempty"`
	// Doubt says why the result does not stand for the files as they are now.
	Doubt string `json:"doubt,omitempty"`
}

// Shell is the Name of a model's shell command, whose text is its last argument.
const Shell = "shell"

// ChangedFiles is the Doubt about a command that rewrote what it was to check.
const ChangedFiles = "changed files itself"

// Line is the command in one line. A long shell text is cut.
func (n CommandNote) Line() string {
	if n.Name == Shell {
		const longest = 200
		line := []rune(text.EscapeLine(n.Argv[len(n.Argv)-1]))
		if len(line) > longest {
			return string(line[:longest]) + " [...]"
		}
		return string(line)
	}
	if len(n.Folders) > 1 {
		return n.Name + n.Where()
	}
	return strings.Join(n.Argv, " ") + n.Where()
}

// Where is " in " and the first few Folders, or "" for the root.
func (n CommandNote) Where() string {
	const mostNamed = 5
	switch {
	case len(n.Folders) == 0:
		return ""
	case len(n.Folders) > mostNamed:
		return " in " + present.Counted(len(n.Folders), "package")
	}
	return " in " + text.EscapeLine(strings.Join(n.Folders, ", "))
}

// Ending says how the command ended.
func (n CommandNote) Ending() string {
	switch {
	case n.TimedOut:
		return "timed out"
	case n.Name == Shell && n.Check == "":
		// A pipe hides a failure, so this is no pass.
		return fmt.Sprintf("ended with status %d", n.ExitCode)
	case n.ExitCode != 0:
		return fmt.Sprintf("failed with status %d", n.ExitCode)
	}
	return "passed"
}

// Writes is what became of all that a command wrote in the project.
type Writes struct {
	// Workspace is overlay, copy, in_place or sandbox.
	Workspace string `json:"workspace,omitempty"`
	// Change is the id of the applied change, and Unattributed is as in its note.
	Change       string `json:"change,omitempty"`
	Unattributed bool   `json:"unattributed,omitempty"`
	// Pending is the id of a change that holds what was not brought home.
	Pending string `json:"pending,omitempty"`
	// IgnoredFiles counts the ignored files that it made or rebuilt, outside Change.
	// Rebuilt is the id of a change that restores the rebuilt ones.
	IgnoredFiles int    `json:"ignored_files,omitempty"`
	Rebuilt      string `json:"rebuilt,omitempty"`
	// Lost are files or folders that changed and cannot be restored.
	Lost []string `json:"lost,omitempty"`
	// Unchecked is why nothing is known of what it changed.
	Unchecked string `json:"unchecked,omitempty"`
}

// Unrecorded says, in a phrase each, what commands did or may have done that no
// change of the run holds. Where it is empty, the changes are the whole story.
func (e Effects) Unrecorded() (phrases []string) {
	ignored := ""
	for _, command := range e.Commands {
		if command.Unchecked != "" {
			phrases = append(phrases, "not checked, after the "+command.Name+" command: "+command.Unchecked)
		}
		if lost := command.Lost; lost != nil {
			const mostNamed = 5
			if len(lost) > mostNamed {
				lost = append(lost[:mostNamed:mostNamed], "and more")
			}
			phrases = append(phrases, strings.Join(lost, ", ")+", while the "+command.Name+" command ran; no copy was kept")
		}
		if command.IgnoredFiles > 0 {
			ignored = present.Counted(command.IgnoredFiles, "ignored file") + ", made by the " + command.Name + " command"
			if command.Rebuilt != "" {
				ignored += "; for the earlier ones: localagent change undo " + command.Rebuilt
			}
		}
	}
	if ignored != "" {
		phrases = append(phrases, ignored)
	}
	return phrases
}

// Refusal is something that was asked for and did not happen.
type Refusal struct {
	Kind   policy.Kind `json:"kind"`
	Target string      `json:"target"`
	Code   fault.Code  `json:"code"`
	Rule   string      `json:"rule"`
}
