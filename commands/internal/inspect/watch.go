package inspect

import (
	"context"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"localagent/core"
	"localagent/core/trail"
)

// debounceDelay makes a burst of writes count as one change.
const debounceDelay = 80 * time.Millisecond

// changeCounter counts the times that the records have changed.
type changeCounter struct {
	mu      sync.Mutex
	count   int
	changed chan struct{}
	// unwatched is set while the data folder cannot be watched, as before it exists.
	unwatched bool
}

func (n *changeCounter) latest() (count int, changed <-chan struct{}, deaf bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.count, n.changed, n.unwatched
}

func (n *changeCounter) announce() {
	n.mu.Lock()
	defer n.mu.Unlock()
	close(n.changed)
	n.count, n.changed = n.count+1, make(chan struct{})
}

// await returns once the count is another than seen, or patience or ctx has ended.
func (n *changeCounter) await(ctx context.Context, seen string, patience time.Duration) {
	if count, changed, _ := n.latest(); seen == strconv.Itoa(count) {
		select {
		case <-changed:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
}

func (n *changeCounter) setUnwatched(unwatched bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unwatched = unwatched
}

// watch watches the data folder until stop returns. Every operation updates the audit log's head, so only
// a few folders need watching.
func watch(ctx context.Context, s *core.Session) (_ *changeCounter, stop func()) {
	n := &changeCounter{changed: make(chan struct{}), unwatched: true}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return n, func() {}
	}
	folders := []string{
		s.Data.Path("projects"), s.Data.Path("memory"), s.Data.Path(s.Project.Stored("")), filepath.Join(s.Project.Root, ".localagent"),
	}
	// On macOS a watch opens every file in its folder, and there is a trail for each run.
	if runtime.GOOS != "darwin" {
		folders = append(folders, s.Data.Path(trail.Folder(s)))
	}
	// Folders that are missing now may have come by the next time.
	listen := func() (deaf bool) {
		for _, folder := range folders {
			_ = watcher.Add(folder)
		}
		return watcher.Add(s.Data.Path("")) != nil
	}
	n.unwatched = listen()
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer watcher.Close()
		var due <-chan time.Time
		for {
			if _, _, deaf := n.latest(); deaf && due == nil {
				due = time.After(shortWait)
			}
			stirred := false
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				// Drawing a view takes locks, which must not count as a change.
				stirred = event.Op != fsnotify.Chmod && !strings.HasSuffix(event.Name, ".lock")
			case <-watcher.Errors:
				stirred = true
			case <-due:
				due = nil
				n.setUnwatched(listen())
				n.announce()
			}
			if stirred && due == nil {
				due = time.After(debounceDelay)
			}
		}
	})
	// On Windows, a watched folder cannot be removed until its watcher has closed.
	return n, func() {
		cancel()
		watching.Wait()
	}
}
