package book

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
)

const versionLine = "version = 1\n"

// Draft is a book under its lock, with the changes that are to be made to it.
// Its Entries stay as they were read.
type Draft struct {
	*Book
	// tables holds the new text of changed notes, by where they start.
	tables map[int]text.Span
	added  strings.Builder
	// loses is set when some text is leaving the book.
	loses bool
}

// TrialDraft is a draft for trying changes out. It is never stored.
func TrialDraft(b *Book) *Draft { return &Draft{Book: b, tables: map[int]text.Span{}} }

// Update changes a book all at once or not at all. Every byte outside the
// changed keys stays, and a file that does not parse is left alone.
func Update(ctx context.Context, data *store.Folder, stem, scope string, change func(*Draft) error) error {
	unlock, err := data.Lock(ctx, stem+".toml")
	if err != nil {
		return err
	}
	defer unlock()
	b, err := load(ctx, data, stem, scope)
	if err != nil {
		return err
	}
	d := TrialDraft(b)
	if err := change(d); err != nil || len(d.tables) == 0 && d.added.Len() == 0 {
		return err
	}
	next := &Book{Scope: scope, data: data, stem: stem}
	next.raw, err = d.edited()
	if err != nil {
		return err
	}
	if len(next.raw) > MaxFile {
		return store.TooLarge(b.Path(), MaxFile).WithHint("Nothing was changed. Forget some notes first.")
	}
	known := map[key]segment{}
	for _, s := range b.segments {
		known[key(s)] = s
	}
	next.text = text.Plain(next.raw)
	if err := next.index(ctx, known, b); err != nil {
		return err
	}
	// The caches go first, so that no crash leaves one that knows more than the file.
	if err := next.saveIndex(); err != nil {
		return err
	}
	if d.loses {
		if err := cmp.Or(next.pruneVectors(), next.removeLeftovers()); err != nil {
			return err
		}
	}
	return data.Write(stem+".toml", next.raw)
}

// Add appends a note.
func (d *Draft) Add(note Note) { d.added.WriteString("\n" + note.TOML()) }

// Rewrite changes the keys in which a note differs from what the entry had.
func (d *Draft) Rewrite(entry Entry, note Note) error {
	file, source, err := d.table(entry)
	if err != nil {
		return err
	}
	before, after := keysOf(file.Notes[0]), keysOf(note)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == "" {
			source.Text = source.Remove("note.0." + name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if after[name] != before[name] {
			source.Text = source.Set("note.0."+name, after[name])
		}
	}
	d.loses = d.loses || before["text"] != after["text"]
	d.put(entry, source.Text)
	return nil
}

// keysOf gives a note's values as TOML literals, which the encoder keeps to a line each.
func keysOf(note Note) map[string]string {
	literals := map[string]string{}
	for line := range strings.SplitSeq(note.TOML(), "\n") {
		if name, literal, ok := strings.Cut(line, " = "); ok {
			literals[name] = literal
		}
	}
	return literals
}

// Remove takes a note out. Comments on lines of their own stay, unless they quote it.
func (d *Draft) Remove(entry Entry) error {
	d.loses = true
	if start, end := entry.span(); !strings.Contains(d.text[start:end], "#") {
		d.put(entry, "")
		return nil
	}
	file, source, err := d.table(entry)
	if err != nil {
		return err
	}
	var kept strings.Builder
	for line := range strings.Lines(source.Remove("note")) {
		if !strings.Contains(line, file.Notes[0].Text) {
			kept.WriteString(line)
		}
	}
	d.put(entry, strings.TrimLeft(kept.String(), "\n"))
	return nil
}

func (d *Draft) table(entry Entry) (File, *store.Source, error) {
	start, end := entry.span()
	table := d.text[start:end]
	if changed, ok := d.tables[start]; ok {
		table = changed.New
	}
	return parseTable(d.Path(), table, true, nil)
}

func (d *Draft) put(entry Entry, table string) {
	start, end := entry.span()
	d.tables[start] = text.Span{Start: start, End: end, New: table}
}

// edited is the new file, in the encoding and line endings of the old one.
func (d *Draft) edited() ([]byte, error) {
	spans := slices.SortedFunc(maps.Values(d.tables), func(a, b text.Span) int { return a.Start - b.Start })
	if added := d.added.String(); added != "" {
		switch {
		case strings.TrimSpace(d.text) == "":
			added = versionLine + added
		case !strings.HasSuffix(d.text, "\n"):
			added = "\n" + added
		case strings.HasSuffix(d.text, "\n\n"):
			added = added[1:]
		}
		spans = append(spans, text.Span{Start: len(d.text), End: len(d.text), New: added})
	}
	// In UTF-8 with LF endings, which is usual, a place in the text is one in the file.
	if string(d.raw) == d.text {
		raw, copied := make([]byte, 0, len(d.raw)+d.added.Len()+len(versionLine)+1), 0
		for _, span := range spans {
			raw, copied = append(append(raw, d.raw[copied:span.Start]...), span.New...), span.End
		}
		return append(raw, d.raw[copied:]...), nil
	}
	if document, err := text.Decode(d.raw); err == nil {
		if raw, err := document.Splice(spans); err == nil {
			return raw, nil
		}
	}
	// A code page cannot hold every character, so the file becomes UTF-8.
	document, err := text.Decode([]byte(d.text))
	if err != nil {
		return nil, fault.New(fault.Config, "%s is not a text file.", d.Path()).WithHint("Move it away.")
	}
	return document.Splice(spans)
}

// removeLeftovers deletes the temporary files of writers that died. Every
// writer holds the lock, so none is in use.
func (b *Book) removeLeftovers() error {
	folder, name := path.Split(b.stem)
	entries, err := b.data.List(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+".") && strings.HasSuffix(entry.Name(), ".tmp") {
			err = cmp.Or(err, b.data.Remove(folder+entry.Name()))
		}
	}
	return err
}
