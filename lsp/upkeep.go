package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"localagent/core/rules"
	"localagent/core/settings"
	"localagent/core/stop"
	"localagent/lsp/internal/watch"
)

// settleTime gathers a burst of keystrokes or file events into one refresh.
const settleTime = 50 * time.Millisecond

// status is the notification localagent/status.
type status struct {
	Model    string `json:"model"`
	Provider string `json:"provider"`
	Stopped  bool   `json:"stopped"`
}

// upkeep keeps the editor's display in step with the data folder and the buffers.
// It sleeps until something wakes it.
type upkeep struct {
	wake chan struct{}
	once sync.Once

	// mu is held for a whole refresh, and guards the rest.
	mu      sync.Mutex
	watcher *watch.Watcher
	// outlines are by project and change.
	outlines map[[2]string]*outline
	// listed and status are what the editor was last told.
	listed string
	status *status
}

func (s *server) wake() {
	select {
	case s.upkeep.wake <- struct{}{}:
	default:
	}
}

func (s *server) keepUp() {
	watcher, err := watch.New(s.wake)
	if err != nil {
		s.log("Changes made elsewhere will show only after a command, since files cannot be watched: " + err.Error())
	} else {
		defer watcher.Close()
	}
	s.upkeep.mu.Lock()
	s.upkeep.watcher = watcher
	s.upkeep.mu.Unlock()
	for {
		if _, err := guarded(s.ctx, noting(func(struct{}) { s.refresh(); s.checkFormats() }), nil); err != nil {
			s.log(err.Error())
		}
		select {
		case <-s.upkeep.wake:
			time.Sleep(settleTime)
		case <-s.ctx.Done():
			return
		}
		select {
		case <-s.upkeep.wake:
		default:
		}
	}
}

// refresh reads the changes and the status, and tells the editor what is new.
func (s *server) refresh() {
	u := &s.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	found := survey{
		server: s, outlines: map[[2]string]*outline{},
		files: []string{s.Data.Path("stop.toml"), s.Data.Path(settings.File), s.Data.Path(rules.UserFile)},
	}
	// While the stop is engaged the changes cannot be read, so the last sight of them stays.
	if stopped := s.tellStatus(); !stopped {
		found.addAll()
		u.outlines = found.outlines
		s.board.set(found.changes, found.marks)
		s.tellChanges(found)
	}
	if u.watcher != nil {
		u.watcher.Set(found.files, found.folders)
	}
}

func (s *server) tellChanges(found survey) {
	var notes []note
	for _, m := range found.marks {
		severity := protocol.DiagnosticSeverityInformation
		if m.change.Stale {
			severity = protocol.DiagnosticSeverityWarning
		}
		notes = append(notes, note{m.path, m.first, m.last, severity, changeSource, m.change.ID, m.message})
	}
	s.publish("changes", notes)
	raw, _ := json.Marshal(found.changes)
	if before := cmp.Or(s.upkeep.listed, "null"); string(raw) == before {
		return
	}
	s.upkeep.listed = string(raw)
	if s.client.rich {
		s.notify("localagent/changed", object{})
	}
	if s.client.refreshesCodeLenses {
		go func() {
			ctx, cancel := context.WithTimeout(s.ctx, editPatience)
			defer cancel()
			_ = s.call(ctx, "workspace/codeLens/refresh", nil, nil)
		}()
	}
}

func (s *server) tellStatus() (stopped bool) {
	configured, _ := settings.Load(s.Data)
	now := status{cmp.Or(configured.Model, configured.Providers[configured.Provider].Model), configured.Provider, stop.Read(s.Data).Engaged}
	s.mu.Lock()
	if now.Model == "" && (now.Provider == "" || now.Provider == s.lastRun.Provider) {
		now.Model, now.Provider = s.lastRun.Model, cmp.Or(s.lastRun.Provider, now.Provider)
	}
	s.mu.Unlock()
	before := s.upkeep.status
	s.upkeep.status = &now
	switch {
	case before != nil && *before == now:
	case s.client.rich:
		s.notify("localagent/status", now)
	case now.Stopped && (before == nil || !before.Stopped):
		s.log("The emergency stop is engaged.")
	}
	return now.Stopped
}
