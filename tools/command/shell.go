package command

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/process/shelltext"
	"localagent/core/store"
	"localagent/policy"
)

const (
	defaultShellTime = 2 * time.Minute
	maxShellTime     = 30 * time.Minute
	// maxShellText is below what Linux takes as one argument.
	maxShellText = 100 << 10
	// shellOutputBudget is how much of a shell command's output a model gets, in bytes.
	shellOutputBudget = 16 << 10
)

type shellArgs struct {
	Command string `json:"command"`
	Seconds int    `json:"seconds,omitempty" help:"time limit, if over 120"`
}

// hasShell reports whether a model may run what it likes. Whoever denies every command or every program means this too.
func hasShell(s *core.Session) bool {
	if !s.Sandbox.IsFree() {
		return false
	}
	state := s.Authority()
	return !state.WhollyDenies(policy.Command) && !forbids(state, policy.Action{Kind: policy.Exec, Target: "sh"})
}

// forbids tells a rule's denial from the lack of any rule.
func forbids(state *policy.State, action policy.Action) bool {
	decision := state.Decide(action)
	return decision.Effect == policy.Deny && decision.Rule != policy.RuleNone
}

func describeShell(_ context.Context, s *core.Session, args shellArgs) (*core.Plan, error) {
	return planShell(s, args, "")
}

// planShell starts the command in a folder of the project, or with "" in its root.
func planShell(s *core.Session, args shellArgs, dir string) (*core.Plan, error) {
	timeout := cmp.Or(time.Duration(args.Seconds)*time.Second, defaultShellTime)
	switch {
	case !s.Sandbox.IsFree():
		return nil, fault.New(fault.Denied, "There is a shell only in a sandbox that has the whole fence.").
			WithHint("Start one with: localagent run --sandbox TASK. See the fence with: localagent doctor")
	case strings.TrimSpace(args.Command) == "" || strings.ContainsRune(args.Command, 0):
		return nil, fault.New(fault.Invalid, "The command is empty, or holds a zero byte.").WithHint("Give a line as you would type it.")
	case len(args.Command) > maxShellText:
		return nil, store.TooLarge("The command", maxShellText).WithHint("Write it to a file, and run that.")
	case args.Seconds < 0 || args.Seconds > int(maxShellTime.Seconds()):
		return nil, fault.New(fault.Invalid, "The time limit is from 1 to %.0f seconds.", maxShellTime.Seconds()).WithHint("Run less at a time.")
	}
	shell := "bash"
	if _, err := process.Find(shell, s.Project.Root); err != nil {
		shell = "sh"
	}
	v := &invocation{
		session: s, action: policy.Action{Kind: policy.Sandbox, Target: effects.Shell, Contained: true},
		definition: &definition{name: effects.Shell, argv: []string{shell, "-c", args.Command}, dir: dir, timeout: timeout},
	}
	if dir == "" {
		v.check = checkSpelledBy(s, args.Command)
	}
	return v.planned(append([]policy.Action{v.action}, forbiddenIn(s, args.Command, v.check)...)...), nil
}

// forbiddenIn lists the programs and the project command in a shell text that a rule denies. A text can hide a
// program's name, so this only tells a willing model early: the fence is what keeps any program harmless.
func forbiddenIn(s *core.Session, script, check string) (actions []policy.Action) {
	state := s.Authority()
	candidates := []policy.Action{{Kind: policy.Exec, Target: "sh"}}
	if check != "" || state.WhollyDenies(policy.Command) {
		candidates = append(candidates, policy.Action{Kind: policy.Command, Target: cmp.Or(check, effects.Shell)})
	}
	for _, words := range shelltext.Commands(script) {
		if len(words) > 0 {
			target := programTarget(words[0])
			candidates = append(candidates, policy.Action{Kind: policy.Exec, Target: target}, policy.Action{Kind: policy.Exec, Target: path.Base(target)})
		}
	}
	return slices.DeleteFunc(candidates, func(a policy.Action) bool { return !forbids(state, a) })
}

// checkSpelledBy names the project command that a shell text is, word for word.
func checkSpelledBy(s *core.Session, script string) string {
	c, err := load(s.Project)
	if err != nil {
		return ""
	}
	for _, d := range c.all() {
		if strings.TrimSpace(script) == formatArgv(d.argv) && !strings.ContainsAny(script, "\"'$`\\;&|<>(){}*?[#~") {
			return d.name
		}
	}
	return ""
}

// shellOutput keeps what went wrong, or else both ends.
func shellOutput(output string, failed bool) string {
	if len(output) <= shellOutputBudget {
		return output
	}
	if failed && slices.ContainsFunc(strings.Split(output, "\n"), failureStart().MatchString) {
		return failures(output) + "\n[Only the failures are shown.]"
	}
	head, tail := output[:shellOutputBudget/2], output[len(output)-shellOutputBudget/2:]
	head, tail = head[:strings.LastIndexByte(head, '\n')+1], tail[strings.IndexByte(tail, '\n')+1:]
	left := strings.Count(output, "\n") - strings.Count(head, "\n") - strings.Count(tail, "\n")
	return strings.ToValidUTF8(fmt.Sprintf("%s[%d lines left out. Use grep, head or tail.]\n%s", head, left, tail), "")
}
