package secret

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"localagent/core/store"
)

const indexFile = "secrets.toml"

// Entry describes a stored secret without its value.
type Entry struct {
	Name    string    `json:"name"`
	Backend string    `json:"backend"`
	Updated time.Time `json:"updated"`
}

// index says where each secret is, so that most runs never touch a keyring.
type index struct {
	Version int      `toml:"version"`
	Secrets []record `toml:"secret"`
}

type record struct {
	Name    string `toml:"name"`
	Backend string `toml:"backend"`
	// Slot is random, which keeps data folders apart in a keyring that they share.
	Slot    string    `toml:"slot"`
	Updated time.Time `toml:"updated"`
}

// key is the record's name in its keyring.
func (r record) key() string { return "localagent-" + r.Name + "-" + r.Slot }

// List returns the stored secrets by name. It reads only the index.
func (v *Vault) List() ([]Entry, error) {
	stored, err := v.load()
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(stored.Secrets))
	for i, r := range stored.Secrets {
		entries[i] = Entry{r.Name, r.Backend, r.Updated}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return entries, nil
}

func (v *Vault) load() (*index, error) {
	var stored index
	source, err := store.LoadTOML(v.data.Path(indexFile), &stored)
	if err != nil {
		return nil, err
	}
	return &stored, stored.check(source)
}

// lookUp returns the zero record for a name that is not stored.
func (v *Vault) lookUp(name string) (record, error) {
	stored, err := v.load()
	if err != nil {
		return record{}, err
	}
	return stored.take(name), nil
}

func (v *Vault) update(ctx context.Context, change func(*index) error) error {
	var stored index
	return v.data.UpdateTOML(ctx, indexFile, &stored, func(source *store.Source) (string, error) {
		if err := stored.check(source); err != nil {
			return "", err
		}
		if err := change(&stored); err != nil {
			return "", err
		}
		stored.Version = store.Version
		return store.EncodeTOML(stored)
	})
}

// check validates names and slots, because they become file names.
func (x *index) check(source *store.Source) error {
	for i, r := range x.Secrets {
		_, err := hex.DecodeString(r.Slot)
		if err != nil || r.Slot == "" || CheckName(r.Name) != nil || describe(r.Backend) == "" {
			return source.Errorf(fmt.Sprintf("secret.%d.name", i), "This entry's name, backend or slot is not valid.").
				WithHint("Remove the entry, then store the secret again with: localagent secret set NAME")
		}
	}
	return nil
}

// take removes and returns the record of a name, or the zero record.
func (x *index) take(name string) record {
	i := slices.IndexFunc(x.Secrets, func(r record) bool { return strings.EqualFold(r.Name, name) })
	if i < 0 {
		return record{}
	}
	taken := x.Secrets[i]
	x.Secrets = slices.Delete(x.Secrets, i, i+1)
	return taken
}
