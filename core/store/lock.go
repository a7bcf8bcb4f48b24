package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"localagent/core/fault"
)

const lockTimeout = time.Minute

// Lock takes the lock that guards a name against other goroutines and
// processes. The system releases it when its holder dies.
func (f *Folder) Lock(ctx context.Context, name string) (unlock func(), err error) {
	unlock, err = f.TryLock(name)
	if unlock != nil || err != nil {
		return unlock, err
	}
	// Waiting in the system's queue costs no processor time. Many processes that
	// polled would slow the holder down, and one of them could lose every race.
	lock := flock.New(f.Path(name + ".lock"))
	unlock = func() { _ = lock.Unlock() }
	taken, abandoned := make(chan error), make(chan struct{})
	defer close(abandoned)
	go func() {
		err := lock.Lock()
		for errors.Is(err, syscall.EINTR) {
			err = lock.Lock()
		}
		select {
		case taken <- err:
		case <-abandoned:
			_ = lock.Unlock()
		}
	}()
	select {
	case err := <-taken:
		if err != nil {
			return nil, f.writeError(name+".lock", err)
		}
		return unlock, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(lockTimeout):
		return nil, fault.New(fault.Failed, "Another localagent has held %s for over a minute.", f.Path(name)).
			WithHint("Let it finish or end it, then try again.")
	}
}

// TryLock is Lock without waiting: unlock is nil when someone else holds it.
func (f *Folder) TryLock(name string) (unlock func(), err error) {
	lock := flock.New(f.Path(name+".lock"), flock.SetFlag(os.O_CREATE|os.O_RDONLY|nonBlocking))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err = f.makeFolder(filepath.Dir(lock.Path())); err == nil {
			locked, err = lock.TryLock()
		}
	}
	if !locked {
		return nil, f.writeError(name+".lock", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
