// Package policy decides whether an action may happen. Every function in it is
// pure: it never touches a file, the network or the clock.
package policy

// Kind is a class of effect that rules and grants speak of.
type Kind string

// The kinds. docs/reference/policy.md lists their targets and built-in rules.
const (
	Read           Kind = "read"
	Write          Kind = "write"
	Delete         Kind = "delete"
	Command        Kind = "command"
	GitRead        Kind = "git.read"
	GitCheckpoint  Kind = "git.checkpoint"
	Model          Kind = "model"
	MemoryRead     Kind = "memory.read"
	MemoryWrite    Kind = "memory.write"
	MemorySuggest  Kind = "memory.suggest"
	Automation     Kind = "automation"
	Web            Kind = "web"
	MCP            Kind = "mcp"
	Peer           Kind = "peer"
	Channel        Kind = "channel"
	Exec           Kind = "exec"
	Skill          Kind = "skill"
	Todo           Kind = "todo"
	Document       Kind = "document"
	Delegate       Kind = "delegate"
	Sandbox        Kind = "sandbox"
	ProjectApprove Kind = "project.approve"
	SecretWrite    Kind = "secret.write"
	PolicyWrite    Kind = "policy.write"
	GrantAdd       Kind = "grant.add"
	StopEngage     Kind = "stop.engage"
	StopRelease    Kind = "stop.release"
	// Status reads settings, the policy, the stop and the audit log.
	Status Kind = "status"
	// StateRead and StateWrite cover the product's own records: changes,
	// history and settings.
	StateRead  Kind = "state.read"
	StateWrite Kind = "state.write"

	// AnyKind is for rules only, and matches every kind.
	AnyKind Kind = "*"
)

type trait uint16

const (
	onPath      trait = 1 << iota // the target is a path in the project
	inProject                     // needs an approved project
	floored                       // never allowed without a confirmation
	personal                      // never for a model, never granted
	changing                      // its intent is on disk before it happens
	unblockable                   // neither rules nor the stop apply
	bookkeeping                   // keeps its built-in rule under defaults = false
)

type kindInfo struct {
	kind    Kind
	builtIn Effect // empty for no rule, which means deny
	traits  trait
}

var kinds = [...]kindInfo{
	{Read, Allow, onPath | inProject},
	{Write, Confirm, onPath | inProject | floored | changing},
	{Delete, Confirm, onPath | inProject | floored | changing},
	{Command, Confirm, inProject | floored | changing},
	{GitRead, Allow, inProject},
	{GitCheckpoint, Confirm, inProject | floored | changing},
	{Model, Allow, 0},
	{MemoryRead, Allow, 0},
	{MemoryWrite, Allow, changing},
	{MemorySuggest, Allow, changing},
	{Automation, Confirm, floored | changing},
	{Web, "", changing},
	{MCP, "", floored | changing},
	{Peer, "", floored | changing},
	{Channel, "", changing},
	{Exec, "", inProject | floored | changing},
	{Skill, Allow, 0},
	{Todo, Allow, bookkeeping},
	{Document, Allow, bookkeeping},
	{Delegate, Allow, inProject},
	{Sandbox, Confirm, inProject | floored | changing},
	{ProjectApprove, Confirm, floored | personal | changing},
	{SecretWrite, Confirm, floored | personal | changing},
	{PolicyWrite, Confirm, floored | personal | changing},
	{GrantAdd, Confirm, floored | personal | changing},
	{StopEngage, Allow, unblockable | changing},
	{StopRelease, Confirm, unblockable | floored | personal | changing},
	{Status, Allow, unblockable},
	{StateRead, Allow, bookkeeping},
	{StateWrite, Allow, bookkeeping | personal | changing},
}

func (k Kind) info() kindInfo {
	for _, info := range kinds {
		if info.kind == k {
			return info
		}
	}
	return kindInfo{}
}

func (k Kind) has(t trait) bool { return k.info().traits&t != 0 }

// KindNames lists every kind.
func KindNames() []string {
	names := make([]string, len(kinds))
	for i, info := range kinds {
		names[i] = string(info.kind)
	}
	return names
}

// Known reports whether k is a kind.
func (k Kind) Known() bool { return k.info().kind != "" }

// OnPath reports whether the kind's targets are paths in the project.
func (k Kind) OnPath() bool { return k.has(onPath) }

// OnHost reports whether the kind's targets are hosts.
func (k Kind) OnHost() bool { return k == Model || k == Web || k == Peer || k == Channel }

// Taints reports whether the kind brings a stranger's text into a run.
func (k Kind) Taints() bool { return k == Web || k == MCP || k == Peer }

// Grantable reports whether the kind can be confirmed in advance.
func (k Kind) Grantable() bool { return k.Known() && !k.has(personal|unblockable) }

// Stoppable reports whether the emergency stop ends and denies the kind. A person can still read
// the product's records, to see what was done.
func (k Kind) Stoppable(byPerson bool) bool { return !k.Unblockable() && (k != StateRead || !byPerson) }

// Unblockable reports whether the kind ignores both the rules and the stop.
func (k Kind) Unblockable() bool { return k.has(unblockable) }
