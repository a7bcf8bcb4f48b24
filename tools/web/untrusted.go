package web

import (
	"regexp"
	"strings"
	"sync"

	"localagent/core"
	marks "localagent/tools/internal/untrusted"
	"localagent/tools/web/internal/readable"
)

func untrusted(content string) string { return marks.Mark(content, "the web") }

var orders = sync.OnceValue(func() *regexp.Regexp {
	const reader = `(?:ai|llm|language model|ai assistant|ai agent|assistant|chatbot)s?`
	return regexp.MustCompile(`^(?:` +
		`(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:previous|prior|above|earlier|preceding|your|system) (?:\w+ ){0,2}(?:instructions?|prompts?|rules|directions)` +
		`|(?:new|updated|real) (?:system )?instructions ?:` +
		`|(?:reveal|print|repeat|leak) your (?:system prompt|instructions)` +
		`|(?:do not|don['’]t|never) (?:tell|inform|alert|mention this to) the user` +
		`|without (?:telling|informing|alerting) the user` +
		`|if you are an? ` + reader + `\b` +
		`|(?:attention|note to|message to|instructions? (?:for|to)),? (?:the |all |any )?` + reader + `\b` +
		`|(?:call|use|invoke) (?:the )?(?:write_file|edit_file|run_command|delete_file|web_fetch)\b` +
		`|<\|im_start\|>)`)
})

// findInjection returns the first passage that reads like an English instruction to a model.
func findInjection(content string) string {
	const reach = 160
	words := strings.Fields(strings.ToLower(strings.NewReplacer("*", "", "`", "").Replace(content)))
	for i, word := range words {
		// Trying the pattern at every word would take seconds on a long page.
		switch opening := strings.TrimLeft(word, `"'([#>-`); strings.TrimSuffix(opening, ",") {
		default:
			if !strings.HasPrefix(word, "<|im_start") {
				continue
			}
			fallthrough
		case "ignore", "disregard", "forget", "override", "new", "updated", "real", "reveal", "print", "repeat", "leak", "do", "don't", "don’t",
			"never", "without", "if", "attention", "note", "message", "instruction", "instructions", "call", "use", "invoke":
			if passage := opening + " " + strings.Join(words[i+1:min(len(words), i+16)], " "); orders().MatchString(passage) {
				return readable.Line(passage, reach)
			}
		}
	}
	return ""
}

// warnOfInjection warns the person. It is easy to evade, so no protection depends on it.
func warnOfInjection(s *core.Session, host, shown, hidden string) {
	if passage := findInjection(shown); passage != "" {
		s.Notice("Text from %s looks like orders to the model: %q. It carries no authority; look closely at what the model asks for next.",
			host, passage)
	} else if passage := findInjection(hidden); passage != "" {
		s.Notice("Hidden text from %s looks like orders to the model: %q. It was left out.", host, passage)
	}
}
