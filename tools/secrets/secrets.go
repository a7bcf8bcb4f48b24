// Package secrets stores, lists and deletes API keys. No operation returns a key.
package secrets

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/secret"
	"localagent/policy"
)

// Keyring has what the operations need from the front end.
type Keyring struct {
	// Passphrase returns what unlocks the encrypted keyring, or nil when there is nobody to ask.
	Passphrase func(context.Context) func(prompt string) (string, error)
}

// Operations returns the package's operations. None is a model's tool.
func (k Keyring) Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "secret.set", Summary: "Store a key, typed hidden or piped in."}, k.setSecret),
		core.Define(core.Spec{Name: "secret.list", Summary: "List the names of the stored keys."}, listSecrets),
		core.Define(core.Spec{Name: "secret.delete", Summary: "Delete a stored key."}, deleteSecret),
	}
}

// StoreKey is secret.set for a key that is read only once storing it is confirmed.
func StoreKey(ctx context.Context, s *core.Session, name string, read func(context.Context) ([]byte, error)) (core.Result, error) {
	return s.Do(ctx, "secret.set", secretArgs{Name: name, read: read})
}

type secretArgs struct {
	Name  string `json:"name" help:"the provider that the key is for"`
	Value string `json:"value" help:"the key"`
	read  func(context.Context) ([]byte, error)
}

type nameArgs struct {
	Name string `json:"name" help:"the key's name"`
}

func (k Keyring) setSecret(_ context.Context, s *core.Session, args secretArgs) (*core.Plan, error) {
	if err := secret.CheckName(args.Name); err != nil {
		return nil, err
	}
	if s.Mask.Contains(args.Name) {
		return nil, fault.New(fault.Invalid, "That is a key, not a name for one.").
			WithHint("Use the provider's name, as in: localagent secret set openai")
	}
	stored, err := isStored(s, args.Name)
	if err != nil {
		return nil, err
	}
	question := "Store a key for " + args.Name + "?"
	if stored {
		question = "Replace the key for " + args.Name + "?"
	}
	return core.Simple(policy.SecretWrite, args.Name, func(ctx context.Context, p core.Permit) (_ core.Result, err error) {
		raw := []byte(args.Value)
		if args.read != nil {
			raw, err = args.read(ctx)
			if err != nil {
				return nil, err
			}
		}
		value, err := secret.CleanValue(raw)
		if err != nil {
			return nil, err
		}
		if err := k.Vault(ctx, s).Set(ctx, p, args.Name, value); err != nil {
			return nil, err
		}
		return core.Done{Message: "Stored the key for " + args.Name + "."}, nil
	}).Asking(question), nil
}

// Vault opens the stored keys, with a way to ask for their passphrase.
func (k Keyring) Vault(ctx context.Context, s *core.Session) *secret.Vault {
	if k.Passphrase == nil {
		return secret.Open(s.Data, nil)
	}
	return secret.Open(s.Data, k.Passphrase(ctx))
}

func isStored(s *core.Session, name string) (bool, error) {
	entries, err := secret.Open(s.Data, nil).List()
	return slices.ContainsFunc(entries, func(e secret.Entry) bool { return strings.EqualFold(e.Name, name) }), err
}

// Listing is the result of secret.list.
type Listing struct {
	Secrets []secret.Entry `json:"secrets"`
}

func (l Listing) Text() string {
	if len(l.Secrets) == 0 {
		return "No key is stored. Store one with: localagent secret set PROVIDER"
	}
	var rows [][]string
	for _, entry := range l.Secrets {
		rows = append(rows, []string{entry.Name, entry.Backend, present.Minute(entry.Updated)})
	}
	return present.Table(rows)
}

func listSecrets(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "secrets", func(context.Context, core.Permit) (core.Result, error) {
		entries, err := secret.Open(s.Data, nil).List()
		if err != nil {
			return nil, err
		}
		return Listing{entries}, nil
	}), nil
}

func deleteSecret(_ context.Context, s *core.Session, args nameArgs) (*core.Plan, error) {
	if err := secret.CheckName(args.Name); err != nil {
		return nil, err
	}
	if stored, err := isStored(s, args.Name); err != nil {
		return nil, err
	} else if !stored {
		return nil, fault.New(fault.NotFound, "There is no key named %q.", s.Mask.Text(args.Name)).
			WithHint("See the names with: localagent secret list")
	}
	return core.Simple(policy.SecretWrite, args.Name, func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := secret.Open(s.Data, nil).Delete(ctx, p, args.Name); err != nil {
			return nil, err
		}
		return core.Done{Message: "Deleted the key for " + args.Name + "."}, nil
	}).Asking("Delete the key for " + args.Name + "?"), nil
}
