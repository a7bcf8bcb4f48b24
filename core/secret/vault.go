// Package secret keeps API keys in the system's keyring, or else in files
// encrypted with a passphrase. It never stores a value in plain text, and never
// puts one in an error, an argument or the environment.
package secret

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/99designs/keyring"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
)

// Vault is the secrets of one data folder. Names ignore letter case.
type Vault struct {
	data *store.Folder
	ask  func(prompt string) (string, error)
	// timeout is how long a keyring may take, a person's unlocking included.
	timeout time.Duration

	// mu guards passphrase, which is kept once it has proved right.
	mu         sync.Mutex
	passphrase string
}

// Open does no I/O. The passphrase function is called only for the encrypted
// files, and is nil when there is nobody to ask.
func Open(data *store.Folder, passphrase func(prompt string) (string, error)) *Vault {
	return &Vault{data: data, ask: passphrase, timeout: keyringTimeout}
}

// Set stores a value, replacing any under the same name. The new value gets a
// slot of its own, so the old one survives a failure at any point.
func (v *Vault) Set(ctx context.Context, p core.Permit, name, value string) error {
	if err := p.Require(policy.SecretWrite, name); err != nil {
		return err
	}
	if err := CheckName(name); err != nil {
		return err
	}
	if err := checkValue(value); err != nil {
		return err
	}
	var added, replaced record
	err := v.update(ctx, func(stored *index) error {
		backend, err := v.chooseBackend(ctx)
		if err != nil {
			return err
		}
		fresh := record{Name: name, Backend: backend, Slot: store.NewID(8), Updated: time.Now().UTC().Truncate(time.Second)}
		if _, err := v.perform(ctx, backend, request{Verb: set, Key: fresh.key(), Value: value}); err != nil {
			return err
		}
		added, replaced = fresh, stored.take(name)
		stored.Secrets = append(stored.Secrets, fresh)
		return nil
	})
	unused := replaced
	if err != nil {
		// A write can fail after it has taken effect, so ask the index.
		if current, loadErr := v.lookUp(name); loadErr != nil || current.Slot == added.Slot {
			return err
		}
		unused = added
	}
	if unused.Slot != "" {
		// The outcome stands even if the old slot's keyring is out of reach.
		_ = v.erase(context.WithoutCancel(ctx), unused)
	}
	return err
}

// Get returns a value. For a name that was never stored it reads only the index.
func (v *Vault) Get(ctx context.Context, name string) (value string, found bool, err error) {
	for tried := ""; ; {
		stored, err := v.lookUp(name)
		if err != nil || stored.Slot == "" {
			return "", false, err
		}
		if stored.Slot == tried {
			return "", false, fault.New(fault.Config, "The secret %q is no longer in %s.", name, describe(stored.Backend)).
				WithHint("Store it again with: localagent secret set %s", stored.Name)
		}
		// Another process may replace the slot meanwhile, so a miss rereads the index.
		value, err = v.perform(ctx, stored.Backend, request{Verb: get, Key: stored.key()})
		if !errors.Is(err, keyring.ErrKeyNotFound) {
			return value, err == nil, err
		}
		tried = stored.Slot
	}
}

// Delete removes a secret. It needs no passphrase, so it works even if that is forgotten.
func (v *Vault) Delete(ctx context.Context, p core.Permit, name string) error {
	if err := p.Require(policy.SecretWrite, name); err != nil {
		return err
	}
	return v.update(ctx, func(stored *index) error {
		removed := stored.take(name)
		if removed.Slot == "" {
			return fault.New(fault.NotFound, "There is no secret named %.64q.", name).
				WithHint("See the names with: localagent secret list")
		}
		return v.erase(ctx, removed)
	})
}

func (v *Vault) erase(ctx context.Context, r record) error {
	if r.Backend != encryptedFile && r.Backend != systemBackend() {
		return nil // the folder came from another system
	}
	_, err := v.perform(ctx, r.Backend, request{Verb: remove, Key: r.key()})
	if errors.Is(err, keyring.ErrKeyNotFound) {
		return nil
	}
	return err
}

// Check names the back end that Set would use, and reports what would stop
// stored secrets from being read. It writes nothing and asks nothing.
func (v *Vault) Check(ctx context.Context) (backend string, err error) {
	backend, err = v.chooseBackend(ctx)
	if err != nil {
		return "", err
	}
	stored, err := v.load()
	if err != nil {
		return backend, err
	}
	inUse := []string{backend}
	for _, r := range stored.Secrets {
		if !slices.Contains(inUse, r.Backend) {
			inUse = append(inUse, r.Backend)
		}
	}
	for _, name := range inUse {
		if _, err := v.perform(ctx, name, request{Verb: probe}); err != nil {
			return backend, err
		}
	}
	return backend, nil
}
