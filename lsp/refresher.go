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

// refresher keeps the editor's display in step with the data folder and the buffers.
// It sleeps until something wakes it.
type refresher struct {
	wake chan struct{}
	once sync.Once

	// mu is held for a whole refresh, and guards the rest.
	mu      sync.Mutex
	watcher *watch.Watcher
	// pending are by project and change.
	pending map[[2]string]*pendingChange
	// listed and status are what the editor was last told.
	listed string
	status *status
}

func (s *server) wake() {
	select {
	case s.refresher.wake <- struct{}{}:
	default:
	}
}

func (s *server) refreshLoop() {
	watcher, err := watch.New(s.wake)
	if err != nil {
		s.log("Changes made elsewhere will show only after a command, since files cannot be watched: " + err.Error())
	} else {
		defer watcher.Close()
	}
	s.refresher.mu.Lock()
	s.refresher.watcher = watcher
	s.refresher.mu.Unlock()
	for {
		if _, err := recoverPanic(s.ctx, asNotification(func(struct{}) { s.refresh(); s.checkFormats() }), nil); err != nil {
			s.log(err.Error())
		}
		select {
		case <-s.refresher.wake:
			time.Sleep(settleTime)
		case <-s.ctx.Done():
			return
		}
		select {
		case <-s.refresher.wake:
		default:
		}
	}
}

// refresh reads the changes and the status, and tells the editor what is new.
func (s *server) refresh() {
	u := &s.refresher
	u.mu.Lock()
	defer u.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	found := refreshResult{
		server: s, pending: map[[2]string]*pendingChange{},
		files: []string{s.Data.Path("stop.toml"), s.Data.Path(settings.File), s.Data.Path(rules.UserFile)},
	}
	// While the stop is engaged no change can be applied, so the last sight of them stays.
	if stopped := s.tellStatus(); !stopped {
		found.addAll()
		u.pending = found.pending
		s.cache.set(found.changes, found.marks)
		s.tellChanges(found)
	}
	if u.watcher != nil {
		u.watcher.Set(found.files, found.folders)
	}
}

func (s *server) tellChanges(found refreshResult) {
	var notes []lineDiagnostic
	for _, m := range found.marks {
		severity := protocol.DiagnosticSeverityInformation
		if m.change.Stale {
			severity = protocol.DiagnosticSeverityWarning
		}
		notes = append(notes, lineDiagnostic{m.path, m.first, m.last, severity, changeSource, m.change.ID, m.message})
	}
	s.publish("changes", notes)
	raw, _ := json.Marshal(found.changes)
	if before := cmp.Or(s.refresher.listed, "null"); string(raw) == before {
		return
	}
	s.refresher.listed = string(raw)
	if s.client.rich {
		s.notify("localagent/changed", object{})
	}
	if s.client.refreshesCodeLenses {
		go func() {
			ctx, cancel := context.WithTimeout(s.ctx, editTimeout)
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
