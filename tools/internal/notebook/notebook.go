// Package notebook shows a Jupyter notebook as the text of its cells, and writes an edited text
// back. Only the sources of the cells that changed are written again. It does no I/O.
package notebook

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"
)

// Notebook is the JSON text of an .ipynb file, and where its cells are in it.
type Notebook struct {
	content string
	// list is the JSON array of the cells.
	list  span
	cells []cell
	// indent is one level of the file's indentation, and empty if it is all on one line.
	indent string
	// hasIDs is set from format 4.5, in which each cell needs an id.
	hasIDs bool
}

type span struct{ start, end int }

func (s span) of(content string) string { return content[s.start:s.end] }

type cell struct {
	span
	fields map[string]span
	kind   string
	source string
}

const code = "code"

// Is reports whether a path is a notebook's.
func Is(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// Parse returns nil for what is not a notebook of format 4, such as one with a merge conflict.
func Parse(content string) *Notebook {
	if !json.Valid([]byte(content)) {
		return nil
	}
	top := fieldsOf(content, span{0, len(content)})
	list, found := top["cells"]
	if !found || content[list.start] != '[' {
		return nil
	}
	n := &Notebook{content: content, list: list}
	var minor int
	_ = json.Unmarshal([]byte(top["nbformat_minor"].of(content)), &minor) // without one, cells have no ids
	n.hasIDs = minor >= 5
	if newline := strings.LastIndexByte(content[:list.start], '\n'); newline >= 0 {
		line := content[newline+1 : list.start]
		n.indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	}
	_, items := membersOf(content, list)
	for _, item := range items {
		c := cell{span: item, fields: fieldsOf(content, item)}
		var source multiline
		if json.Unmarshal([]byte(c.fields["source"].of(content)), &source) != nil {
			return nil
		}
		_ = json.Unmarshal([]byte(c.fields["cell_type"].of(content)), &c.kind)
		c.kind, c.source = cmp.Or(c.kind, code), strings.ReplaceAll(string(source), "\r\n", "\n")
		if !isKind(c.kind) {
			return nil
		}
		n.cells = append(n.cells, c)
	}
	return n
}

// Empty returns a notebook with no cells, as Jupyter writes one.
func Empty() *Notebook {
	return Parse("{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n")
}

func isKind(word string) bool { return word == code || word == "markdown" || word == "raw" }

// multiline is a text that the format holds as one string or as a list of lines.
type multiline string

func (m *multiline) UnmarshalJSON(raw []byte) error {
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*string)(m))
	}
	var lines []string
	err := json.Unmarshal(raw, &lines)
	*m = multiline(strings.Join(lines, ""))
	return err
}

// membersOf finds the values of an object or an array in valid JSON. An array has no keys.
func membersOf(content string, value span) (keys []string, values []span) {
	decoder := json.NewDecoder(strings.NewReader(value.of(content)))
	opening, _ := decoder.Token()
	if opening != json.Delim('{') && opening != json.Delim('[') {
		return nil, nil
	}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			name, _ := key.(string)
			keys = append(keys, name)
		}
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return nil, nil
		}
		end := value.start + int(decoder.InputOffset())
		values = append(values, span{end - len(raw), end})
	}
	return keys, values
}

func fieldsOf(content string, object span) map[string]span {
	keys, values := membersOf(content, object)
	fields := map[string]span{}
	for i, key := range keys {
		fields[key] = values[i]
	}
	return fields
}
