package snapshot

import (
	"bufio"
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/tools/changes/internal/archive"
)

const (
	readers = 8
	// slackBytes is how much a pack may hold beyond twice what is in use.
	slackBytes = 16 << 20
)

// Copy is the project's files at one time. Their contents lie in a pack that is
// only ever added to. The Copy holds it open, so nothing can take it away.
type Copy struct {
	tree     *Tree
	files    map[string]copied
	pack     *os.File
	packName string
}

func folderOf(s *core.Session) string { return s.Project.Stored("snapshot") }

// Take copies the files of a tree that was just walked, reading only those that
// differ from the last copy.
func Take(ctx context.Context, s *core.Session, permit core.Permit, tree *Tree) (*Copy, error) {
	unlock, err := s.Data.Lock(ctx, folderOf(s))
	if err != nil {
		return nil, err
	}
	defer unlock()
	last, pack, err := openPack(s)
	if err != nil {
		return nil, err
	}
	c := &Copy{tree, make(map[string]copied, len(tree.files)), pack, last.pack}
	var unread []entry
	for _, file := range tree.files {
		if known, ok := last.files[file.path]; ok && known.stamp == file.stamp {
			c.files[file.path] = copied{file, known.place}
		} else {
			unread = append(unread, file)
		}
	}
	if len(unread) == 0 && len(c.files) == len(last.files) {
		return c, nil
	}
	if err = c.add(ctx, s, permit, unread, last); err == nil {
		err = s.Data.WriteUnsynced(folderOf(s)+"/index", index{last.pack, c.files}.encode())
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// openPack returns the last copy's index and pack, or a new pack if that one is
// lost, cut short or mostly waste.
func openPack(s *core.Session) (index, *os.File, error) {
	folder := folderOf(s)
	raw, _ := s.Data.Read(folder + "/index")
	last := decodeIndex(raw)
	var used, end int64
	for _, file := range last.files {
		used, end = used+file.length, max(end, file.offset+file.length)
	}
	if pack, err := s.Data.OpenFile(folder+"/"+last.pack, os.O_RDWR); err == nil {
		if info, err := pack.Stat(); err == nil && info.Size() >= end && info.Size() <= 2*used+slackBytes {
			return last, pack, nil
		}
		_ = pack.Close()
	}
	removeAll(s)
	last = index{pack: store.NewID(4) + ".pack"}
	pack, err := s.Data.OpenFile(folder+"/"+last.pack, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	return last, pack, err
}

// add reads files into the pack. It is on the disk before any index names it.
func (c *Copy) add(ctx context.Context, s *core.Session, permit core.Permit, unread []entry, last index) error {
	packed := make(map[string]place, len(last.files))
	for _, file := range last.files {
		packed[file.hash] = file.place
	}
	start, err := c.pack.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	out, end := bufio.NewWriterSize(c.pack, 1<<18), start
	err = inParallel(ctx, len(unread), func(i int) error {
		file := unread[i]
		content, _, err := s.Project.ReadFile(permit, file.path, archive.MaxFile)
		hash := archive.Hash(content)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			c.tree.unseen[file.path] = true
			return nil
		}
		at, known := packed[hash]
		if !known {
			mu.Unlock()
			frame := archive.Compress(content)
			mu.Lock()
			at = place{hash, end, int64(len(frame))}
			packed[hash], end = at, end+at.length
			_, err = out.Write(frame)
		}
		c.files[file.path] = copied{file, at}
		return err
	})
	if err == nil && end > start {
		if err = out.Flush(); err == nil {
			err = c.pack.Sync()
		}
	}
	if err != nil {
		// What did not fit on a full disk should not go on filling it.
		_ = c.pack.Truncate(start)
	}
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.Failed, "The project's files cannot be copied: %w.", err).WithHint("Check the disk's free space.")
	}
	return err
}

func inParallel(ctx context.Context, count int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(count, readers) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// Close lets go of the pack.
func (c *Copy) Close() { _ = c.pack.Close() }

// Forget removes the last copy, and returns how many bytes that frees. A Copy
// that is still open stays whole.
func Forget(ctx context.Context, s *core.Session) int64 {
	unlock, err := s.Data.Lock(ctx, folderOf(s))
	if err != nil {
		return 0
	}
	defer unlock()
	return removeAll(s)
}

func removeAll(s *core.Session) (freed int64) {
	entries, _ := s.Data.List(folderOf(s))
	for _, item := range entries {
		// Windows refuses to remove a pack that is open. It goes the next time.
		if info, err := item.Info(); err == nil && s.Data.RemoveFolder(folderOf(s)+"/"+item.Name()) == nil {
			freed += info.Size()
		}
	}
	return freed
}
