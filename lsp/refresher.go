package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"go.lsp.dev/protocol"

	"localagent/core/profile"
	"localagent/core/rules"
	"localagent/core/settings"
	"localagent/lsp/internal/watch"
)

// settleTime gathers a burst of keystrokes or file events into one refresh.
const settleTime = 50 * time.Millisecond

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
		if _, err := recoverPanic(s.ctx, asNotification(func(struct{}) { s.followProblems(); s.refresh(); s.checkFormats() }), nil); err != nil {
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
		files:   []string{s.Data.Path("stop.toml"), s.Data.Path(settings.File), s.Data.Path(rules.UserFile)},
		folders: []string{s.Data.Path(profile.Folder)},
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
