package editing

import (
	"slices"
	"strings"

	"localagent/core/agent/internal/arguments"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/model"
)

// Definition has one part of a long file written anew.
type Definition struct {
	Path string
	Part
	// elsewhere is what the file's other parts define.
	elsewhere []string
}

// NewDefinition returns the strategy for one of a file's parts.
func NewDefinition(path string, parts []Part, chosen Part) Definition {
	d, own := Definition{Path: path, Part: chosen}, DefinitionsIn(chosen.Flush())
	for _, other := range parts {
		if defined := other.Defines(); defined != "" && !slices.Contains(own, defined) {
			d.elsewhere = append(d.elsewhere, defined)
		}
	}
	return d
}

func (d Definition) Current() string { return d.Flush() }

func (d Definition) Prompt(b Brief) string {
	return b.prompt(d.Flush(), "part", "this part of "+d.Path, func(text string) string { return prompts.Part(d.Path, text) })
}

func (d Definition) Call(text string, mayDrop bool) model.Call {
	return d.Replace(d.Indented(d.rewritten(text, mayDrop)))
}

// Replace is the call that puts a text, exactly as it is, in the part's place.
func (d Definition) Replace(text string) model.Call {
	quoted := `{"path":` + arguments.JSON(d.Path) + `,"old":` + arguments.JSON(d.Text()) + `,"new":` + arguments.JSON(text) + "}"
	return model.Call{Name: toolset.Edit, Arguments: quoted}
}

// rewritten is what a reply makes of the part, without its margin.
func (d Definition) rewritten(reply string, mayDrop bool) string {
	before := d.Flush()
	reply = d.withoutNeighbours(Dedent(strings.TrimLeft(reply, "\n")))
	own, fresh := DefinitionsIn(before), DefinitionsIn(reply)
	switch {
	case blank(reply):
		return before
	case mayDrop:
		return reply
	// However long it is, a reply that defines only other things is an addition.
	case d.Defines() != "" && len(fresh) > 0 && !slices.ContainsFunc(fresh, func(name string) bool { return slices.Contains(own, name) }):
		return before + "\n" + reply
	}
	return spliced(before, reply)
}

// withoutNeighbours drops what a model that runs on would define twice, with the
// comment above it and a body whose brace has a line of its own.
func (d Definition) withoutNeighbours(reply string) string {
	var kept []string
	dropped := false
	for _, block := range blocksOf(reply) {
		body := dropped && strings.HasPrefix(block, "{")
		dropped = slices.Contains(d.elsewhere, Part{Lines: []string{block}}.Defines())
		if dropped {
			for len(kept) > 0 && strings.IndexAny(kept[len(kept)-1], "#/@[") == 0 {
				kept = kept[:len(kept)-1]
			}
		} else if !body {
			kept = append(kept, block)
		}
	}
	return strings.Trim(strings.Join(kept, "\n"), "\n") + "\n"
}
