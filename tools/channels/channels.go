// Package channels lists and removes the ways in which localagent reaches its owner away
// from the machine. Each of them has a package below.
package channels

import (
	"context"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
	"localagent/tools/channels/ntfy"
	"localagent/tools/channels/telegram"
	"localagent/tools/internal/service"
	"localagent/tools/secrets"
)

// Operations returns those of every channel. None is a model's tool.
func Operations(keyring secrets.Keyring) []core.Operation {
	return slices.Concat(ntfy.Operations(keyring), telegram.Operations(keyring), []core.Operation{
		core.Define(core.Spec{Name: "channel.list", Summary: "List the channels that are on."}, list),
		core.Define(core.Spec{Name: "channel.remove", Summary: "Turn a channel off."}, remove),
	})
}

// Listing is the result of channel.list. A channel that is off is nil.
type Listing struct {
	Ntfy     *ntfy.Topic       `json:"ntfy,omitempty"`
	Telegram *telegram.Pairing `json:"telegram,omitempty"`
}

func (l Listing) Text() string {
	var rows [][]string
	if l.Ntfy != nil {
		rows = append(rows, []string{l.Ntfy.Name, l.Ntfy.URL, l.Ntfy.Summary()})
	}
	if l.Telegram != nil {
		rows = append(rows, []string{l.Telegram.Name, l.Telegram.URL, l.Telegram.Summary()})
	}
	if rows == nil {
		return "No channel is on. See: localagent channel add --help"
	}
	return present.Table(rows)
}

func list(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "channels", func(context.Context, core.Permit) (core.Result, error) {
		topic, topicErr := ntfy.Load(s.Data)
		pairing, pairingErr := telegram.Load(s.Data)
		for _, err := range []error{topicErr, pairingErr} {
			if err != nil && !fault.Is(err, fault.NotFound) {
				return nil, err
			}
		}
		return Listing{topic, pairing}, nil
	}), nil
}

type removeArgs struct {
	Name string `json:"name" help:"ntfy or telegram"`
}

func remove(_ context.Context, s *core.Session, args removeArgs) (*core.Plan, error) {
	return service.Removal(s, policy.Channel, args.Name)
}
