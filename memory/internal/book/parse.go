package book

import (
	"context"
	"fmt"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

// Placed is a note with the part of a text that holds it: from its header up to
// the next, comments included.
type Placed struct {
	Note
	start, end int
	// same, if set, stands in for the note, which was not parsed.
	same *indexed
}

// Parse reads every note of a text. A note without an id is left without one.
// check may object to a note, naming the key.
func Parse(ctx context.Context, path, text string, check func(*Note) (string, *fault.Error)) ([]Placed, error) {
	return parse(ctx, path, text, check, nil)
}

// parse passes over the tables that are known already.
func parse(ctx context.Context, path, text string, check func(*Note) (string, *fault.Error), known map[string]*indexed) ([]Placed, error) {
	var notes []Placed
	starts := append(store.Tables(text), len(text))
	// A table at a time, so that [[Note]] beside [[note]] hides neither.
	start := 0
	for i, end := range starts {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if same := known[text[start:end]]; same != nil {
			notes, start = append(notes, Placed{start: start, end: end, same: same}), end
			continue
		}
		file, _, err := parseTable(path, text[start:end], i > 0, check)
		if err != nil {
			// With the lines before it left blank, the same failure names the right line.
			_, _, err = parseTable(path, strings.Repeat("\n", strings.Count(text[:start], "\n"))+text[start:end], i > 0, check)
			return nil, err
		}
		if i > 0 {
			notes = append(notes, Placed{Note: file.Notes[0], start: start, end: end})
		}
		start = end
	}
	return notes, nil
}

func parseTable(path, text string, isNote bool, check func(*Note) (string, *fault.Error)) (file File, source *store.Source, err error) {
	source, err = store.ParseTOML(path, []byte(text), &file)
	if err != nil {
		if header := strings.TrimSpace(text); isNote && !strings.HasPrefix(header, "[[") {
			return file, nil, fault.From(err).WithHint("Start each note with a line [[note]].")
		}
		return file, nil, err
	}
	if isNote != (len(file.Notes) > 0) {
		return file, nil, source.Errorf("note", "Notes are not written as a list.").WithHint("Start each note with a line [[note]].")
	}
	if isNote {
		key, wrong := file.Notes[0].Tidy()
		if wrong == nil && check != nil {
			key, wrong = check(&file.Notes[0])
		}
		if wrong != nil {
			return file, nil, source.Errorf("note.0."+key, "%s", wrong.Message).WithHint("%s", wrong.Hint)
		}
	}
	return file, source, nil
}

// derivedID names a note that was written without an id. The salt tells the
// same text in two files apart.
func derivedID(salt string, note *Note) string {
	return fmt.Sprintf("n%010x", digest(salt+"\n"+note.Text)>>24)
}
