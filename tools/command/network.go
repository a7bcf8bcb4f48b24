package command

import (
	"context"
	"strings"

	"localagent/core"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/tools/proxy"
)

// runWithProxy runs a command in a sandbox. One that nobody was asked about gets the proxy, where each
// host is decided. Any other has what its prompt showed: the whole network, or none.
func (v *invocation) runWithProxy(ctx context.Context, pm core.Permit, f *fence.Fence) (*outcome, error) {
	if !v.action.Contained {
		return v.run(ctx, pm, f)
	}
	way := proxy.Start(ctx, v.session)
	defer way.Close()
	v.paused = way.Paused
	result, err := v.run(ctx, pm, way.Fence(f))
	if result == nil || result.interrupted {
		return result, err
	}
	if result.ExitCode != 0 {
		way.AwaitAnswers()
	}
	for _, problem := range way.Problems() {
		// A hint tells the person how to allow the host, which is not for the model to follow.
		result.network = append(result.network, problem.Message)
		if problem.Code != fault.Declined {
			v.session.Notice("%s", strings.TrimSpace(problem.Message+" "+problem.Hint))
		}
	}
	foundNoNetwork := result.ExitCode != 0 && f.Report.Suspect(result.Output) == fence.Network
	if result.network == nil && foundNoNetwork && v.name == effects.Shell {
		result.network = []string{"Only a program that uses HTTP_PROXY and HTTPS_PROXY gets out, and localhost is the sandbox's own."}
	}
	return result, err
}
