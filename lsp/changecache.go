package lsp

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/effects"
	"localagent/core/location"
	"localagent/policy"
)

// change is one line of localagent/changes.
type change struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Stale  bool   `json:"stale"`
	// Lost is set when the files lack what was applied or undone.
	Lost   bool          `json:"lost,omitempty"`
	Run    string        `json:"run,omitempty"`
	Folder string        `json:"folder"`
	Time   time.Time     `json:"time"`
	Files  []changedFile `json:"files"`
}

type changedFile struct {
	effects.FileNote
	URI string `json:"uri"`
}

// mark is one place where a pending change alters a file.
type mark struct {
	change *change
	digest digest
	path   string
	// first and last are lines of the document as it is now, counted from 0.
	first, last int
	message     string
}

// digest identifies a diff.
type digest [sha256.Size]byte

func digestOf(files []diff.File) digest {
	raw, _ := json.Marshal(files)
	return sha256.Sum256(raw)
}

// confirmToken is what a code action's token stands for: one yes to one exact diff.
type confirmToken struct {
	change string
	digest digest
}

func (v *confirmToken) covers(request core.Request) bool {
	return v != nil && request.Operation == "change.apply" &&
		request.Preview.Change == v.change && digestOf(request.Preview.Files) == v.digest &&
		!slices.ContainsFunc(request.Asked, func(d core.Decided) bool { return d.Kind != policy.Write && d.Kind != policy.Delete })
}

// changeCache is the changes as last seen, in memory, so that an editor's frequent
// questions never wait for the disk.
type changeCache struct {
	mu      sync.Mutex
	changes []*change
	// marks are by the key of their path.
	marks  map[string][]mark
	tokens map[confirmToken]string
}

// set replaces what is cached. A token lapses with its change.
func (b *changeCache) set(changes []*change, marks []mark) {
	b.mu.Lock()
	defer b.mu.Unlock()
	tokens := b.tokens
	b.changes, b.marks, b.tokens = changes, map[string][]mark{}, map[confirmToken]string{}
	for _, m := range marks {
		key, v := location.Here.Key(m.path), confirmToken{m.change.ID, m.digest}
		b.marks[key] = append(b.marks[key], m)
		if tokens[v] != "" {
			b.tokens[v] = tokens[v]
		}
	}
}

func (b *changeCache) list() []*change {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changes
}

func (b *changeCache) on(path string) []mark {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.marks[location.Here.Key(path)]
}

func (b *changeCache) touches(path string) bool { return len(b.on(path)) > 0 }

// token returns the token for a mark's change, which is the same until it is used.
func (b *changeCache) token(m mark) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	v := confirmToken{m.change.ID, m.digest}
	if b.tokens[v] == "" {
		b.tokens[v] = rand.Text()
	}
	return b.tokens[v]
}

// redeem uses a token up. An unknown one gives nil, so that the person is asked.
func (b *changeCache) redeem(token string) *confirmToken {
	b.mu.Lock()
	defer b.mu.Unlock()
	for v, issued := range b.tokens {
		if issued == token {
			delete(b.tokens, v)
			return &v
		}
	}
	return nil
}
