package readable

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// What is past these limits keeps its text and loses its form. They keep the
// converter's work and output in proportion to the page.
const (
	maxNestingDepth = 8
	maxMarks        = 300
	maxLinkLength   = 2000
	linkBudget      = 2 << 20
	cellBudget      = 200_000
)

func markdown(root *html.Node, linkBase, address *url.URL) (string, error) {
	s := simplifier{base: linkBase, address: address, weights: weights{}, marks: map[*html.Node]int{}}
	s.weights.take(root, false)
	simple := &html.Node{Type: html.DocumentNode}
	s.wrap(root, simple, "div", place{})
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithHeaderPromotion(true), table.WithSkipEmptyRows(true)),
	))
	// The text is for reading, so Vec<T> stays as it is written.
	convert.Register.TextTransformer(func(_ converter.Context, content string) string {
		return strings.ReplaceAll(strings.ReplaceAll(content, "&lt;", "<"), "&gt;", ">")
	}, converter.PriorityLate)
	converted, err := convert.ConvertNode(simple)
	if err != nil {
		return "", tooComplex()
	}
	return Clean(string(converted)), nil
}

// simplifier copies a tree into one that has only what Markdown can say.
type simplifier struct {
	base, address *url.URL
	weights       weights
	// pending is text for the node that is being filled.
	pending strings.Builder
	// marks counts the links and emphases in each node of the copy.
	marks        map[*html.Node]int
	links, cells int
}

// place is what surrounds a node.
type place struct {
	depth int
	// oneLine is set in a heading, a cell, a link or an emphasis; plain allows no more marks.
	oneLine, inCell, inLink, plain, verbatim bool
}

func (s *simplifier) flush(into *html.Node) {
	if s.pending.Len() > 0 {
		into.AppendChild(&html.Node{Type: html.TextNode, Data: s.pending.String()})
		s.pending.Reset()
	}
}

func (s *simplifier) children(from, into *html.Node, at place) {
	for child := range from.ChildNodes() {
		s.copy(child, into, at)
	}
}

func (s *simplifier) wrap(from, into *html.Node, name string, at place, attributes ...html.Attribute) {
	s.flush(into)
	made := &html.Node{Type: html.ElementNode, Data: name, Attr: attributes}
	into.AppendChild(made)
	s.children(from, made, at)
	s.flush(made)
}

func (s *simplifier) copy(node, into *html.Node, at place) {
	name := node.Data
	isBlock := dom.NameIsBlockNode(name) || name == "tr" || name == "td" || name == "th" || name == "summary" || name == "center"
	switch {
	case node.Type == html.TextNode && at.inCell:
		s.pending.WriteString(strings.ReplaceAll(Clean(node.Data), "|", `\|`))
	case node.Type == html.TextNode:
		s.pending.WriteString(Clean(node.Data))
	case name == "img":
		// An image's alt text is invisible too, but it may be a link's only text.
		if at.inLink {
			s.pending.WriteString(Line(attribute(node, "alt"), 60))
		}
	case at.verbatim:
		s.children(node, into, at)
		if name == "br" || isBlock && !strings.HasSuffix(s.pending.String(), "\n") {
			s.pending.WriteByte('\n')
		}
	case at.oneLine && (isBlock || name == "br"):
		s.pending.WriteByte(' ')
		s.children(node, into, at)
		s.pending.WriteByte(' ')
	case isBlock || name == "br":
		s.block(node, into, at)
	default:
		s.inline(node, into, at)
	}
}

func (s *simplifier) block(node, into *html.Node, at place) {
	switch name := node.Data; {
	case name == "pre":
		at.verbatim = true
		s.wrap(node, into, name, at, html.Attribute{Key: "class", Val: language(node)})
	case isHeading(name):
		at.oneLine = s.isShort(node)
		if !at.oneLine {
			name = "div"
		}
		s.wrap(node, into, name, at)
	case name == "table" && s.isGrid(node):
		s.grid(node, into)
	case (name == "ul" || name == "ol" || name == "blockquote") && at.depth < maxNestingDepth && (name == "blockquote" || onlyItems(node)):
		at.depth++
		start, _ := strconv.ParseUint(attribute(node, "start"), 10, 16)
		s.wrap(node, into, name, at, html.Attribute{Key: "start", Val: strconv.FormatUint(max(start, 1), 10)})
	case name == "br", name == "hr", name == "li" && (into.Data == "ul" || into.Data == "ol"):
		s.wrap(node, into, name, at)
	default:
		s.wrap(node, into, "div", at)
	}
}

func (s *simplifier) isShort(node *html.Node) bool {
	return s.weights[node].prose+s.weights[node].linked <= 400
}

func (s *simplifier) inline(node, into *html.Node, at place) {
	name, inside := "", at
	var attributes []html.Attribute
	switch node.Data {
	case "b", "strong", "i", "em":
		name, inside.plain = node.Data, true
	case "code", "tt", "kbd", "samp":
		name, inside.plain, inside.inLink = "code", true, true
	case "a":
		if target := s.target(node); target != "" && !at.inLink {
			name, inside.inLink, attributes = "a", true, []html.Attribute{{Key: "href", Val: target}}
		} else if s.isShort(node) && strings.Trim(textOf(node), "#¶§ ") == "" {
			return
		}
	case "sup":
		// Otherwise 2 to the 10th would read as 210.
		if s.weights[node].linked == 0 && s.weights[node].prose > 0 {
			s.pending.WriteByte('^')
		}
	}
	if name == "" || at.plain && name != "a" || !s.isShort(node) || s.marks[into] >= maxMarks || wrapsLines(node) {
		s.children(node, into, at)
		return
	}
	s.marks[into]++
	inside.oneLine = true
	s.wrap(node, into, name, inside, attributes...)
}

func wrapsLines(node *html.Node) bool {
	for child := range node.ChildNodes() {
		breaksLine := child.Data == "br" || dom.NameIsBlockNode(child.Data)
		if child.Type == html.ElementNode && (child.Data == "pre" || node.Data != "a" && breaksLine) {
			return true
		}
	}
	return false
}

// target is a link's address, unless it stays on this page or is no web address.
func (s *simplifier) target(link *html.Node) string {
	href := strings.TrimSpace(attribute(link, "href"))
	if href == "" || href[0] == '#' || len(href) > maxLinkLength || s.links > linkBudget {
		return ""
	}
	target, err := s.base.Parse(href)
	if err != nil {
		return ""
	}
	spelt := target.String()
	page, _, _ := strings.Cut(spelt, "#")
	s.links += len(spelt)
	if target.Scheme != "http" && target.Scheme != "https" || len(spelt) > maxLinkLength || page == s.address.String() {
		return ""
	}
	return spelt
}

// onlyItems allows a few strays, which the converter moves into the item before them.
func onlyItems(list *html.Node) bool {
	strays := 0
	for child := range list.ChildNodes() {
		if child.Type == html.ElementNode && child.Data != "li" {
			strays++
		}
	}
	return strays <= maxMarks
}

func language(pre *html.Node) string {
	classes := attribute(pre, "class")
	if pre.FirstChild != nil {
		classes += " " + attribute(pre.FirstChild, "class")
	}
	for class := range strings.FieldsSeq(classes) {
		if strings.HasPrefix(class, "language-") && len(class) < 30 && strings.Trim(class, "abcdefghijklmnopqrstuvwxyz0123456789+#-") == "" {
			return class
		}
	}
	return ""
}
