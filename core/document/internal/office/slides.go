package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// slidesText gives the slides in the order in which they are shown, each with its notes and comments.
func slidesText(main *part, root *element) string {
	authors := map[string]string{}
	for _, p := range append(main.related("commentAuthors"), main.related("authors")...) {
		for _, author := range p.tree().children {
			authors[author.attr("id")] = author.attr("name")
		}
	}
	var out strings.Builder
	for i, entry := range root.child("sldIdLst").all("sldId") {
		p := main.open(entry, "id")
		slide := p.tree()
		out.WriteString("\n[Slide " + strconv.Itoa(i+1))
		if slide.attr("show") != "" && !slide.is("show") {
			out.WriteString(", hidden")
		}
		out.WriteString("]\n" + shapesText(p, slide.child("cSld", "spTree")))
		for _, notes := range p.related("notesSlide") {
			for _, shape := range notes.tree().all("sp") {
				if !slices.Contains([]string{"sldNum", "sldImg", "dt"}, placeholder(shape)) {
					out.WriteString(line(bracketed("Notes", strings.TrimSpace(in(notes).children(shape)))))
				}
			}
		}
		for _, comments := range p.related("comments") {
			tree := comments.tree()
			for _, c := range append(tree.all("cm"), tree.all("reply")...) {
				text := cmp.Or(c.child("text").text(), in(comments).children(c.child("txBody")))
				out.WriteString(line(bracketed("Comment"+by(authors[c.attr("authorId")]), oneLine(text))))
			}
		}
	}
	return out.String()
}

// placeholder is the role that the slide's layout gives a shape, or "" for a free one.
func placeholder(shape *element) string {
	if ph := shape.child("nvSpPr", "nvPr", "ph"); ph != nil {
		return cmp.Or(ph.attr("type"), "body")
	}
	return ""
}

// shapesText gives the title first, and the other shapes from back to front.
func shapesText(p *part, group *element) string {
	if group == nil {
		return ""
	}
	var title, rest strings.Builder
	for _, shape := range group.children {
		role := placeholder(shape)
		var text string
		if shape.name == "grpSp" {
			text = shapesText(p, shape)
		} else {
			text = walker{part: p, prefix: bullets(role == "body")}.text(shape)
		}
		switch {
		case strings.TrimSpace(text) == "", role == "sldNum":
		case shape.find("cNvPr").is("hidden"):
			rest.WriteString(line(bracketed("Hidden", strings.TrimSpace(text))))
		case role == "title" || role == "ctrTitle":
			title.WriteString("# " + oneLine(text) + "\n")
		default:
			rest.WriteString(line(text))
		}
	}
	return title.String() + rest.String()
}

// bullets marks the paragraphs of one shape. Those of a slide's body have bullets unless they say otherwise.
func bullets(isBody bool) func(*element) string {
	var counts [levels]int
	return func(paragraph *element) string {
		style := paragraph.child("pPr")
		level := clamp(style.number("lvl"), 0, levels-1)
		indent := strings.Repeat("  ", level)
		if numbered := style.child("buAutoNum"); numbered != nil {
			clear(counts[level+1:])
			counts[level] = max(counts[level]+1, numbered.number("startAt"))
			return indent + strconv.Itoa(counts[level]) + ". "
		}
		clear(counts[level:])
		if style.child("buChar") != nil || isBody && style.child("buNone") == nil {
			return indent + "- "
		}
		return indent
	}
}
