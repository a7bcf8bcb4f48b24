package briefing

import (
	"context"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/window"
	"localagent/core/history"
	"localagent/core/model"
	"localagent/core/text"
)

const (
	skillOperation      = "load_skill"
	skillIndexOperation = "skill.index"
)

// Index is the result of the operation that names the skills for a prompt.
type Index []IndexEntry

// IndexEntry is something that a model can ask for by name.
type IndexEntry struct{ Name, Description string }

func (index Index) Text() string {
	lines := make([]string, len(index))
	for i, entry := range index {
		lines[i] = strings.TrimSuffix("- "+entry.Name+": "+text.OneLine(entry.Description), ": ")
	}
	return strings.Join(lines, "\n")
}

// Within shortens the longest descriptions until they fit a budget of tokens together.
func (index Index) Within(budget int) Index {
	sizes := make([]int, len(index))
	for i, entry := range index {
		sizes[i] = window.Tokens(entry.Description)
	}
	most, fitted := window.Share(budget, sizes), slices.Clone(index)
	for i, entry := range fitted {
		if sizes[i] > most {
			fitted[i].Description = window.Shorten(entry.Description, len([]rune(entry.Description))*most/sizes[i])
		}
	}
	return fitted
}

// skillIndex is the part of the instructions that names the skills, if there are any.
func skillIndex(ctx context.Context, s *core.Session, w *window.Window) string {
	if operation, err := s.Registry.Find(skillOperation); err != nil || !operation.Available(s) {
		return ""
	}
	// It is asked for even when no skill is usable, so that a broken one gets named.
	result, _ := s.Do(ctx, skillIndexOperation, struct{}{})
	index, _ := result.(Index)
	if len(index) == 0 {
		return ""
	}
	fitted := index.Within(w.IndexRoom())
	if !slices.Equal(fitted, index) {
		s.Notice("The skills' descriptions were cut to an eighth of the model's context.")
	}
	return "\n\n" + prompts.Get("skills.md", "skills", fitted.Text())
}

// SkillsLoaded tells a model, in a summary, which skills' text it has lost.
func SkillsLoaded(conversation *history.Conversation) string {
	var names []string
	for _, message := range conversation.Messages {
		if message.Role != model.Tool || message.ToolName != skillOperation {
			continue
		}
		heading, _, _ := strings.Cut(message.Content, ":\n")
		if name, loaded := strings.CutPrefix(heading, "Skill "); loaded && !strings.Contains(name, " ") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return "\nSkills that were loaded, and have to be loaded again if still needed: " + strings.Join(names, ", ")
}
