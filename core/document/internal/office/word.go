package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// wordText gives the headers, the body, the footers, and then the notes and comments that the body refers to as [^1].
func wordText(main *part, root *element) string {
	outline := newOutline(main)
	styled := func(p *part) walker { return walker{part: p, styles: outline.styles} }
	var out strings.Builder
	margins := func(kind, label string) {
		var said []string
		for _, p := range main.related(kind) {
			if text := line(bracketed(label, oneLine(styled(p).children(p.tree())))); !slices.Contains(said, text) {
				said = append(said, text)
				out.WriteString(text)
			}
		}
	}
	margins("header", "Header")
	out.WriteString(walker{part: main, prefix: outline.prefix, styles: outline.styles}.children(root))
	margins("footer", "Footer")
	for _, notes := range []struct{ name, mark string }{{"footnote", ""}, {"endnote", "e"}, {"comment", "c"}} {
		for _, p := range main.related(notes.name + "s") {
			for _, note := range p.tree().all(notes.name) {
				text := oneLine(styled(p).children(note))
				if notes.name == "comment" {
					text = bracketed("Comment"+by(note.attr("author")), text)
				}
				if text != "" {
					out.WriteString("[^" + notes.mark + note.attr("id") + "]: " + text + "\n")
				}
			}
		}
	}
	return out.String()
}

// levels is how deeply headings and lists can nest.
const levels = 9

// styles are a document's, by id.
type styles map[string]*element

// property looks in a style, and then in those that it is based on.
func (s styles) property(id string, names ...string) *element {
	style := s[id]
	for i := 0; style != nil && i < levels; i++ { // styles can be based on one another in a circle
		if found := style.child(names...); found != nil {
			return found
		}
		style = s[style.child("basedOn").attr("val")]
	}
	return nil
}

// outline works out headings and the numbers of paragraphs, which a file does not store.
type outline struct {
	styles styles
	// lists and schemes are by id. A list uses a scheme, and may override its levels.
	lists, schemes map[string]*element
	// counts has the last number of each level, by scheme. started holds the lists that have had an item at a level.
	counts  map[string]*[levels]*int
	started map[listLevel]bool
}

type listLevel struct {
	list  string
	level int
}

func newOutline(main *part) *outline {
	index := func(kind, name, id string) map[string]*element {
		byID := map[string]*element{}
		for _, p := range main.related(kind) {
			for _, e := range p.tree().all(name) {
				byID[e.attr(id)] = e
			}
		}
		return byID
	}
	return &outline{
		styles: index("styles", "style", "styleId"), lists: index("numbering", "num", "numId"),
		schemes: index("numbering", "abstractNum", "abstractNumId"),
		counts:  map[string]*[levels]*int{}, started: map[listLevel]bool{},
	}
}

// property looks in a paragraph, and then in its style.
func (o *outline) property(paragraph *element, names ...string) *element {
	names = append([]string{"pPr"}, names...)
	return cmp.Or(paragraph.child(names...), o.styles.property(styleOf(paragraph), names...))
}

func styleOf(paragraph *element) string { return paragraph.child("pPr", "pStyle").attr("val") }

func (o *outline) prefix(paragraph *element) string {
	level := clamp(o.property(paragraph, "numPr", "ilvl").number("val"), 0, levels-1)
	mark := o.nextMark(o.property(paragraph, "numPr", "numId").attr("val"), level)
	// The names of built-in styles are stored in English, whatever the language of Word.
	style := strings.ToLower(o.styles[styleOf(paragraph)].child("name").attr("val"))
	heading, _ := strconv.Atoi(strings.TrimPrefix(style, "heading "))
	if stated := o.property(paragraph, "outlineLvl"); stated != nil {
		heading = stated.number("val") + 1
	}
	switch {
	case style == "title":
		return "\n# " + mark
	case heading >= 1 && heading <= levels:
		return "\n" + strings.Repeat("#", heading) + " " + mark
	}
	return strings.Repeat("  ", level) + mark
}

// nextMark counts an item, and returns its bullet or number with a space after it.
func (o *outline) nextMark(listID string, level int) string {
	list := o.lists[listID]
	if list == nil {
		return ""
	}
	schemeID := list.child("abstractNumId").attr("val")
	// A scheme may only name a style, whose list has the levels.
	if link := o.schemes[schemeID].child("numStyleLink"); link != nil {
		linkedList := o.lists[o.styles[link.attr("val")].child("pPr", "numPr", "numId").attr("val")]
		schemeID = linkedList.child("abstractNumId").attr("val")
	}
	definition := func(level int) *element {
		return cmp.Or(atLevel(list, "lvlOverride", level).child("lvl"), atLevel(o.schemes[schemeID], "lvl", level))
	}
	if o.counts[schemeID] == nil {
		o.counts[schemeID] = new([levels]*int)
	}
	counts, restart := o.counts[schemeID], atLevel(list, "lvlOverride", level).child("startOverride")
	switch {
	case restart != nil && (counts[level] == nil || !o.started[listLevel{listID, level}]):
		counts[level] = new(restart.number("val"))
	case counts[level] == nil:
		counts[level] = new(definition(level).child("start").number("val"))
	default:
		*counts[level]++
	}
	o.started[listLevel{listID, level}] = true
	clear(counts[level+1:])

	mark := definition(level).child("lvlText").attr("val")
	if definition(level).child("numFmt").attr("val") == "bullet" && strings.TrimSpace(mark) != "" {
		return "- "
	}
	for i := range level + 1 {
		if counts[i] == nil {
			counts[i] = new(definition(i).child("start").number("val"))
		}
		mark = strings.ReplaceAll(mark, "%"+strconv.Itoa(i+1), numeral(*counts[i], definition(i).child("numFmt").attr("val")))
	}
	if strings.TrimSpace(mark) == "" {
		return ""
	}
	return mark + " "
}

func atLevel(parent *element, name string, level int) *element {
	for _, e := range parent.all(name) {
		if e.number("ilvl") == level {
			return e
		}
	}
	return nil
}

// numeral writes a number in one of Word's formats. Any that it does not know is decimal.
func numeral(n int, format string) string {
	var text string
	switch {
	case format == "none":
	case n < 1 || n >= 4000:
		text = strconv.Itoa(n)
	case strings.HasSuffix(format, "Letter"):
		text = strings.Repeat(string(rune('a'+(n-1)%26)), (n+25)/26)
	case strings.HasSuffix(format, "Roman"):
		values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
		for i, letters := range strings.Fields("m cm d cd c xc l xl x ix v iv i") {
			text, n = text+strings.Repeat(letters, n/values[i]), n%values[i]
		}
	default:
		text = strconv.Itoa(n)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
