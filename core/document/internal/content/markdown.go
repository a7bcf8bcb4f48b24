package content

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	extended "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"localagent/core/fault"
)

// FromMarkdown reads CommonMark with GitHub's tables. The notes say what became text that was meant as more.
func FromMarkdown(source string) (blocks []Block, notes []string, err error) {
	r := markdownReader{source: []byte(source)}
	root := parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser())).Parse(r.source)
	return r.blocks(root), r.notes, r.err
}

type markdownReader struct {
	source []byte
	notes  []string
	err    error
}

const (
	htmlNote    = "HTML is kept as text."
	pictureNote = "Pictures are not included. Each is named in its place."
)

func (r *markdownReader) note(note string) {
	if !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *markdownReader) blocks(parent ast.Node) (blocks []Block) {
	code := func(lines []byte) Block {
		return Block{Kind: Code, Text: Text{{Text: strings.TrimRight(string(lines), "\n"), Code: true}}}
	}
	for node := range parent.Children() {
		var b Block
		switch n := node.(type) {
		case *ast.LinkReferenceDefinition:
			continue
		case *ast.Heading:
			b = Block{Kind: Heading, Number: n.Level, Text: r.text(n, Span{})}
		case *ast.CodeBlock:
			b = code(n.Value.Bytes(r.source))
		case *ast.HTMLBlock:
			r.note(htmlNote)
			b = code(n.Value.Bytes(r.source))
		case *ast.ThematicBreak:
			b = Block{Kind: Rule}
		case *ast.Blockquote:
			b = Block{Kind: Quote, Children: r.blocks(n)}
		case *ast.List:
			b = Block{Kind: Bullets, Children: r.blocks(n)}
			if n.IsOrdered() {
				b.Kind, b.Number = Numbers, n.Start
			}
		case *ast.ListItem:
			b = Block{Kind: Item, Children: r.blocks(n)}
		case *extended.Table:
			b = Block{Kind: Table}
			r.addRows(&b, n)
		default:
			b = Block{Kind: Paragraph, Text: r.text(n, Span{})}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (r *markdownReader) addRows(table *Block, parent ast.Node) {
	var row []Text
	for node := range parent.Children() {
		cell, isCell := node.(*extended.TableCell)
		if !isCell {
			r.addRows(table, node)
			continue
		}
		row = append(row, r.text(cell, Span{}))
		if table.Rows == nil {
			named := map[extended.Alignment]string{extended.AlignRight: "right", extended.AlignCenter: "center"}
			table.Align = append(table.Align, cmp.Or(named[cell.Alignment], "left"))
		}
	}
	if row == nil {
		return
	}
	if table.Rows != nil {
		r.refuseExtraCells(parent.Pos(), len(table.Align))
	}
	table.Rows = append(table.Rows, append(row, make([]Text, len(table.Align)-len(row))...))
}

// refuseExtraCells looks at a row's own line, since Markdown drops the cells beyond the header's in silence.
func (r *markdownReader) refuseExtraCells(start, columns int) {
	line, _, _ := bytes.Cut(r.source[start:], []byte("\n"))
	bare := strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(string(line), `\|`, "-")), "|")
	if cells := strings.Count(strings.TrimRight(bare, "| \t"), "|") + 1; cells > columns && r.err == nil {
		number := 1 + bytes.Count(r.source[:start], []byte("\n"))
		r.err = fault.New(fault.Invalid, "Line %d has %d cells, and its table's header has %d.", number, cells, columns).
			WithHint(`Add a column, or write a | within a cell as \|.`)
	}
}

// text gives the spans within a node, starting from a style.
func (r *markdownReader) text(parent ast.Node, style Span) (text Text) {
	for node := range parent.Children() {
		span := style
		switch n := node.(type) {
		case *ast.Text:
			span.Text = n.Value.Value(r.source)
			if n.HardLineBreak() {
				span.Text += "\n"
			} else if n.SoftLineBreak() {
				span.Text += " "
			}
		case *ast.CodeSpan:
			span.Text, span.Code = n.Value.Value(r.source), true
		case *ast.RawHTML:
			span.Text = n.Value.Str(r.source)
			if strings.EqualFold(strings.Trim(span.Text, "</ >"), "br") {
				span.Text = "\n"
			} else {
				r.note(htmlNote)
			}
		case *ast.Image:
			r.note(pictureNote)
			span.Text = "[Picture: " + strings.TrimSpace(r.text(n, Span{}).Plain()+" "+n.Destination.Value(r.source)) + "]"
		case *ast.AutoLink:
			span.Text, span.URL = n.Label.Value(r.source), webAddress(n.Destination.Value(r.source))
		case *ast.Link:
			destination := n.Destination.Value(r.source)
			span.URL = webAddress(destination)
			text = append(text, r.text(n, span)...)
			if span.URL == "" && destination != "" || !n.HasChildren() {
				span.Text = " (" + destination + ")"
			}
			if title := n.Title.Value(r.source); title != "" {
				span.Text, span.URL = span.Text+" ("+title+")", ""
			}
		default:
			_, bold := n.(*ast.Strong)
			_, italic := n.(*ast.Emphasis)
			_, struck := n.(*extended.Strikethrough)
			span.Bold, span.Italic, span.Struck = span.Bold || bold, span.Italic || italic, span.Struck || struck
			text = append(text, r.text(n, span)...)
		}
		if span.Text != "" {
			text = append(text, span)
		}
	}
	return text
}

// webAddress is "" for a destination such as a file or a share, which a click should not open.
func webAddress(destination string) string {
	scheme, _, hasScheme := strings.Cut(strings.ToLower(destination), ":")
	if hasScheme && slices.Contains([]string{"http", "https", "mailto"}, scheme) {
		return destination
	}
	return ""
}
