// Package autoprofile picks the profile for a task, for --profile auto.
package autoprofile

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"localagent/core/agent/backend"
	"localagent/core/agent/briefing"
	"localagent/core/agent/dialect"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/receipt"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/model"
	"localagent/core/profile"
)

// Choose has the model pick among the profiles that are no wider than the usual one.
func Choose(ctx context.Context, c *backend.Caller, usual *profile.Profile, task string) (*profile.Profile, *receipt.Picked, error) {
	s := c.Session
	candidates := append([]*profile.Profile{usual}, slices.DeleteFunc(profile.Described(s), func(p *profile.Profile) bool {
		return p.Name == usual.Name || !p.Within(s, usual, c.Client.Label)
	})...)
	chosen, reason := usual, "Every other profile has more authority, or no description."
	if len(candidates) > 1 {
		said, err := c.Ask(ctx, request(c, candidates, task))
		if err != nil && !backend.ServerFailed(err) {
			return nil, nil, err
		}
		reason = "The model made no usable choice, so this is the usual one."
		if p, why := readChoice(said, candidates); p != nil {
			chosen, reason = p, window.Shorten(s.Mask.Text(cmp.Or(why, "The model gave no reason.")), 200)
		}
	}
	s.Notice("Using the profile %s: %s", chosen.Name, reason)
	return chosen, &receipt.Picked{Profile: chosen.Name, Reason: reason}, nil
}

func request(c *backend.Caller, candidates []*profile.Profile, task string) model.Request {
	var index briefing.Index
	var names []string
	for _, p := range candidates {
		index = append(index, briefing.IndexEntry{Name: p.Name, Description: cmp.Or(p.Description, "For any task.")})
		names = append(names, p.Name)
	}
	room := c.Window.Room() / 3
	task = "Task: " + window.Clip(task, min(room, 2000))
	// "Now fix it" says little by itself.
	if turns := c.Conversation.Turns; len(turns) > 0 {
		task = "The task before, already finished: " + window.Shorten(turns[len(turns)-1].Task, 300) + "\n\n" + task
	}
	system := prompts.Get("auto.md", "usual", names[0], "profiles", index.Within(room).Text())
	request := c.Brief(c.Session.Mask.Text(system), c.Session.Mask.Text(task), 1024)
	request.Temperature = cmp.Or(request.Temperature, new(0.1))
	// The text dialect is for servers that cannot be asked for anything.
	if c.Dialect != dialect.Text {
		properties := []string{`"reason":{"type":"string"}`, `"profile":` + cmp.Or(toolset.OneOf(names...), `{"type":"string"}`)}
		request.Format = json.RawMessage(toolset.ObjectSchema(properties, []string{"reason", "profile"}, true))
	}
	return request
}

// readChoice takes the JSON that was asked for, also in a fence, or a bare name.
func readChoice(said string, candidates []*profile.Profile) (_ *profile.Profile, reason string) {
	choice := receipt.Picked{Profile: said}
	if start := strings.IndexByte(said, '{'); start >= 0 {
		_ = json.NewDecoder(strings.NewReader(said[start:])).Decode(&choice) // what is no JSON matches no name
	}
	for _, p := range candidates {
		if strings.EqualFold(p.Name, strings.Trim(choice.Profile, " \n`*.\"'")) {
			return p, strings.TrimSpace(choice.Reason)
		}
	}
	return nil, ""
}
