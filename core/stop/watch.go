package stop

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"localagent/core/store"
)

const (
	// A file watcher adds milliseconds to a process's exit, so it starts only after this delay.
	watchAfter = 100 * time.Millisecond
	// The poll covers file systems that send no events, such as network shares.
	pollEvery = 500 * time.Millisecond
)

// Watch returns a context that ends, with Err as its cause, once the stop is
// engaged from any process.
func Watch(ctx context.Context, data *store.Folder) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	closed := make(chan struct{})
	timer := time.AfterFunc(watchAfter, func() {
		defer close(closed)
		if waitForStop(ctx, data) {
			cancel(Err())
		}
	})
	return ctx, sync.OnceFunc(func() {
		watching := !timer.Stop()
		// Wine can hang a process that ends while its watcher is being closed.
		cancel(nil)
		if watching && runtime.GOOS == "windows" {
			<-closed
		}
	})
}

func waitForStop(ctx context.Context, data *store.Folder) bool {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		// The folder is watched, since the file is replaced by a rename.
		if watcher.Add(data.Path("")) == nil {
			events, failures = watcher.Events, watcher.Errors
		}
	}
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for look := true; !look || !Read(data).Engaged; {
		select {
		case <-ctx.Done():
			return false
		case event := <-events:
			look = filepath.Base(event.Name) == fileName
		case <-failures:
			look = true
		case <-poll.C:
			look = true
		}
	}
	return true
}
