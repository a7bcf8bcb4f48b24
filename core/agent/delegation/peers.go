package delegation

import (
	"context"

	"localagent/core"
	"localagent/core/agent/briefing"
	"localagent/policy"
)

// The operations through which peer agents are reached. tools/peers defines them.
const (
	// AskPeer takes a PeerTask.
	AskPeer = "peer.ask"
	// IndexPeers gives a briefing.Index of the peers that the policy does not deny.
	IndexPeers = "peer.index"
)

// peerPrefix sets a peer's name apart from those of profiles, which have no colon.
const peerPrefix = "peer:"

// PeerTask is a task for another agent, outside this process.
type PeerTask struct {
	Name string `json:"name" help:"the peer's name"`
	Task string `json:"task" help:"what it is to do"`
}

func peers(s *core.Session) briefing.Index {
	quiet := *s
	quiet.Tracer = nil
	// The operation warns of a peer that cannot be read.
	index, _ := core.Do[briefing.Index](context.Background(), &quiet, IndexPeers, struct{}{})
	for i := range index {
		index[i].Name = peerPrefix + index[i].Name
	}
	return index
}

// toPeer is the plan of a delegation to a peer. Its host is decided, and asked about, when the task is sent.
func toPeer(s *core.Session, task PeerTask) *core.Plan {
	return core.Simple(policy.Delegate, peerPrefix+task.Name, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		return s.Do(ctx, AskPeer, task)
	})
}
