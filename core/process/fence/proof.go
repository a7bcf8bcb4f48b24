package fence

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"

	"localagent/core/store"
)

const proofsFile = "confinement.json"

// proofs are what canaries saw. A failure is never kept, so that one bad moment
// does not leave later commands unconfined.
type proofs struct {
	Version int              `json:"version"`
	Proofs  map[string]proof `json:"proofs"`
}

type proof struct {
	// Circumstances is a hash of everything that could change the outcome.
	Circumstances string `json:"circumstances"`
	Held          []Name `json:"held"`
	// Breaks lists the chores that failed inside the fence.
	Breaks []string `json:"breaks,omitempty"`
	// Works is the outcome of trying an overlay.
	Works bool `json:"works,omitempty"`
}

// Forget makes the next fence prove itself anew.
func Forget(data *store.Folder) { _ = data.Remove(proofsFile) }

func proven(ctx context.Context, data *store.Folder, m *mechanism, network bool) (proof, error) {
	key := m.name
	if network {
		key += " with network"
	}
	if m.insisted {
		key += ", insisted on"
	}
	return remember(data, key, circumstances(m), func() (proof, error) { return sendCanary(ctx, m, network) })
}

// remember returns the proof that was kept under the same circumstances, or else makes and keeps one.
func remember(data *store.Folder, key, now string, prove func() (proof, error)) (proof, error) {
	var kept proofs
	if _, err := data.LoadJSON(proofsFile, &kept); err != nil || kept.Proofs == nil {
		kept.Proofs = map[string]proof{}
	}
	if known := kept.Proofs[key]; known.Circumstances == now {
		return known, nil
	}
	outcome, err := prove()
	if err != nil {
		return proof{}, err
	}
	outcome.Circumstances = now
	if kept.Version <= store.Version {
		kept.Version, kept.Proofs[key] = store.Version, outcome
		raw, _ := json.Marshal(kept)
		_ = data.WriteUnsynced(proofsFile, raw) // without it the proof is merely made again
	}
	return outcome, nil
}

func circumstances(m *mechanism) string {
	sum := sha256.New()
	host, _ := os.Hostname()
	fmt.Fprintln(sum, host, os.Geteuid(), os.TempDir(), system())
	self, _ := os.Executable()
	for _, program := range []string{self, m.program} {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprintln(sum, program, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
