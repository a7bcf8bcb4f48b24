package secret

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/99designs/keyring"

	"localagent/core/fault"
)

// The back ends. The library's others are never used: keyctl, for one, forgets
// everything at a restart.
const (
	credentialManager = string(keyring.WinCredBackend)
	secretService     = string(keyring.SecretServiceBackend)
	keychain          = string(keyring.KeychainBackend)
	encryptedFile     = string(keyring.FileBackend)
)

const (
	backendVariable = "LOCALAGENT_KEYRING"
	keyringTimeout  = time.Minute
	// probeTimeout is short because a probe never waits for a person.
	probeTimeout = 5 * time.Second
)

type verb string

const (
	probe  verb = "probe"
	get    verb = "get"
	set    verb = "set"
	remove verb = "remove"
)

type request struct {
	Verb       verb
	Key, Value string
}

var (
	errAbsent = errors.New("it is not available in this session")
	errLocked = errors.New("it is locked")
	errSilent = errors.New("it did not answer in time, and may be waiting to be unlocked")
)

func describe(backend string) string {
	switch backend {
	case credentialManager:
		return "Windows Credential Manager"
	case secretService:
		return "the Secret Service keyring"
	case keychain:
		return "the macOS keychain"
	case encryptedFile:
		return "the encrypted keyring"
	}
	return ""
}

// systemBackend is the keyring that this build can use, or "".
func systemBackend() string {
	switch {
	case runtime.GOOS == "windows":
		return credentialManager
	case runtime.GOOS == "linux":
		return secretService
	case slices.Contains(keyring.AvailableBackends(), keyring.KeychainBackend):
		return keychain
	}
	return ""
}

// chooseBackend picks the back end for a new value. A keyring that exists is picked even if it is locked or
// does not answer, so that keys are not silently spread over several back ends.
func (v *Vault) chooseBackend(ctx context.Context) (string, error) {
	switch setting := strings.ToLower(strings.TrimSpace(os.Getenv(backendVariable))); {
	case setting != "" && setting != "auto" && setting != encryptedFile:
		return "", fault.New(fault.Config, "%s is %.40q, which is not a back end.", backendVariable, setting).
			WithHint("Set it to file or auto, or remove it.")
	case setting == encryptedFile || systemBackend() == "":
		return encryptedFile, nil
	}
	_, err := v.perform(ctx, systemBackend(), request{Verb: probe})
	switch {
	case errors.Is(err, errAbsent):
		return encryptedFile, nil
	case err != nil && !errors.Is(err, errLocked):
		return "", err
	}
	return systemBackend(), nil
}

// perform carries out a request. A missing key is keyring.ErrKeyNotFound.
func (v *Vault) perform(ctx context.Context, backend string, r request) (value string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if backend == encryptedFile {
		return v.performOnFile(r)
	}
	limit := v.timeout
	if r.Verb == probe {
		limit = min(limit, probeTimeout)
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err = errAbsent; backend == systemBackend() {
		value, err = performOnSystem(limited, r)
	}
	switch {
	case err == nil || errors.Is(err, keyring.ErrKeyNotFound):
		return value, err
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		err = errSilent
	}
	return "", fault.New(fault.Config, "Could not use %s: %w.", describe(backend), err).
		WithHint("Unlock it in a desktop session. To do without it, set %s=file and run: localagent secret set NAME", backendVariable)
}

// performOn carries out a request on an open keyring.
func (r request) performOn(ring keyring.Keyring) (value string, err error) {
	var item keyring.Item
	switch r.Verb {
	case get:
		item, err = ring.Get(r.Key)
	case set:
		err = ring.Set(keyring.Item{Key: r.Key, Label: r.Key, Data: []byte(r.Value)})
	case remove:
		err = ring.Remove(r.Key)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = keyring.ErrKeyNotFound
	}
	return string(item.Data), err
}

// withTimeout stops waiting for a call that cannot be cancelled, and leaves it running.
func withTimeout(ctx context.Context, call func() (string, error)) (string, error) {
	type outcome struct {
		value string
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := call()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
