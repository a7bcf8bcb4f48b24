package edit

import (
	"encoding/json"
	"path"
	"strings"

	"localagent/core/text"
)

// escapedForNotebook mends new text that was written as a cell shows it, where the
// file holds it in a JSON string. It does so only if that keeps the notebook valid.
func (e Editor) escapedForNotebook(content string, span text.Span) (_ text.Span, notes []string) {
	valid := func(replacement string) bool {
		return json.Valid([]byte(content[:span.Start] + replacement + content[span.End:]))
	}
	old := content[span.Start:span.End]
	withinString := json.Valid([]byte(`"` + old + `"`))
	if !strings.EqualFold(path.Ext(e.Path), ".ipynb") || !withinString || valid(span.New) || !valid(old) {
		return span, nil
	}
	pairs := []string{`"`, `\"`, "\n", `\n`, "\t", `\t`}
	if strings.Contains(old, `\`) {
		// If the old text was copied with its escapes, the new text is escaped already.
		pairs = append(pairs, `\\`, `\\`, `\"`, `\"`)
	} else {
		pairs = append(pairs, `\`, `\\`)
	}
	escaped := strings.NewReplacer(pairs...).Replace(span.New)
	if !valid(escaped) {
		return span, nil
	}
	span.New = escaped
	return span, []string{"The new text was escaped, since a notebook holds its cells as JSON strings."}
}
