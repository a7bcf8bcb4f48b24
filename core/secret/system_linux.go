package secret

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/99designs/keyring"

	"localagent/core/secret/internal/bus"
)

// childFlag looks like a flag so that a program which does not call ServeChild
// refuses it, instead of starting its usual work again.
const childFlag = "--keyring-child"

type response struct{ Value, Error string }

// The library has initialised by now, and no child process has started yet.
func init() { bus.Restore() }

// performOnSystem runs this program again: the library offers Secret Service
// only if it reached the bus in its init. A child can also be ended when a
// keyring hangs. The value travels on pipes.
func performOnSystem(ctx context.Context, r request) (string, error) {
	address := sessionBus()
	if address == "" {
		return "", errAbsent
	}
	input, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	child := exec.CommandContext(ctx, "/proc/self/exe", childFlag)
	child.Env = append(os.Environ(), bus.Wanted+"=1", bus.Address+"="+address)
	child.Stdin = bytes.NewReader(input)
	output, err := child.Output()
	if err != nil {
		return "", fmt.Errorf("the process that talks to it failed (%w)", err)
	}
	var answer response
	if json.Unmarshal(output, &answer) != nil {
		return "", errors.New("the process that talks to it gave no answer")
	}
	if answer.Error == "" {
		return answer.Value, nil
	}
	for _, known := range []error{keyring.ErrKeyNotFound, errAbsent, errLocked} {
		if answer.Error == known.Error() {
			return "", known
		}
	}
	return "", errors.New(answer.Error)
}

// sessionBus finds a bus that is running. It never launches one.
func sessionBus() string {
	if address := os.Getenv(bus.Address); address != "" && address != "autolaunch:" {
		return address
	}
	if folder := os.Getenv("XDG_RUNTIME_DIR"); folder != "" {
		socket := filepath.Join(folder, "bus")
		if _, err := os.Stat(socket); err == nil {
			return "unix:path=" + socket
		}
	}
	return ""
}

// ServeChild is called first by main, with its arguments. In the child process
// that talks to Secret Service it does that work, and main exits with status.
func ServeChild(args []string) (handled bool, status int) {
	if !slices.Contains(args, childFlag) || os.Getenv(bus.Wanted) == "" {
		return false, 0
	}
	// The parent has a timeout too. This one is in case the parent has died.
	ctx, cancel := context.WithTimeout(context.Background(), 2*keyringTimeout)
	defer cancel()
	value, err := withTimeout(ctx, func() (string, error) {
		var r request
		if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
			return "", err
		}
		return performOnSecretService(r)
	})
	answer := response{Value: value}
	if err != nil {
		answer = response{Error: err.Error()}
	}
	if json.NewEncoder(os.Stdout).Encode(answer) != nil {
		return true, 1
	}
	return true, 0
}
