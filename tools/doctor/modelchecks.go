package doctor

import (
	"context"
	"fmt"
	"slices"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/policy"
)

// minUsefulWindow is the tokens needed for the instructions, a source file, a test's failures and a reply.
const minUsefulWindow = 8192

// modelChecks are the checks that each build on the one before.
type modelChecks struct {
	open      agent.Opener
	overrides agent.Overrides

	// worker is nil until the server has answered, and is reset to nil if the model fails to.
	worker   *agent.Agent
	models   []model.Info
	fitness  agent.Fitness
	probeErr error
}

func unchecked(since string) finding {
	return warning("Not checked, since "+since+".", "Settle that first.")
}

func (m *modelChecks) server(ctx context.Context, s *core.Session) finding {
	if state := s.Authority(); state.Stopped || state.Broken != "" {
		return unchecked("everything is denied")
	}
	if _, err := settings.Load(s.Data); err != nil {
		return unchecked("the settings cannot be read")
	}
	worker, err := m.open(ctx, s, m.overrides)
	if err == nil {
		m.models, err = worker.Client.Models(ctx, s)
	}
	if fault.Is(err, fault.NeedsConfirmation, fault.Declined) {
		return warning(err.Error(), fault.From(err).Hint)
	} else if err != nil {
		return failure(err)
	}
	m.worker = worker
	if worker.Client.Address == "" {
		return warning(worker.Client.Label+" is no real server.", "Choose one with: localagent init")
	}
	where := "on this machine"
	if !policy.OnThisMachine(worker.Client.Provider.Host()) {
		where = "so project text leaves this machine"
	}
	return passed("%s at %s, %s.", worker.Client.Label, worker.Client.Address, where)
}

func (m *modelChecks) model(ctx context.Context, s *core.Session) finding {
	if m.worker == nil {
		return unchecked("no server was reached")
	}
	name := m.worker.Client.Model
	// A probe that got as far as a wrong answer still shows that the model runs.
	m.fitness, m.probeErr = m.worker.Probe(ctx, s)
	if m.probeErr != nil && (m.fitness.Context == 0 || !fault.Is(m.probeErr, fault.Failed, fault.Limit)) {
		m.worker = nil
		return failure(m.probeErr)
	}
	if !slices.ContainsFunc(m.models, func(listed model.Info) bool { return listed.Name == name || listed.Name == name+":latest" }) {
		return warning("The server answers to "+name+" without listing it, and may be using another model.",
			"See its models with: localagent model list")
	}
	return passed("%s answered in %.1fs.", name, m.fitness.Seconds)
}

func (m *modelChecks) window(context.Context, *core.Session) finding {
	if m.worker == nil {
		return unchecked("no model answered")
	}
	if m.fitness.Context < minUsefulWindow {
		return warning(fmt.Sprintf("%d tokens is little room for code.", m.fitness.Context),
			"Start the server with a larger context (llama-server -c 16384), raise the context setting, or use another model.")
	}
	return passed("%d tokens.", m.fitness.Context)
}

func (m *modelChecks) tools(context.Context, *core.Session) finding {
	if m.worker == nil {
		return unchecked("no model answered")
	}
	if m.probeErr != nil {
		return failure(m.probeErr)
	}
	return passed("It made a test call, in %s mode.", m.fitness.ToolMode)
}

// slowWriting is the speed, in tokens a second, below which an edit is mostly a wait for the model.
const slowWriting = 30

// speed spends no tokens on another machine, where they may cost money and no advice would apply.
func (m *modelChecks) speed(ctx context.Context, s *core.Session) finding {
	if m.worker == nil || m.probeErr != nil {
		return unchecked("no model answered as it should")
	}
	if m.worker.Client.Address == "" || !policy.OnThisMachine(m.worker.Client.Provider.Host()) {
		return passed("Measured only for a server on this machine.")
	}
	speed, err := m.worker.MeasureSpeed(ctx, s)
	if err != nil {
		return warning("It could not be measured. "+err.Error(), fault.From(err).Hint)
	}
	return adviseOn(speed)
}

func adviseOn(speed agent.Speed) finding {
	measured := fmt.Sprintf("It reads about %.0f tokens a second, and writes %.0f.", speed.Reads, speed.Writes)
	if speed.Reads == 0 || speed.Writes == 0 {
		measured = "The server does not count its tokens."
	}
	switch {
	case speed.Rereads:
		return warning(measured+" It read the same prompt twice, so every step of a task reads the whole conversation again.",
			"Turn on the server's prompt cache: drop --no-cache-prompt from llama-server, or give vLLM --enable-prefix-caching.")
	case speed.CouldDraft && speed.Writes > 0 && speed.Writes < slowWriting:
		return warning(measured+" An edit mostly copies text, which llama.cpp can guess ahead.",
			"Start llama-server with: --spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 12")
	}
	return passed("%s", measured)
}
