// Package stop is the emergency stop: a state on disk that every localagent
// process obeys. It never decides who may release it.
package stop

import (
	"context"
	"time"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/store"
	"localagent/policy"
)

const fileName = "stop.toml"

// State says whether the stop is engaged, since when and why.
type State struct {
	Engaged bool      `json:"engaged"`
	Since   time.Time `json:"since,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	// Damage says why the state file is unreadable, which counts as engaged.
	Damage string `json:"damage,omitempty"`
}

type stateFile struct {
	Version int       `toml:"version"`
	Engaged *bool     `toml:"engaged"`
	Since   time.Time `toml:"since,omitempty"`
	Reason  string    `toml:"reason,omitempty"`
}

// Read returns the state. A missing file means released, an unreadable one engaged.
func Read(data *store.Folder) State {
	var file stateFile
	source, err := store.LoadTOML(data.Path(fileName), &file)
	switch {
	case err != nil:
		return State{Engaged: true, Damage: err.Error()}
	case !source.Exists:
		return State{}
	case file.Engaged == nil:
		return State{Engaged: true, Damage: source.Path + " does not say whether the stop is engaged."}
	}
	return State{Engaged: *file.Engaged, Since: file.Since, Reason: file.Reason}
}

// Engage stops every process that uses the data folder. It takes no lock, so
// that no other process can delay it.
func Engage(p permit.Permit, data *store.Folder, reason string, now time.Time) error {
	if err := p.Require(policy.StopEngage, ""); err != nil || Read(data).Engaged {
		return err
	}
	content, err := store.EncodeTOML(stateFile{store.Version, new(true), now.UTC().Truncate(time.Second), reason})
	if err != nil {
		return err
	}
	if err := data.Write(fileName, []byte(content)); err != nil {
		// On a full disk an empty file may still fit, and it reads as engaged.
		if data.WriteUnsynced(fileName, nil) != nil {
			return err
		}
	}
	return nil
}

// Release lets work start again. An unreadable state file is set aside, not lost.
func Release(p permit.Permit, data *store.Folder) error {
	if err := p.Require(policy.StopRelease, ""); err != nil {
		return err
	}
	if Read(data).Damage != "" {
		return data.Rename(fileName, fileName+".damaged-"+store.NewID(2))
	}
	return data.Remove(fileName)
}

// Err is the failure of anything that the stop denied or ended.
func Err() *fault.Error {
	return fault.New(fault.Stopped, "The emergency stop is engaged.").WithHint("Release it with: localagent stop release")
}

// Ended returns why ctx ended, as a fault, or nil if it has not.
func Ended(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	if cause := fault.From(context.Cause(ctx)); cause.Code != fault.Failed {
		return cause
	}
	return fault.From(context.Canceled)
}
