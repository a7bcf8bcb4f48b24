package lsp

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"localagent/core/engine"
	"localagent/core/profile"
	"localagent/core/settings"
	"localagent/core/stop"
	"localagent/core/store"
)

// modelChoice is the model that a task would get. Either part is empty until something has named it.
type modelChoice struct {
	Model    string `json:"model"`
	Provider string `json:"provider"`
}

// status is the notification localagent/status.
type status struct {
	modelChoice
	Stopped bool `json:"stopped"`
}

func (s *server) tellStatus() (stopped bool) {
	configured, _ := settings.Load(s.Data)
	chosen, _ := s.modelOf(configured, "") // a task will say what is wrong with the profile
	now := status{chosen, stop.Read(s.Data).Engaged}
	before := s.refresher.status
	s.refresher.status = &now
	switch {
	case before != nil && *before == now:
	case s.client.rich:
		s.notify("localagent/status", now)
	case now.Stopped && (before == nil || !before.Stopped):
		s.log("The emergency stop is engaged.")
	}
	return now.Stopped
}

// showModel answers localagent/model.
func (s *server) showModel(_ context.Context, params struct{ Profile string }) (any, error) {
	configured, err := settings.Load(s.Data)
	if err != nil {
		return nil, err
	}
	chosen, err := s.modelOf(configured, params.Profile)
	if err != nil {
		return nil, err
	}
	providers := append([]string{}, slices.Sorted(maps.Keys(configured.Providers))...)
	return object{"model": chosen.Model, "provider": chosen.Provider, "providers": providers}, nil
}

// modelOf asks no server. Where neither the profile nor the settings name a model, it gives the one that the last run found.
func (s *server) modelOf(configured settings.Settings, profileName string) (modelChoice, error) {
	own, err := s.profileChoice(configured, profileName)
	provider := cmp.Or(own.Provider, configured.Provider)
	chosen := modelChoice{configured.Providers[provider].Model, provider}
	if configured.Provider == provider || configured.Provider == "" {
		chosen.Model = cmp.Or(configured.Model, chosen.Model)
	}
	chosen.Model = cmp.Or(own.Model, chosen.Model)
	s.mu.Lock()
	defer s.mu.Unlock()
	if chosen.Model == "" && (provider == "" || provider == s.lastRun.Provider) {
		chosen = modelChoice{s.lastRun.Model, s.lastRun.Provider}
	}
	return chosen, err
}

func (s *server) profileChoice(configured settings.Settings, name string) (modelChoice, error) {
	if store.TidyName(name) == profile.Auto {
		name = "" // the usual profile's model does the picking
	}
	session, err := s.session(s.folderFor(""))
	if err != nil {
		return modelChoice{}, err
	}
	defer session.Project.Close()
	p, err := profile.Load(session, cmp.Or(name, configured.Profile, profile.Default))
	if err != nil {
		return modelChoice{}, err
	}
	return modelChoice{p.Model, p.Provider}, nil
}

func (s *server) noteModel(started engine.Started) {
	s.mu.Lock()
	s.lastRun = started
	s.mu.Unlock()
	s.wake()
}
