package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/policy"
)

const (
	outlineOperation = "project.outline"
	readOperation    = "read_file"
)

// begin builds the instructions and the task's message. Nothing that changes
// from request to request goes into either, so the server's cache holds.
func (t *turn) begin(ctx context.Context) error {
	if err := t.setUp(ctx); err != nil {
		return err
	}
	c := t.conversation
	var parts []string
	if len(c.Messages) == 0 && !t.Bare && t.readable(".") {
		if outline, err := t.model.Do(ctx, outlineOperation, struct{}{}); err == nil && outline.Text() != "" {
			t.outline = "Project files: " + outline.Text()
			parts = append(parts, t.outline)
			if whole, ok := outline.(interface{ All() []string }); ok {
				t.steer.files = whole.All()
			}
		}
	}
	files, err := t.attachToTask(ctx)
	if err != nil {
		return err
	}
	files = append(files, t.gather(ctx)...)
	t.focusOnTask(ctx)
	t.narrowToFocus(files)
	t.steerFirst()
	t.opening = t.person.Mask.Text(t.task.Text)
	if tokens(t.opening) > t.window {
		return t.taskTooLong()
	}
	if parts = slices.Concat(parts, files, t.recall(ctx), t.resumeTodo()); len(parts) > 0 {
		parts = append(parts, "Task: "+t.opening)
	}
	c.CloseTurn()
	t.say(model.Message{Role: model.User, Content: cmp.Or(strings.Join(parts, "\n\n"), t.opening)})
	title, _, _ := strings.Cut(t.opening, "\n")
	c.Title, c.Model, c.Runs = cmp.Or(c.Title, fmt.Sprintf("%.80s", title)), t.Client.Model, append(c.Runs, t.person.RunID())
	return nil
}

func (t *turn) setUp(ctx context.Context) error {
	if err := t.replaceModel(ctx, t.learn(ctx, t.person)); err != nil {
		return err
	}
	t.tools, t.sight = toolsFor(t.model), newSight()
	t.indexTools()
	// A sub-agent's task is a model's words, which turn no tool on.
	if t.person.Agent == "" {
		t.offerSuggestions()
	}
	t.offerTodo()
	t.guards.progress()
	t.readTask()
	file := "system.md"
	if t.task.Plan {
		file = "plan.md"
	}
	t.charter = prompt(file, "assistant", cmp.Or(t.Settings.AssistantName, "localagent"))
	t.instructions = t.charter
	if t.Settings.UserName != "" {
		t.instructions += "\nThe user's name is " + t.Settings.UserName + "."
	}
	if t.Settings.Language != "" {
		t.instructions += "\nAnswer in " + t.Settings.Language + "."
	}
	t.instructions = t.person.Mask.Text(t.instructions + t.profileInstructions() + t.projectNotes(ctx) + t.skillIndex(ctx) + t.delegateIndex())
	return nil
}

// projectNotes is the project's AGENTS.md, read under the policy like any file.
func (t *turn) projectNotes(ctx context.Context) string {
	for _, name := range []string{"AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"} {
		if !t.person.Project.HasFile(name) {
			continue
		}
		result, err := t.model.Do(ctx, readOperation, map[string]any{"path": name})
		plain, ok := result.(interface{ Plain() string })
		if err != nil || !ok {
			t.person.Notice("%s was left out: %v", name, err)
			return ""
		}
		notes := clip(plain.Plain(), t.window/4)
		if notes != plain.Plain() {
			t.person.Notice("%s was cut to a quarter of the model's context.", name)
		}
		t.model.Seen.Shown("\n" + notes)
		return "\n\nThe project's own notes (AGENTS.md):\n" + strings.TrimSpace(notes)
	}
	return ""
}

// readable reports whether the harness can read a path unasked, on its own initiative.
func (t *turn) readable(name string) bool {
	return t.model.Authority().Decide(t.person.Project.Action(policy.Read, name)).Effect == policy.Allow
}

func (t *turn) taskTooLong() error {
	return fault.New(fault.Limit, "The task and the instructions do not fit in the model's context of %d tokens.", t.window).
		WithHint("Shorten the task, or raise the context with --context.")
}
