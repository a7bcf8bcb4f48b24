package agent

import (
	"slices"
	"strings"
)

// focus is a part to write anew, with what its neighbours in the file define.
type focus struct {
	part
	elsewhere []string
}

func focusAmong(parts []part, chosen part) focus {
	f, own := focus{part: chosen}, definitionsIn(chosen.flush())
	for _, other := range parts {
		if defined := other.defines(); defined != "" && !slices.Contains(own, defined) {
			f.elsewhere = append(f.elsewhere, defined)
		}
	}
	return f
}

// rewritten is what a reply makes of the part, without its margin.
func (f focus) rewritten(reply string, mayTakeAway bool) string {
	before := f.flush()
	reply = f.withoutNeighbours(part{}.indented(strings.TrimLeft(reply, "\n")))
	own, fresh := definitionsIn(before), definitionsIn(reply)
	switch {
	case blank(reply):
		return before
	case mayTakeAway:
		return reply
	// However long it is, a reply that defines only other things is an addition.
	case f.defines() != "" && len(fresh) > 0 && !slices.ContainsFunc(fresh, func(name string) bool { return slices.Contains(own, name) }):
		return before + "\n" + reply
	}
	return spliced(before, reply)
}

// withoutNeighbours drops what a model that runs on would define twice, with the
// comment above it and a body whose brace has a line of its own.
func (f focus) withoutNeighbours(reply string) string {
	var kept []string
	dropped := false
	for _, block := range blocksOf(reply) {
		body := dropped && strings.HasPrefix(block, "{")
		if dropped = slices.Contains(f.elsewhere, part{lines: []string{block}}.defines()); dropped {
			for len(kept) > 0 && strings.IndexAny(kept[len(kept)-1], "#/@[") == 0 {
				kept = kept[:len(kept)-1]
			}
		} else if !body {
			kept = append(kept, block)
		}
	}
	return strings.Trim(strings.Join(kept, "\n"), "\n") + "\n"
}

func definitionsIn(text string) (defined []string) {
	for _, block := range blocksOf(text) {
		if name := (part{lines: []string{block}}).defines(); name != "" {
			defined = append(defined, name)
		}
	}
	return defined
}
