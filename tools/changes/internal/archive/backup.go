package archive

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"localagent/core/store"
)

// Writers is how many files are written at once. Waits for the disk that overlap
// share one commit of the file system's journal.
const Writers = 16

// Neither constructor fails with fixed, valid options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		made, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
		return made
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		made, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(2), zstd.WithDecoderMaxMemory(MaxFile), zstd.WithDecodeAllCapLimit(true))
		return made
	})
)

// Compress makes one zstd frame of a content.
func Compress(content []byte) []byte { return encoder().EncodeAll(content, nil) }

// Expand undoes Compress, and reports whether the result has the hash.
func Expand(frame []byte, hash string) ([]byte, bool) {
	// A frame says how large its content is, unless that is tiny, and is held to its word.
	const tiny = 1 << 10
	var header zstd.Header
	if header.Decode(frame) != nil || header.FrameContentSize > MaxFile {
		return nil, false
	}
	content, err := decoder().DecodeAll(frame, make([]byte, 0, header.FrameContentSize+tiny))
	return content, err == nil && Hash(content) == hash
}

func backupName(shelf, hash string) string { return shelf + "/backups/" + hash + ".zst" }

func (a *Archive) read(shelf, hash string) ([]byte, bool) {
	frame, err := a.data.Read(backupName(shelf, hash))
	if err != nil {
		return nil, false
	}
	return Expand(frame, hash)
}

// Content returns the bytes that have a hash, verified.
func (a *Archive) Content(hash string) ([]byte, error) {
	shelves, err := a.shelves()
	if err != nil {
		return nil, err
	}
	for _, shelf := range shelves {
		if content, ok := a.read(shelf, hash); ok {
			return content, nil
		}
	}
	return nil, a.missing(hash)
}

// ErrSkip is how a source of contents tells Back to go on without one.
var ErrSkip = errors.New("skipped")

// Back stores contents for a change, and returns once they are on the disk.
// content is asked only for those that are not there intact already.
func (a *Archive) Back(ctx context.Context, c *Change, hashes []string, content func(hash string) ([]byte, error)) error {
	if len(hashes) == 0 {
		return nil
	}
	shelf := a.shelf(c)
	folders := []string{shelf + "/backups"}
	if !a.data.Exists(folders[0]) {
		folders = append(folders, shelf, a.folder, path.Dir(a.folder))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Writers)
	for _, hash := range slices.Compact(slices.Sorted(slices.Values(hashes))) {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return a.back(shelf, hash, content)
		})
	}
	err := group.Wait()
	for _, folder := range folders {
		if err == nil && a.data.Exists(folder) {
			err = store.SyncFolder(a.data.Path(folder))
		}
	}
	return err
}

func (a *Archive) back(shelf, hash string, content func(string) ([]byte, error)) error {
	if _, intact := a.read(shelf, hash); intact {
		return nil
	}
	raw, err := content(hash)
	if errors.Is(err, ErrSkip) {
		return nil
	} else if err != nil {
		return err
	}
	return a.data.WriteContent(backupName(shelf, hash), Compress(raw))
}
