package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/rules"
	"localagent/core/secret"
	"localagent/core/store"
	"localagent/policy"
)

type addArgs struct {
	Name     string   `json:"name" help:"your name for the server"`
	Command  []string `json:"command" help:"its program and arguments, or its URL"`
	Env      []string `json:"env,omitempty" help:"set a variable, as VARIABLE=VALUE; repeatable"`
	Secret   []string `json:"secret,omitempty" help:"set a variable to a stored secret, as VARIABLE=SECRET; repeatable"`
	Header   []string `json:"header,omitempty" help:"send a header, as \"Name: value\"; repeatable"`
	Bearer   string   `json:"bearer,omitempty" help:"send the stored secret of this name as the bearer token"`
	Network  bool     `json:"network,omitempty" help:"let the program use the network"`
	Writable []string `json:"writable,omitempty" is:"path" help:"let the program write to this folder; repeatable"`
	Readable []string `json:"readable,omitempty" is:"path" help:"let the program read this folder; repeatable"`
	Timeout  string   `json:"timeout,omitempty" help:"how long a start or a call may take, such as 30s; 2m if left out"`
}

func (args addArgs) server(root string) (*server, error) {
	v := &server{
		Name: store.TidyName(args.Name), Command: args.Command, Network: args.Network,
		Timeout: args.Timeout, Env: map[string]string{}, Headers: map[string]string{},
	}
	if len(args.Command) == 1 && strings.Contains(args.Command[0], "://") {
		v.Command, v.URL = nil, args.Command[0]
	}
	for _, path := range args.Writable {
		v.Writable = append(v.Writable, fence.Resolve(path, root))
	}
	for _, path := range args.Readable {
		v.Readable = append(v.Readable, fence.Resolve(path, root))
	}
	for i, entry := range slices.Concat(args.Env, args.Secret) {
		name, value, found := strings.Cut(entry, "=")
		if !found {
			return nil, fault.New(fault.Usage, "A variable has no value.").WithHint("Write --env VARIABLE=VALUE, or --secret VARIABLE=SECRET.")
		}
		v.Env[name] = value
		if i >= len(args.Env) {
			v.Env[name] = reference{"secret", value}.String()
		}
	}
	for _, entry := range args.Header {
		name, value, found := strings.Cut(entry, ":")
		if !found {
			return nil, fault.New(fault.Usage, "A header has no value.").WithHint(`Write --header "Name: value".`)
		}
		v.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if args.Bearer != "" {
		v.Headers["Authorization"] = "Bearer " + reference{"secret", args.Bearer}.String()
	}
	return v, nil
}

// newServer is a server that is about to be stored, with the credentials that were
// taken out of its definition.
type newServer struct {
	*server
	secrets map[string]string
}

func admit(s *core.Session, v *server) (*newServer, error) {
	for _, r := range v.references() {
		if err := secret.CheckName(r.name); err != nil {
			return nil, err
		}
	}
	v, secrets, err := v.withoutSecrets(s.Mask)
	if err != nil {
		return nil, err
	}
	if _, wrong := v.check(); wrong != nil {
		return nil, wrong
	}
	return &newServer{v, secrets}, nil
}

func (n *newServer) actions() []policy.Action {
	actions := []policy.Action{{Kind: policy.PolicyWrite, Target: n.rule().ID}}
	for _, name := range slices.Sorted(maps.Keys(n.secrets)) {
		actions = append(actions, policy.Action{Kind: policy.SecretWrite, Target: name})
	}
	return actions
}

// show adds all that the server is, and is given, to a prompt.
func (n *newServer) show(s *core.Session, shown *core.Preview) {
	shown.Details = append(shown.Details, n.Name+": "+n.where())
	warn := func(format string, args ...any) {
		shown.Warnings = append(shown.Warnings, n.Name+" "+fmt.Sprintf(format, args...))
	}
	for _, values := range []map[string]string{n.Env, n.Headers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			shown.Details = append(shown.Details, fmt.Sprintf("  %s = %q", name, values[name]))
		}
	}
	for _, r := range n.references() {
		if n.secrets[r.name] != "" && r.source == "secret" {
			shown.Details = append(shown.Details, "  A credential goes to the secret store, as "+r.name+".")
		} else {
			warn("is given your %s.", r)
		}
	}
	if n.Network && n.URL == "" {
		warn("may use the network.")
	}
	if len(n.Writable) > 0 {
		warn("may write to %s, with no diff and no undo.", strings.Join(n.Writable, ", "))
	}
	if len(n.Readable) > 0 {
		warn("may read %s.", strings.Join(n.Readable, ", "))
	}
	for _, word := range n.Command {
		info, err := os.Stat(word)
		isFile := err == nil && !info.IsDir() && filepath.IsAbs(word)
		if isFile && project.Within(project.Real(word), avoidedFolder(s)) {
			warn("runs %s, which whoever edits this project can change.", word)
		}
	}
}

// save stores a server, and drops any approvals of an earlier server of the same name.
func (c *Client) save(ctx context.Context, s *core.Session, p core.Permit, n *newServer) error {
	vault := c.vault(ctx, s)
	for name, value := range n.secrets {
		if err := vault.Set(ctx, p, name, value); err != nil {
			return err
		}
	}
	text, err := store.EncodeTOML(n.server)
	if err != nil {
		return err
	}
	files, err := serverFiles(s.Data)
	if err != nil {
		return err
	}
	if err := s.Data.Remove(pinsFile(n.Name)); err != nil {
		return err
	}
	if err := s.Data.Write(folder+"/"+cmp.Or(files[n.Name], n.Name+".toml"), []byte("version = 1\n"+text)); err != nil {
		return err
	}
	// A rule that the user has made stricter since stays as it is.
	if slices.ContainsFunc(s.Authority().User.Rules, func(rule policy.Rule) bool { return rule.ID == n.rule().ID }) {
		return nil
	}
	return rules.Add(ctx, p, s.Data, n.rule())
}

func (c *Client) add(_ context.Context, s *core.Session, args addArgs) (*core.Plan, error) {
	v, err := args.server(s.Project.Root)
	if err != nil {
		return nil, err
	}
	n, err := admit(s, v)
	if err != nil {
		return nil, err
	}
	files, err := serverFiles(s.Data)
	if err != nil {
		return nil, err
	}
	prepare := func(ctx context.Context, _ core.Permit) (*core.Preview, error) {
		shown := &core.Preview{Question: "Add the MCP server " + n.Name + ", and ask it for its tools?"}
		if files[n.Name] != "" {
			shown.Question = "Replace the MCP server " + n.Name + ", and forget which tools were approved?"
		}
		n.show(s, shown)
		if n.URL != "" {
			return shown, nil
		}
		f, _, err := confine(ctx, s, n.server)
		if err != nil {
			return nil, err
		}
		if closed := f.Report.Closed(); closed != "" {
			shown.Details = append(shown.Details, strings.Replace(closed, "outside the project", "outside its own folders", 1))
		}
		if gaps := f.Report.Gaps(); gaps != "" {
			shown.Warnings = append(shown.Warnings, gaps)
		}
		return shown, nil
	}
	return &core.Plan{Actions: n.actions(), Prepare: prepare, Execute: func(ctx context.Context, p core.Permit) (core.Result, error) {
		if err := c.save(ctx, s, p, n); err != nil {
			return nil, err
		}
		listed, err := s.Do(ctx, "mcp.tools", toolsArgs{Server: n.Name})
		if err != nil {
			return nil, fault.Within(err, "%s was added, but its tools could not be listed.", n.Name)
		}
		return listed, nil
	}}, nil
}
