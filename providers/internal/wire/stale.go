package wire

import (
	"crypto/sha256"
	"slices"
	"sync"

	"localagent/core/model"
)

// Stale is the signed reasoning that a server no longer takes back. A signature can cover the instructions, the
// tools and all earlier messages, so compaction or a change of tools spoils it. Its zero value is ready for use.
type Stale struct{ digests sync.Map }

// Add marks all the signed reasoning in a conversation, since none may be left out from
// between the rest. It reports whether any was new, so that asking again can help.
func (s *Stale) Add(messages []model.Message) (added bool) {
	for _, message := range messages {
		if len(message.Opaque) > 0 {
			_, known := s.digests.LoadOrStore(sha256.Sum256(message.Opaque), true)
			added = added || !known
		}
	}
	return added
}

// Strip returns the messages without what is stale.
func (s *Stale) Strip(messages []model.Message) []model.Message {
	messages = slices.Clone(messages)
	for i, message := range messages {
		if _, stale := s.digests.Load(sha256.Sum256(message.Opaque)); stale {
			messages[i].Opaque = nil
		}
	}
	return messages
}
