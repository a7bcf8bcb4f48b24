package choose

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/providers"
)

// Windows takes two seconds to give up on a closed port; a live server answers at once.
const probePatience = 1500 * time.Millisecond

// SuggestedModel fits in 8 GB of memory and calls tools.
const SuggestedModel = "qwen2.5-coder:7b"

// Server is a model server that is running on this machine.
type Server struct {
	Client *model.Client
	Models []model.Info
}

// Discover asks the well-known places on this machine for their models, the
// likeliest first. It fails only when it was not allowed to look.
func (c Chooser) Discover(ctx context.Context, s *core.Session) ([]Server, error) {
	candidates := c.candidates
	if candidates == nil {
		candidates = providers.Candidates()
	}
	probing, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	// A confirmation cannot be asked for several times at once, or within the patience.
	quiet := *s
	quiet.Confirmer, quiet.Observe = core.Unattended{}, nil
	servers, failures := make([]Server, len(candidates)), make([]error, len(candidates))
	var probes sync.WaitGroup
	for i, config := range candidates {
		probes.Go(func() {
			servers[i].Client, failures[i] = newClient(config)
			if failures[i] == nil {
				servers[i].Models, failures[i] = servers[i].Client.Models(probing, &quiet)
			}
		})
	}
	probes.Wait()
	var running []Server
	var refusal error
	for i, server := range servers {
		if failures[i] == nil {
			running = append(running, server)
		} else if fault.Is(failures[i], fault.Stopped, fault.Denied, fault.NeedsConfirmation) {
			refusal = failures[i]
		}
	}
	if len(running) > 0 {
		refusal = nil
	}
	return running, cmp.Or(context.Cause(ctx), refusal)
}

// found picks a running server: the one that has the wanted model, if any does.
func (c Chooser) found(ctx context.Context, s *core.Session, wanted string) (*model.Client, error) {
	servers, err := c.Discover(ctx, s)
	if err != nil {
		return nil, err
	}
	if len(servers) == 0 {
		return nil, NoServer()
	}
	has := func(server Server) bool {
		return slices.ContainsFunc(server.Models, func(m model.Info) bool { return wanted == "" || isNamed(m, wanted) })
	}
	server := servers[max(slices.IndexFunc(servers, has), 0)]
	server.Client.Model = wanted
	if wanted == "" && len(server.Models) > 0 {
		server.Client.Model = Best(server.Models).Name
		s.Notice("Using %s on %s at %s. To choose for good: localagent init", server.Client.Model, server.Client.Label, server.Client.Address)
	}
	return server.Client, nil
}

// NoServer says exactly what to install.
func NoServer() *fault.Error {
	return fault.New(fault.ModelUnavailable, "No model server is running on this machine. Looked for Ollama, llama.cpp, LM Studio and vLLM.").
		WithHint("Install Ollama from https://ollama.com/download and start it, then run: ollama pull %s\n"+
			"For a server elsewhere, run: localagent init", SuggestedModel)
}

func noModels(client *model.Client) *fault.Error {
	hint := "Load a model in it, then try again."
	if _, pulls := client.Provider.(providers.Puller); pulls {
		hint = "Get one with: localagent model pull " + SuggestedModel
	}
	return fault.New(fault.ModelMisconfigured, "%s at %s has no models.", client.Label, client.Address).WithHint("%s", hint)
}

// Best picks a model for coding by its name, and else the first.
func Best(models []model.Info) model.Info {
	score := func(m model.Info) int {
		switch name := strings.ToLower(m.Name); {
		case strings.Contains(name, "embed"), strings.Contains(name, "-base"):
			return -1
		case strings.Contains(name, "coder"), strings.Contains(name, "devstral"):
			return 1
		}
		return 0
	}
	return slices.MaxFunc(models, func(a, b model.Info) int { return score(a) - score(b) })
}
