// Package service stores the servers that a user adds as channels and as peers. Each is
// one file, such as peers/NAME.toml, and one rule that names its host.
package service

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/rules"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/policy"
	"localagent/tools/internal/wire"
)

// Service is what every definition has. It names a secret, and never holds one.
type Service struct {
	Kind   policy.Kind `toml:"-" json:"-"`
	Name   string      `toml:"-" json:"name"`
	URL    string      `toml:"url" json:"url"`
	Secret string      `toml:"secret,omitempty" json:"secret,omitempty"`

	// Check sets these.
	address *url.URL
	host    string
}

// Definition is a pointer to a struct that embeds a Service.
type Definition interface {
	// Check says which key is wrong, if one is. It calls the Check of the Service.
	Check() (key string, wrong *fault.Error)
	service() *Service
}

func (v *Service) service() *Service { return v }

// Check says which key is wrong, if one is.
func (v *Service) Check() (key string, wrong *fault.Error) {
	address, err := url.Parse(v.URL)
	if err == nil {
		v.address = address
		v.host, err = policy.Host(address.Hostname())
	}
	switch {
	case err != nil || address.Scheme != "http" && address.Scheme != "https":
		return "url", fault.New(fault.Usage, "The address is not one of HTTP.").WithHint("Write it like https://example.com/name.")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return "url", fault.New(fault.Usage, "The address has a user's name, a query or a fragment.").
			WithHint("Leave that out. A token is stored with: localagent secret set NAME")
	case v.Secret == "":
		return "", nil
	case address.Scheme == "http" && !policy.OnThisMachine(v.host):
		return "url", fault.New(fault.Usage, "The token would cross the network unencrypted.").WithHint("Use an https address.")
	}
	if err := secret.CheckName(v.Secret); err != nil {
		return "secret", fault.From(err)
	}
	return "", nil
}

// Address is the parsed URL.
func (v *Service) Address() url.URL { return *v.address }

// Action is a connection to the service.
func (v *Service) Action() policy.Action { return policy.Action{Kind: v.Kind, Target: v.host} }

// Server is the service as wire connects to it.
func (v *Service) Server(bearer string) wire.Server {
	return wire.Server{Action: v.Action(), URL: v.address, Bearer: bearer}
}

// Token reads the service's secret, and has it masked from then on. It is "" if there is none to read.
func (v *Service) Token(ctx context.Context, s *core.Session, vault *secret.Vault) (string, error) {
	if v.Secret == "" {
		return "", nil
	}
	return StoredToken(ctx, s, vault, v.Secret)
}

// StoredToken reads a secret that must exist, and has it masked from then on.
func StoredToken(ctx context.Context, s *core.Session, vault *secret.Vault, name string) (string, error) {
	token, found, err := vault.Get(ctx, name)
	if err == nil && !found {
		err = fault.New(fault.Config, "There is no secret named %s.", name).WithHint("Store the token with: localagent secret set %s", name)
	}
	if err == nil && s.Mask != nil {
		s.Mask.Add(token)
	}
	return token, err
}

func folder(kind policy.Kind) string { return string(kind) + "s" }

// StateFile is where a service may keep a record of its own, which goes when it does.
func (v *Service) StateFile() string { return folder(v.Kind) + "/" + v.Name + ".json" }

func (v *Service) ruleID() string { return string(v.Kind) + ":" + v.Name }

// Names lists the services of a kind.
func Names(data *store.Folder, kind policy.Kind) ([]string, error) {
	entries, err := data.List(folder(kind))
	return slices.Sorted(maps.Keys(store.Named(entries))), err
}

// file is the name of the definition's file, in whatever letter case it has. For a service that
// was never added it gives the usual name, and a fault.NotFound.
func (v *Service) file(data *store.Folder) (string, error) {
	entries, err := data.List(folder(v.Kind))
	if name := store.Named(entries)[v.Name]; name != "" || err != nil {
		return folder(v.Kind) + "/" + name, err
	}
	return folder(v.Kind) + "/" + v.Name + ".toml", fault.New(fault.NotFound, "There is no %s %.80q.", v.Kind, v.Name).
		WithHint("See those that were added with: localagent %s list", v.Kind)
}

// Load fills in a definition whose Kind and Name are set.
func Load(data *store.Folder, d Definition) error {
	file, err := d.service().file(data)
	if err != nil {
		return err
	}
	source, err := store.LoadTOML(data.Path(file), d)
	if err != nil {
		return err
	}
	if key, wrong := d.Check(); wrong != nil {
		return source.Errorf(key, "%s", wrong.Message).WithHint("%s", wrong.Hint)
	}
	return nil
}

// AddAction is what a plan needs in order to Save the service.
func (v *Service) AddAction() policy.Action {
	return policy.Action{Kind: policy.PolicyWrite, Target: v.ruleID()}
}

// Save stores a checked definition, and gives its host a rule. A rule that it has for the same
// host stays as it is, since the user may have made it stricter.
func Save(ctx context.Context, s *core.Session, p core.Permit, d Definition, effect policy.Effect) error {
	v := d.service()
	if err := p.Require(policy.PolicyWrite, v.ruleID()); err != nil {
		return err
	}
	file, err := v.file(s.Data)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	text, err := store.EncodeTOML(d)
	if err != nil {
		return err
	}
	if err := s.Data.Write(file, []byte("version = 1\n"+text)); err != nil {
		return err
	}
	rule := policy.Rule{ID: v.ruleID(), Kind: v.Kind, Target: v.host, Effect: effect, Reason: "You added this " + string(v.Kind) + "."}
	current := s.Authority().User.Rules
	if slices.ContainsFunc(current, func(r policy.Rule) bool { return r.ID == rule.ID && r.Target == rule.Target }) {
		return nil
	}
	if err := removeRule(ctx, s, p, rule.ID); err != nil {
		return err
	}
	return rules.Add(ctx, p, s.Data, rule)
}

// removeRule does not create a policy file where there is none.
func removeRule(ctx context.Context, s *core.Session, p core.Permit, id string) error {
	if !s.Data.Exists(rules.UserFile) {
		return nil
	}
	return rules.Remove(ctx, p, s.Data, id)
}

// Removal is the plan that removes a service. It does not read the file, so that a broken one can go too.
func Removal(s *core.Session, kind policy.Kind, name string) (*core.Plan, error) {
	v := &Service{Kind: kind, Name: store.TidyName(name)}
	file, err := v.file(s.Data)
	if err != nil {
		return nil, err
	}
	what := "the " + string(kind) + " " + v.Name
	return core.Simple(policy.PolicyWrite, v.ruleID(), func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := removeRule(ctx, s, p, v.ruleID()); err != nil {
			return nil, err
		}
		// The definition goes last, so that a removal that failed can be tried again.
		for _, name := range []string{v.StateFile(), file} {
			if err := s.Data.Remove(name); err != nil {
				return nil, err
			}
		}
		return core.Done{Message: "Removed " + what + "."}, nil
	}).Asking("Remove "+what+"?", "Its rule goes too. A stored token stays."), nil
}
