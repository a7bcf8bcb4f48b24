package notebook

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"localagent/core/fault"
)

// With returns the notebook's JSON with the cells of an edited Text. notes say what of that text was not taken.
func (n *Notebook) With(text string) (content string, notes []string, _ error) {
	if sent := Parse(text); sent != nil {
		text, notes = sent.Text(), []string{"Only the sources of the cells were taken from the JSON. Outputs and metadata are as they were."}
	}
	cells, outputs, err := parseText(text)
	if err != nil {
		return "", nil, err
	}
	ids := map[string]bool{}
	for _, c := range n.cells {
		ids[c.fields["id"].of(n.content)] = true
	}
	written := make([]string, len(cells))
	for i, old := range n.match(cells) {
		written[i] = n.cellFor(cells[i], old, ids)
	}
	content = n.content[:n.list.start] + n.listOf(written) + n.content[n.list.end:]

	const outputsStay = "Lines that start with " + outputMark + " show what a cell last printed, and cannot be edited."
	_, shown, _ := parseText(n.Text())
	slices.Sort(shown)
	isNew := func(line string) bool {
		_, found := slices.BinarySearch(shown, line)
		return !found
	}
	switch {
	case content == n.content && len(outputs) != len(shown), content == n.content && slices.ContainsFunc(outputs, isNew):
		return "", nil, fault.New(fault.Invalid, "%s", outputsStay).WithHint("Edit the cell's source. Running it renews them.")
	case notes == nil && slices.ContainsFunc(outputs, isNew):
		notes = []string{outputsStay}
	}
	return content, notes, nil
}

// match finds the cell that each wanted one stands for, or nil. The same text counts for more than the same
// number, since whoever inserts a cell may number the cells again.
func (n *Notebook) match(cells []wanted) []*cell {
	type content struct{ kind, source string }
	contentOf := func(kind, source string) content { return content{kind, strings.TrimRight(source, "\n")} }
	matched, taken := make([]*cell, len(cells)), make([]bool, len(n.cells))
	take := func(i, at int) {
		if matched[i] == nil && at >= 0 && at < len(taken) && !taken[at] {
			matched[i], taken[at] = &n.cells[at], true
		}
	}
	for i, w := range cells {
		if at := w.number - 1; at >= 0 && at < len(taken) && contentOf(w.kind, w.source) == contentOf(n.cells[at].kind, n.cells[at].source) {
			take(i, at)
		}
	}
	free := map[content][]int{}
	for at, c := range n.cells {
		if !taken[at] {
			free[contentOf(c.kind, c.source)] = append(free[contentOf(c.kind, c.source)], at)
		}
	}
	for i, w := range cells {
		if key := contentOf(w.kind, w.source); matched[i] == nil && len(free[key]) > 0 {
			take(i, free[key][0])
			free[key] = free[key][1:]
		}
	}
	for i, w := range cells {
		take(i, w.number-1)
	}
	return matched
}

func (n *Notebook) cellFor(w wanted, old *cell, ids map[string]bool) string {
	// A blank line before the next cell's mark is only spacing.
	if old == nil || !strings.HasSuffix(old.source, "\n") {
		w.source = strings.TrimRight(w.source, "\n")
	}
	switch {
	case old == nil || old.kind != w.kind:
		return n.newCell(w, old, ids)
	case old.source == w.source:
		return old.of(n.content)
	}
	at := old.fields["source"]
	source := quote(w.source)
	if n.content[at.start] == '[' {
		source = n.indented(n.lineList(w.source, at), 3)
	}
	return n.content[old.start:at.start] + source + n.content[at.end:old.end]
}

// lineList writes a source as a list of lines. One that the old list has keeps its spelling, since tools differ in what they escape.
func (n *Notebook) lineList(source string, old span) string {
	spellings := map[string]string{}
	_, items := membersOf(n.content, old)
	for _, item := range items {
		var line string
		if json.Unmarshal([]byte(item.of(n.content)), &line) == nil {
			spellings[line] = item.of(n.content)
		}
	}
	var lines []string
	for line := range strings.Lines(source) {
		if spellings[line] == "" {
			spellings[line] = quote(line)
		}
		lines = append(lines, spellings[line])
	}
	return "[" + strings.Join(lines, ",") + "]"
}

// newCell has Jupyter's order of keys. A cell that changes its kind keeps its id and its metadata.
func (n *Notebook) newCell(w wanted, old *cell, ids map[string]bool) string {
	id, metadata := "", "{}"
	if old != nil {
		id = old.fields["id"].of(n.content)
		if kept := old.fields["metadata"].of(n.content); kept != "" {
			metadata = kept
		}
	}
	if id == "" && n.hasIDs {
		// The same edit gives the same bytes each time.
		sum := sha256.Sum256([]byte(strconv.Itoa(len(ids)) + w.source))
		for id = quote(hex.EncodeToString(sum[:4])); ids[id]; id = quote(hex.EncodeToString(sum[:4])) {
			sum = sha256.Sum256(sum[:])
		}
		ids[id] = true
	}
	fields := []string{`"cell_type":` + quote(w.kind)}
	if w.kind == code {
		fields = append(fields, `"execution_count":null`)
	}
	if id != "" {
		fields = append(fields, `"id":`+id)
	}
	fields = append(fields, `"metadata":`+metadata)
	if w.kind == code {
		fields = append(fields, `"outputs":[]`)
	}
	return n.indented("{"+strings.Join(append(fields, `"source":`+n.lineList(w.source, span{})), ",")+"}", 2)
}

// listOf joins cells with the spacing that the file has.
func (n *Notebook) listOf(cells []string) string {
	if len(cells) == 0 && len(n.cells) == 0 {
		return n.list.of(n.content)
	} else if len(cells) == 0 {
		return "[]"
	}
	opening, closing := "[", "]"
	if len(n.cells) > 0 {
		opening, closing = n.content[n.list.start:n.cells[0].start], n.content[n.cells[len(n.cells)-1].end:n.list.end]
	} else if n.indent != "" {
		opening, closing = "[\n"+n.indent+n.indent, "\n"+n.indent+"]"
	}
	var list strings.Builder
	list.WriteString(opening + cells[0])
	separator := "," + opening[1:]
	for i := 1; i < len(cells); i++ {
		if i < len(n.cells) {
			separator = n.content[n.cells[i-1].end:n.cells[i].start]
		}
		list.WriteString(separator + cells[i])
	}
	return list.String() + closing
}

// indented lays out a JSON value that is nested so many levels deep in the file.
func (n *Notebook) indented(value string, depth int) string {
	var out bytes.Buffer
	if n.indent == "" || json.Indent(&out, []byte(value), strings.Repeat(n.indent, depth), n.indent) != nil {
		return value
	}
	return out.String()
}

// quote writes a JSON string as Jupyter does, with < and > as they are.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
