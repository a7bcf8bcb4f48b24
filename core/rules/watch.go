package rules

import (
	"context"
	"path"

	"localagent/core/store"
)

// The folder holds a snapshot for each unconfined command that is running, and what earlier ones left unconfirmed.
const (
	unconfirmedFolder = "unconfirmed"
	heldFile          = unconfirmedFolder + "/held.json"
)

type heldRecord struct {
	Version int `json:"version"`
	Unconfirmed
}

// Watch is called before a command starts with no fence. From then on, authority that
// appears is unconfirmed in every process. Call finish when the command has ended.
func Watch(data *store.Folder) (finish func() (Unconfirmed, error), err error) {
	unconfirmed, err := LoadUnconfirmed(data)
	if err != nil {
		return nil, err
	}
	now, _ := takeSnapshot(data) // what cannot be read allows nothing
	before := now.confirmed(unconfirmed)
	name := unconfirmedFolder + "/" + store.NewID(8) + ".json"
	unlock, err := data.Lock(context.Background(), name)
	if err != nil {
		return nil, err
	}
	if err := data.SaveJSON(name, before); err != nil {
		unlock()
		_ = data.Remove(name + ".lock")
		return nil, err
	}
	// The copy in memory is the one that counts, since the command can change the one on disk.
	return func() (Unconfirmed, error) { return endWatch(data, name, before, unlock) }, nil
}

// endWatch holds what has appeared since a snapshot, and only then removes the snapshot.
func endWatch(data *store.Folder, name string, before snapshot, unlock func()) (appeared Unconfirmed, err error) {
	now, _ := takeSnapshot(data)
	appeared = now.since(before)
	if !appeared.Empty() {
		err = updateHeld(data, appeared.plus)
	}
	if err == nil {
		err = data.Remove(name)
	}
	unlock()
	_ = data.Remove(name + ".lock")
	return appeared, err
}

// updateHeld replaces a damaged record. LoadUnconfirmed refuses one, so only a running command can have left it.
func updateHeld(data *store.Folder, change func(Unconfirmed) Unconfirmed) error {
	unlock, err := data.Lock(context.Background(), unconfirmedFolder)
	if err != nil {
		return err
	}
	defer unlock()
	var held heldRecord
	_, _ = data.LoadJSON(heldFile, &held)
	held = heldRecord{store.Version, change(held.Unconfirmed)}
	if held.Empty() {
		return data.Remove(heldFile)
	}
	return data.SaveJSON(heldFile, held)
}

// LoadUnconfirmed returns the stored authority that no person has confirmed.
func LoadUnconfirmed(data *store.Folder) (Unconfirmed, error) {
	entries, err := data.List(unconfirmedFolder)
	if len(entries) == 0 {
		return Unconfirmed{}, err
	}
	now, unreadable := takeSnapshot(data)
	var all Unconfirmed
	for _, entry := range entries {
		name := unconfirmedFolder + "/" + entry.Name()
		if name == heldFile || path.Ext(name) != ".json" {
			continue
		}
		before, running, err := readWatch(data, name)
		if err != nil {
			return Unconfirmed{}, err
		}
		if running {
			all = all.plus(now.since(before))
		}
	}
	// This is read last, since a watch that ends meanwhile adds to it.
	var held heldRecord
	found, err := data.LoadJSON(heldFile, &held)
	if err != nil {
		return Unconfirmed{}, err
	}
	// What the person has taken back by hand waits no longer.
	waiting := now.since(now.confirmed(held.Unconfirmed))
	if found && waiting.Empty() && unreadable == nil {
		_ = updateHeld(data, func(latest Unconfirmed) Unconfirmed {
			now, _ := takeSnapshot(data)
			return now.since(now.confirmed(latest))
		})
	}
	return all.plus(waiting), nil
}

// readWatch returns a running command's snapshot. It ends the watch of a localagent that was killed.
func readWatch(data *store.Folder, name string) (before snapshot, running bool, err error) {
	found, err := data.LoadJSON(name, &before)
	if !found || err != nil {
		return before, false, err
	}
	unlock, _ := data.TryLock(name)
	if unlock == nil {
		return before, true, nil
	}
	if !data.Exists(name) {
		unlock()
		_ = data.Remove(name + ".lock")
		return before, false, nil
	}
	_, err = endWatch(data, name, before, unlock)
	return before, err != nil, nil
}

// Confirm lets authority count that a person has said yes to. What appeared
// during a command that is still running stays unconfirmed.
func Confirm(data *store.Folder, confirmed Unconfirmed) error {
	if confirmed.Empty() || !data.Exists(heldFile) {
		return nil
	}
	return updateHeld(data, func(held Unconfirmed) Unconfirmed { return held.minus(confirmed) })
}
