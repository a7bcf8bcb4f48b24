// Package peers sends tasks to other agents over the A2A protocol. What comes back is a
// stranger's text: it is marked as such, and carries no authority.
package peers

import (
	"cmp"
	"context"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/agent/briefing"
	"localagent/core/agent/delegation"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/settings"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/internal/service"
	"localagent/tools/secrets"
)

const defaultTimeout = 10 * time.Minute

// Peer is peers/NAME.toml. The description is the user's: nothing of an agent's card reaches a model.
type Peer struct {
	service.Service
	Description string `toml:"description,omitempty" json:"description"`
	Timeout     string `toml:"timeout,omitempty" json:"timeout,omitempty"`

	timeout time.Duration
}

func newPeer(name string) *Peer {
	return &Peer{Service: service.Service{Kind: policy.Peer, Name: store.TidyName(name)}}
}

// Check says which key is wrong, if one is.
func (p *Peer) Check() (key string, wrong *fault.Error) {
	if err := store.CheckName(p.Name); err != nil {
		return "", fault.From(err)
	}
	p.timeout, wrong = settings.ParseTimeout(p.Timeout)
	if wrong != nil {
		return "timeout", wrong
	}
	p.timeout = cmp.Or(p.timeout, defaultTimeout)
	return p.Service.Check()
}

type operations struct{ keyring secrets.Keyring }

// Operations returns the package's operations. A model reaches a peer through the tool delegate.
func Operations(keyring secrets.Keyring) []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "peer.add", Summary: "Add an A2A agent that tasks can be handed to."}, add),
		core.Define(core.Spec{Name: "peer.list", Summary: "List the peers."}, list),
		core.Define(core.Spec{Name: "peer.remove", Summary: "Remove a peer."}, remove),
		core.Define(core.Spec{Name: delegation.AskPeer, Summary: "Give a peer a task, and wait for its answer."}, operations{keyring}.ask),
		core.Define(core.Spec{Name: delegation.IndexPeers, Summary: "Name the peers for a model.", Internal: true}, index),
	}
}

type addArgs struct {
	Name        string `json:"name" help:"your name for the peer"`
	URL         string `json:"url" help:"its address, or that of its agent card"`
	Description string `json:"description,omitempty" help:"one line on what it is for, by which a model chooses"`
	Bearer      string `json:"bearer,omitempty" help:"send the stored secret of this name as the bearer token"`
	Timeout     string `json:"timeout,omitempty" help:"how long a task may take before it is cancelled; 10m by default"`
}

func add(_ context.Context, s *core.Session, args addArgs) (*core.Plan, error) {
	peer := newPeer(args.Name)
	peer.URL, peer.Secret, peer.Description, peer.Timeout = strings.TrimSpace(args.URL), args.Bearer, args.Description, args.Timeout
	if _, wrong := peer.Check(); wrong != nil {
		return nil, wrong
	}
	plan := &core.Plan{Actions: []policy.Action{peer.AddAction()}}
	plan.Asking("Add the peer "+peer.Name+", in place of any of that name?", peer.URL)
	if peer.Secret != "" {
		plan.Preview.Warnings = []string{peer.Name + " is given your secret " + peer.Secret + "."}
	}
	plan.Execute = func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := service.Save(ctx, s, p, peer, policy.Confirm); err != nil {
			return nil, err
		}
		return core.Done{Message: "Added the peer " + peer.Name + ". A model that has delegate can reach it, as with --profile coordinator.\n" +
			"Try it with: localagent peer ask " + peer.Name + ` "What can you do?"`}, nil
	}
	return plan, nil
}

type removeArgs struct {
	Name string `json:"name" help:"the peer's name"`
}

func remove(_ context.Context, s *core.Session, args removeArgs) (*core.Plan, error) {
	return service.Removal(s, policy.Peer, args.Name)
}

// Listing is the result of peer.list.
type Listing struct {
	Peers []*Peer `json:"peers"`
}

func (l Listing) Text() string {
	if len(l.Peers) == 0 {
		return "There is no peer. Add one with: localagent peer add NAME URL"
	}
	var rows [][]string
	for _, peer := range l.Peers {
		rows = append(rows, []string{peer.Name, peer.URL, peer.Description})
	}
	return present.Table(rows)
}

// readable returns the peers that have no mistake, and warns of the others.
func readable(s *core.Session) ([]*Peer, error) {
	names, err := service.Names(s.Data, policy.Peer)
	all := []*Peer{}
	for _, name := range names {
		peer := newPeer(name)
		if err := service.Load(s.Data, peer); err != nil {
			s.Notice("The peer %s is left out: %v", name, err)
		} else {
			all = append(all, peer)
		}
	}
	return all, err
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "peers", func(context.Context, core.Permit) (core.Result, error) {
		all, err := readable(s)
		if err != nil {
			return nil, err
		}
		return Listing{all}, nil
	}), nil
}

func index(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "peers", func(context.Context, core.Permit) (core.Result, error) {
		all, err := readable(s)
		var entries briefing.Index
		for _, peer := range all {
			if s.Authority().Decide(peer.Action()).Effect != policy.Deny {
				description := strings.TrimSpace("Another agent, which sees only the task. " + peer.Description)
				entries = append(entries, briefing.IndexEntry{Name: peer.Name, Description: description})
			}
		}
		return entries, err
	}), nil
}
