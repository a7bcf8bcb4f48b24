package core

import (
	"time"

	"localagent/core/mask"
	"localagent/core/project"
	"localagent/core/runstate"
	"localagent/core/seen"
	"localagent/core/store"
	"localagent/core/workspace"
	"localagent/policy"
)

// Origin is who asks for an operation.
type Origin string

// The origins.
const (
	FromCLI      Origin = "cli"
	FromEditor   Origin = "editor"
	FromConsole  Origin = "console"
	FromWorkflow Origin = "workflow"
	FromModel    Origin = "model"
	// FromMCP is another agent, which has a model's authority.
	FromMCP Origin = "mcp"
	// FromChannel and FromPeer start runs from afar, without the authority of a person at the machine.
	FromChannel Origin = "channel"
	FromPeer    Origin = "peer"
)

// Person reports whether a person chose the operation and its arguments.
func (o Origin) Person() bool { return o == FromCLI || o == FromEditor || o == FromConsole }

// Model reports whether a model chose them, in a run or as another agent.
func (o Origin) Model() bool { return o == FromModel || o == FromMCP }

// Session is who is working, where, and with what authority. A copy with other
// fields is a session too, and shares the Run.
type Session struct {
	Data      *store.Folder
	Project   *project.Project
	Registry  Registry
	Origin    Origin
	Confirmer Confirmer
	// Yes names the one operation that the command line confirms with --yes.
	Yes string
	// Narrowing adds to the project's own, as --read-only or a profile does.
	Narrowing []policy.Layer
	// ProposeOnly keeps changes as proposals and runs nothing that changes state.
	ProposeOnly bool
	// Watching is set while a front end keeps its display current, which nobody
	// asked for. Its looks at the product's own records stay out of the audit log.
	Watching bool
	// Run is nil outside a run.
	Run *runstate.Run
	// Sandbox is nil unless the run may work in one. Project is then its view.
	Sandbox *workspace.Sandbox
	// Agent is empty unless a sub-agent is working. It is then the profiles that
	// the work was handed to, from the first, joined by slashes.
	Agent string
	// Seen is what the model that is asking has been shown. It is nil for a person
	// and for a workflow's own steps, whose edits are not bound by it.
	Seen *seen.Files
	// Mask hides secrets. It may be nil, and then hides only what looks like one.
	Mask *mask.Masker
	// Observe is the front end's reader of events. It is nil when nobody is listening.
	Observe func(Event)
	// Tracer is nil unless a run's trail is being written.
	Tracer Tracer
	// Clock is nil for the real time.
	Clock func() time.Time
}

// As returns the session with another origin. A --yes does not carry over.
func (s *Session) As(origin Origin) *Session {
	other := *s
	other.Origin, other.Yes = origin, ""
	return &other
}

// OutsideSandbox returns the session as it sees the project itself.
func (s *Session) OutsideSandbox() *Session {
	other := *s
	other.Project, other.Sandbox = s.Project.Original(), nil
	return &other
}

// Now is the session's time.
func (s *Session) Now() time.Time {
	if s.Clock != nil {
		return s.Clock()
	}
	return time.Now()
}

// RunID is the id of the session's run, or "".
func (s *Session) RunID() string {
	if s.Run == nil {
		return ""
	}
	return s.Run.ID
}
