package fakeeditor

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"unicode/utf16"
)

// Position is a place in a buffer.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is a stretch of a buffer.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Lines selects whole lines, counted from 1.
func Lines(first, last int) Range { return Range{Position{first - 1, 0}, Position{last, 0}} }

// Manner is how the editor takes a workspace edit.
type Manner int

// The manners.
const (
	// Carefully applies all of it, unless a document has another version.
	Carefully Manner = iota
	Declining
	// Skipping leaves out outdated documents and still says "applied", as Neovim does.
	Skipping
	// Silently applies it and reports no change.
	Silently
)

// OnEdit sets a function that runs when a workspace edit arrives, before it is taken.
func (e *Editor) OnEdit(manner func() Manner) { e.update(func() { e.onEdit = manner }) }

type buffer struct {
	text    string
	version int
}

// Open opens a file with the text that it has, which is none if it does not exist.
func (e *Editor) Open(name string) {
	raw, _ := os.ReadFile(e.Path(name))
	e.OpenAs(name, string(raw))
}

// OpenAs opens a file with a text.
func (e *Editor) OpenAs(name, text string) {
	e.typing.Lock()
	defer e.typing.Unlock()
	e.buffers[e.URI(name)] = &buffer{text, 1}
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": e.URI(name), "languageId": "text", "version": 1, "text": text}})
}

// Text is a buffer's.
func (e *Editor) Text(name string) string {
	e.typing.Lock()
	defer e.typing.Unlock()
	return e.buffers[e.URI(name)].text
}

// At is the position just after the first occurrence of some text.
func (e *Editor) At(name, after string) Position {
	text := e.Text(name)
	return e.position(text, strings.Index(text, after)+len(after))
}

// Type replaces the first occurrence of old, without saving.
func (e *Editor) Type(name, old, replacement string) {
	e.typing.Lock()
	defer e.typing.Unlock()
	text := e.buffers[e.URI(name)].text
	at := strings.Index(text, old)
	if at < 0 {
		e.t.Errorf("%q is not in %s: %q", old, name, text)
		return
	}
	e.change(e.URI(name), []textEdit{{Range{e.position(text, at), e.position(text, at+len(old))}, replacement}}, true)
}

// Save writes a buffer to its file.
func (e *Editor) Save(name string) {
	e.t.Helper()
	if err := os.WriteFile(e.Path(name), []byte(e.Text(name)), 0o644); err != nil {
		e.t.Fatal(err)
	}
	e.Notify("textDocument/didSave", Object{"textDocument": Object{"uri": e.URI(name)}})
}

// Close closes a buffer, without saving.
func (e *Editor) Close(name string) {
	e.Notify("textDocument/didClose", Object{"textDocument": Object{"uri": e.URI(name)}})
}

type textEdit struct {
	Range   Range
	NewText string
}

func (e *Editor) change(uri string, edits []textEdit, report bool) {
	b := e.buffers[uri]
	var changes []Object
	for _, edit := range slices.Backward(edits) {
		b.text = b.text[:e.offset(b.text, edit.Range.Start)] + edit.NewText + b.text[e.offset(b.text, edit.Range.End):]
		changes = append(changes, Object{"range": edit.Range, "text": edit.NewText})
	}
	if report {
		b.version++
		e.Notify("textDocument/didChange", Object{"textDocument": Object{"uri": uri, "version": b.version}, "contentChanges": changes})
	}
}

func (e *Editor) applyEdit(params json.RawMessage, manner Manner) bool {
	var request struct {
		Edit struct {
			Changes         map[string][]textEdit
			DocumentChanges []struct {
				TextDocument struct {
					URI     string
					Version int
				}
				Edits []textEdit
			}
		}
	}
	_ = json.Unmarshal(params, &request)
	e.typing.Lock()
	defer e.typing.Unlock()
	for uri, edits := range request.Edit.Changes {
		e.change(uri, edits, manner != Silently)
	}
	for _, change := range request.Edit.DocumentChanges {
		if b := e.buffers[change.TextDocument.URI]; b == nil || manner == Declining ||
			manner == Carefully && b.version != change.TextDocument.Version {
			return false
		}
	}
	for _, change := range request.Edit.DocumentChanges {
		if e.buffers[change.TextDocument.URI].version == change.TextDocument.Version {
			e.change(change.TextDocument.URI, change.Edits, manner != Silently)
		}
	}
	return true
}

func (e *Editor) position(text string, offset int) Position {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	if e.UTF8 {
		return Position{strings.Count(text[:offset], "\n"), len(line)}
	}
	return Position{strings.Count(text[:offset], "\n"), len(utf16.Encode([]rune(line)))}
}

func (e *Editor) offset(text string, position Position) (offset int) {
	for range position.Line {
		offset += strings.IndexByte(text[offset:], '\n') + 1
	}
	if e.UTF8 {
		return offset + position.Character
	}
	return offset + len(string(utf16.Decode(utf16.Encode([]rune(text[offset:]))[:position.Character])))
}
