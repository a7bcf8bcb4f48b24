package content

import (
	"fmt"
	"html"
	"strings"
)

// HTML writes blocks for a converter. All text is escaped, and no tag that it writes loads anything.
func HTML(blocks []Block) string {
	var out strings.Builder
	writeBlocks(&out, blocks)
	return out.String()
}

func writeBlocks(out *strings.Builder, blocks []Block) {
	for _, b := range blocks {
		switch b.Kind {
		case Paragraph:
			fmt.Fprintf(out, "<p>%s</p>\n", inline(b.Text))
		case Heading:
			fmt.Fprintf(out, "<h%d>%s</h%[1]d>\n", b.Number, inline(b.Text))
		case Code:
			fmt.Fprintf(out, "<pre><code>%s</code></pre>\n", html.EscapeString(b.Text.Plain()))
		case Rule:
			out.WriteString("<hr>\n")
		case Table:
			writeTable(out, b)
		case Numbers:
			fmt.Fprintf(out, `<ol start="%d">`, b.Number)
			writeBlocks(out, b.Children)
			out.WriteString("</ol>\n")
		default:
			tag := map[Kind]string{Quote: "blockquote", Bullets: "ul", Item: "li"}[b.Kind]
			fmt.Fprintf(out, "<%s>", tag)
			writeBlocks(out, b.Children)
			fmt.Fprintf(out, "</%s>\n", tag)
		}
	}
}

func writeTable(out *strings.Builder, table Block) {
	out.WriteString("<table><colgroup>")
	for _, share := range table.shares() {
		fmt.Fprintf(out, `<col style="width: %.2f%%">`, 100*share)
	}
	out.WriteString("</colgroup>\n")
	for i, row := range table.Rows {
		tag := "td"
		if i == 0 {
			tag = "th"
		}
		out.WriteString("<tr>")
		for j, cell := range row {
			fmt.Fprintf(out, `<%s align="%s">%s</%[1]s>`, tag, table.Align[j], inline(cell))
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</table>\n")
}

func inline(text Text) string {
	var out strings.Builder
	for _, span := range text {
		marked := strings.ReplaceAll(html.EscapeString(span.Text), "\n", "<br>")
		wrap := func(wanted bool, tag, attributes string) {
			if wanted {
				marked = "<" + tag + attributes + ">" + marked + "</" + tag + ">"
			}
		}
		wrap(span.Code, "code", "")
		wrap(span.Bold, "strong", "")
		wrap(span.Italic, "em", "")
		wrap(span.Struck, "del", "")
		wrap(span.URL != "", "a", ` href="`+html.EscapeString(span.URL)+`"`)
		out.WriteString(marked)
	}
	return out.String()
}
