package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"

	"github.com/klauspost/compress/zstd"

	"localagent/core/fault"
)

// Examine checks that a stored file is valid TOML, JSON, JSON Lines or zstd, according to its
// extension. It checks syntax only, and accepts files of any other kind.
func (f *Folder) Examine(name string) error {
	switch path.Ext(name) {
	case ".toml":
		raw, err := f.Read(name)
		if err == nil {
			_, err = parseTOML(f.Path(name), raw, new(map[string]any), false)
		}
		return err
	case ".json", ".head":
		_, err := f.LoadJSON(name, &struct{}{})
		return err
	case ".jsonl":
		return f.examineLines(name)
	case ".zst":
		if err := f.unpack(name); err != nil {
			return fault.New(fault.Damaged, "%s cannot be unpacked: %w.", f.Path(name), err)
		}
	}
	return nil
}

// examineLines judges a file by its first whole line, since a crash may tear any other.
func (f *Folder) examineLines(name string) error {
	file, err := f.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, found := bufio.NewReader(io.LimitReader(file, maxStored/4)), 0
	for ; ; found++ {
		line, err := lines.ReadBytes('\n')
		var header struct{ Version int }
		switch {
		case err != nil && found == 0:
			return nil
		case err != nil:
			return fault.New(fault.Damaged, "%s is damaged: none of its lines is JSON.", f.Path(name))
		case json.Unmarshal(line, &header) != nil:
		case header.Version > Version:
			return newerVersionError(f.Path(name), header.Version)
		default:
			return nil
		}
	}
}

func (f *Folder) unpack(name string) error {
	file, err := f.OpenFile(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return io.ErrUnexpectedEOF
	}
	decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxStored/4))
	if err != nil {
		return err
	}
	defer decoder.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(decoder, maxStored+1))
	if size > maxStored {
		return errors.New("it is far larger than anything that is stored")
	}
	return err
}

// Writable says why nothing can be stored now, if it cannot. It leaves no file.
func (f *Folder) Writable() error {
	name := "probe." + NewID(4) + ".tmp"
	file, err := f.create(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err == nil {
		// Write enough to need a block: a file system may store a few bytes inline even when the disk is full.
		_, err = file.Write(make([]byte, 16<<10))
		err = errors.Join(err, file.Close(), f.Remove(name))
	}
	return f.writeError("", err)
}
