package editing

import (
	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

// WholeFile has a short file, or a new one, written in full.
type WholeFile struct {
	Path, Text string
	Exists     bool
}

func (f WholeFile) Current() string { return f.Text }

func (f WholeFile) Prompt(b Brief) string {
	if !f.Exists && b.Objection == "" {
		return prompts.Get("create.md", "path", f.Path, "task", b.Task)
	}
	return b.prompt(f.Text, f.Path, f.Path, func(text string) string { return prompts.File(f.Path, text) })
}

func (f WholeFile) Call(text string, mayDrop bool) model.Call {
	if f.Exists && !mayDrop {
		text = spliced(f.Text, text)
	}
	return model.Call{Name: toolset.Write, Arguments: `{"path":` + arguments.JSON(f.Path) + `,"content":` + arguments.JSON(text) + "}"}
}
