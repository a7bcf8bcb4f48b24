package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/internal/untrusted"
	"localagent/tools/mcp/internal/link"
)

// maxArgumentsSize is in bytes. All of it is shown at the prompt.
const maxArgumentsSize = 1 << 20

func (c *Client) call(s *core.Session, serverName, toolName string, args map[string]json.RawMessage) (*core.Plan, error) {
	v, tool, err := usable(s, serverName, toolName)
	if err != nil {
		return nil, err
	}
	sent, err := canonicalArguments(args)
	if err != nil {
		return nil, err
	}
	// A secret would go unnoticed: read-only tools run unasked, and a prompt masks it.
	if s.Origin == core.FromModel && s.Mask.Reveals(string(sent)) {
		return nil, fault.New(fault.Denied, "Denied: the arguments hold a secret, so nothing was sent.").
			WithHint("Leave the secret out. No rule changes this.")
	}
	action := actionFor(v, *tool)
	plan := &core.Plan{Actions: append([]policy.Action{action}, credentialsIn(s, sent)...)}
	plan.Asking("Call "+action.Target+"?", "Server: "+v.where(), "Arguments: "+s.Mask.Text(string(sent)))
	if s.Mask.Contains(string(sent)) {
		plan.Preview.Warnings = []string{"The arguments hold what looks like a credential. It is hidden here, and will be sent."}
	}
	plan.Recheck = func(context.Context, core.Permit) error {
		v, tool, err := usable(s, serverName, toolName)
		if err == nil && actionFor(v, *tool) != action {
			return fault.New(fault.Stale, "Not called: %s was redefined meanwhile.", action.Target).WithHint("Ask for it again.")
		}
		return err
	}
	plan.Execute = func(ctx context.Context, p core.Permit) (result core.Result, err error) {
		err = c.use(ctx, s, p, action, v, func(ctx context.Context, l *link.Link, now listing) error {
			if err := now.withheld(v.Name, tool.Name); err != nil {
				s.Notice("%s", fault.From(err).Hint)
				return err
			}
			got, err := l.Call(ctx, tool.Name, sent)
			if err != nil {
				return err
			}
			said := answerOf(s, action.Target, got)
			if got.IsError {
				hint := cmp.Or(fenceHint(s, v, c.slot(v.Name).fence, said.Content), "Check the arguments.")
				return fault.New(fault.Failed, "%s failed, and says (untrusted): %s", action.Target,
					untrusted.Disarm(maskAndTruncate(s, said.Content, maxComplaintLength))).WithHint("%s", hint)
			}
			result = said
			return nil
		})
		return result, err
	}
	return plan, nil
}

// canonicalArguments is the form that is both shown and sent. It has no duplicate keys, so the person and the
// server cannot read it differently.
func canonicalArguments(args map[string]json.RawMessage) (json.RawMessage, error) {
	values, size := map[string]any{}, 0
	for name, raw := range args {
		size += len(name) + len(raw)
		if size > maxArgumentsSize {
			return nil, store.TooLarge("The arguments' JSON", maxArgumentsSize)
		}
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values[name] = value
	}
	compact, err := text.JSON(values)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, compact, "", "  ")
	return indented.Bytes(), err
}
