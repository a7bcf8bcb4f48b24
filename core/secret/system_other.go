//go:build !linux

package secret

import (
	"context"
	"errors"

	"github.com/99designs/keyring"
)

// ServeChild is called first by main. Only Linux needs a child process.
func ServeChild([]string) (handled bool, status int) { return false, 0 }

func performOnSystem(ctx context.Context, r request) (string, error) {
	return withTimeout(ctx, func() (string, error) {
		ring, err := keyring.Open(keyring.Config{
			AllowedBackends:          []keyring.BackendType{keyring.BackendType(systemBackend())},
			ServiceName:              "localagent",
			KeychainTrustApplication: true,
		})
		if err != nil {
			return "", errAbsent
		}
		if r.Verb != probe {
			return r.performOn(ring)
		}
		// A network logon, as over SSH with a key, has no credential store.
		if _, err := ring.Get("probe"); err != nil && !errors.Is(err, keyring.ErrKeyNotFound) {
			return "", errAbsent
		}
		return "", nil
	})
}
