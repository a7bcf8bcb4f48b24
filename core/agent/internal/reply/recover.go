package reply

import (
	"slices"
	"strings"

	"localagent/core/model"
)

// Recovered is an answer taken apart.
type Recovered struct {
	// Calls have no IDs, and still need Normalise.
	Calls []model.Call
	// Text is the prose that is left, trimmed.
	Text string
	// Incomplete is set when a call was begun but is cut off or does not parse.
	// Calls and Text then hold only what came before it.
	Incomplete bool
}

// Recover finds the tool calls in an answer that SplitReasoning has cleaned.
//
// A model family's marker outside code always makes a call, even to an unknown
// tool. Anything else must name a tool and end the reply, after no more than a
// short lead-in that does not present it as an example.
func Recover(answer string, tools []Tool) Recovered {
	var (
		tokens []token
		lead   leadIn
		// gap is where the prose since the last attempt starts.
		gap, lastCallEnd int
		incomplete       bool
	)
	s := scanner{cursor: cursor{text: answer}}
	for !s.done() && !incomplete {
		start := s.pos
		t := s.next()
		if t.kind != callToken {
			continue
		}
		lead.add(answer[gap:start])
		tokens = append(tokens, token{text: answer[gap:start]})
		gap = s.pos
		if t.marked || !lead.isExplanation() && t.names(tools) {
			incomplete, lastCallEnd = t.broken, s.pos
		} else {
			t.kind = proseToken
			lead.length += len(t.text)
		}
		tokens = append(tokens, t)
	}
	if incomplete {
		return assemble(tokens[:len(tokens)-1], tools, !lead.isExplanation(), true)
	}
	tokens = append(tokens, token{text: answer[gap:]})
	rest := strings.TrimSpace(answer[lastCallEnd:])
	endsInCall := oneOf(rest, "", ".", ";", "```")
	return assemble(tokens, tools, endsInCall && !lead.isExplanation(), false)
}

func assemble(tokens []token, tools []Tool, runUnmarked, incomplete bool) Recovered {
	recovered := Recovered{Incomplete: incomplete}
	var prose strings.Builder
	afterCall := false
	for _, t := range tokens {
		if t.kind == callToken && (t.marked || runUnmarked) {
			for _, d := range t.drafts {
				recovered.Calls = append(recovered.Calls, d.call(tools))
			}
			afterCall = true
			continue
		}
		if afterCall {
			// Separators and stray fences between calls are not prose.
			if strings.Trim(t.text, " \t\r\n.,;`") == "" {
				continue
			}
			t.text = strings.TrimLeft(t.text, " \t\r\n")
			if !strings.HasSuffix(prose.String(), "\n") {
				prose.WriteByte('\n')
			}
		}
		prose.WriteString(t.text)
		afterCall = false
	}
	recovered.Text = strings.TrimSpace(prose.String())
	return recovered
}

// names reports whether an unmarked attempt is meant for one of the tools. An
// alias is not enough on its own: {"name": "cat", "age": 3} is an answer.
func (a attempt) names(tools []Tool) bool {
	return slices.ContainsFunc(a.drafts, func(d draft) bool {
		if !d.flat {
			_, _, ok := resolve(d.name, tools)
			return ok
		}
		tool, ok := findByName(d.name, tools)
		if !ok {
			return false
		}
		// A list that describes the tools names them too.
		return a.broken || len(d.arguments.members) == 0 && len(a.drafts) == 1 ||
			slices.ContainsFunc(d.arguments.members, func(m member) bool { return m.key == "" || tool.paramFor(m.key) >= 0 })
	})
}

func (d draft) call(tools []Tool) model.Call {
	if d.arguments.kind == str {
		return model.Call{Name: d.name, Arguments: d.arguments.text}
	}
	tool, _, _ := resolve(d.name, tools)
	return model.Call{Name: d.name, Arguments: keyed(d.arguments, tool).json()}
}
