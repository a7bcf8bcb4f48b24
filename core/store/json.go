package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"localagent/core/fault"
)

// Version is the format of every stored file.
const Version = 1

// UpdateHint is the hint of every refusal of a file with a newer version.
const UpdateHint = "Update localagent."

// LoadJSON reads a stored record into value, and reports whether it exists.
func (f *Folder) LoadJSON(name string, value any) (found bool, err error) {
	raw, err := f.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return true, err
	}
	var header struct{ Version int }
	// A record as this release writes it need not be parsed twice.
	if !bytes.HasPrefix(raw, fmt.Appendf(nil, `{"version":%d,`, Version)) {
		err = json.Unmarshal(raw, &header)
	}
	if err == nil {
		if header.Version > Version {
			return true, newerVersionError(f.Path(name), header.Version)
		}
		err = json.Unmarshal(raw, value)
	}
	if err != nil {
		return true, fault.New(fault.Damaged, "%s is damaged: %w.", f.Path(name), err).
			WithHint("Restore it from a backup, or move it away.")
	}
	return true, nil
}

// SaveJSON writes a stored record durably. The value has a version field.
func (f *Folder) SaveJSON(name string, value any) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.Write(name, append(raw, '\n'))
}

func newerVersionError(path string, version int) error {
	return fault.New(fault.Config, "%s has version %d, and this localagent reads version %d. It was left alone.", path, version, Version).
		WithHint(UpdateHint)
}
