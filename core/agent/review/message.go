package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"localagent/core/agent/backend"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/window"
	"localagent/core/diff"
	"localagent/core/fault"
)

// maxDescribed is how many tokens of a diff a commit message is drafted from, so that a local model answers soon.
const maxDescribed = 4000

// DraftMessage words a commit message for the files, in the style of the examples.
func DraftMessage(ctx context.Context, c *backend.Caller, files []diff.File, examples []string) (string, error) {
	room := min(c.Window.Room()/2, maxDescribed)
	var names, patches []string
	for _, file := range files {
		names = append(names, fmt.Sprintf("%s %s +%d -%d", file.Status, file.Path, file.Added, file.Removed))
		patches = append(patches, diff.Unified([]diff.File{file}))
	}
	task := "The files:\n" + window.Clip(strings.Join(names, "\n"), room/4) + "\n\nThe diff:\n" + joinWithin(patches, "", room)
	if len(examples) > 0 {
		task = "Recent messages:\n---\n" + joinWithin(examples, "\n---\n", room/4) + "\n---\n\n" + task
	}
	request := c.Brief(prompts.Get("commit.md"), c.Session.Mask.Text(task), c.Window.Reply)
	request.Temperature = cmp.Or(request.Temperature, new(0.1))
	said, err := c.Ask(ctx, request)
	if err != nil {
		return "", err
	}
	message := unwrap(said)
	if message == "" {
		return "", fault.New(fault.Failed, "The model gave no message.").WithHint("Give one with -m.")
	}
	return c.Session.Mask.Text(message), nil
}

// joinWithin joins the starts of texts, each with a fair share of so many tokens.
func joinWithin(texts []string, separator string, tokens int) string {
	sizes := make([]int, len(texts))
	for i, whole := range texts {
		sizes[i] = window.Tokens(whole)
	}
	share := window.Share(tokens, sizes)
	var starts []string
	for _, whole := range texts {
		var start strings.Builder
		left := share
		for row := range strings.Lines(whole) {
			left -= window.Tokens(row)
			if left < 0 && window.Tokens(whole) > share {
				break
			}
			start.WriteString(row)
		}
		starts = append(starts, start.String())
	}
	return strings.Join(starts, separator)
}

// unwrap takes a message out of the fence or the quotes that a model put around it.
func unwrap(said string) string {
	said = strings.TrimSpace(said)
	if fenced, ok := strings.CutPrefix(said, "```"); ok {
		_, fenced, _ = strings.Cut(fenced, "\n")
		said = strings.TrimSpace(strings.TrimSuffix(fenced, "```"))
	}
	for _, quote := range []string{`"`, "`"} {
		if strings.Count(said, quote) == 2 && strings.HasPrefix(said, quote) && strings.HasSuffix(said, quote) {
			said = said[1 : len(said)-1]
		}
	}
	return strings.TrimSpace(said)
}
