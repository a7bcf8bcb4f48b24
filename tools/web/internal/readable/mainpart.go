package readable

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"localagent/core/text"
)

// weight is how many bytes of text a node has below it, outside links and in them.
type weight struct{ prose, linked int }

type weights map[*html.Node]weight

func (w weights) take(node *html.Node, inLink bool) (total weight) {
	if node.Type == html.TextNode {
		size := len(text.OneLine(node.Data))
		if inLink {
			return weight{linked: size}
		}
		return weight{prose: size}
	}
	inLink = inLink || node.Data == "a" && attribute(node, "href") != ""
	for child := range node.ChildNodes() {
		below := w.take(child, inLink)
		total = weight{total.prose + below.prose, total.linked + below.linked}
	}
	w[node] = total
	return total
}

// mainPart leaves out menus, banners and the like. When in doubt it keeps text:
// noise costs a reader some time, and a missing paragraph costs the answer.
func mainPart(document *html.Node) *html.Node {
	w := weights{}
	whole := w.take(document, false)
	dropChildren(document, func(node *html.Node) bool {
		if node.Type != html.ElementNode {
			return false
		}
		own := w[node]
		// Pages also use such names for the element that wraps everything.
		isMinor := 3*own.prose <= whole.prose && (whole.prose > 200 || 2*own.linked < whole.linked)
		return isMinor && isFurniture(node, own)
	})
	w.take(document, false)
	root := document
	for _, landmark := range []string{"main", "article"} {
		var best *html.Node
		for node := range root.Descendants() {
			if node.Type == html.ElementNode && (node.Data == landmark || attribute(node, "role") == landmark) && w[node].prose > w[best].prose {
				best = node
			}
		}
		// A thread is many articles, and none of them is the page.
		if share := 100 * w[best].prose / max(w[root].prose, 1); share >= 80 || share >= 40 && landmark == "main" {
			root = best
		}
	}
	if root == document {
		root = w.narrowed(root)
	}
	return root
}

// narrowed goes down to the container of nearly all the prose, unless the page is
// mostly links, as an index is.
func (w weights) narrowed(root *html.Node) *html.Node {
	whole := w[root]
	for node := root; node != nil && whole.prose > 1000; {
		var next *html.Node
		for child := range node.ChildNodes() {
			if 100*w[child].prose >= 92*whole.prose && 3*(w[child].prose+w[child].linked) > whole.prose+whole.linked {
				next = child
			}
		}
		node = next
		if node != nil && (node.Data == "div" || node.Data == "td" || node.Data == "section") {
			root = node
		}
	}
	return root
}

func isFurniture(node *html.Node, own weight) bool {
	switch attribute(node, "role") {
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog":
		return true
	}
	mostlyLinks := own.linked > own.prose
	switch node.Data {
	case "nav":
		return true
	case "button":
		// The heading of a part that folds out is a button.
		return own.prose < 20 && !isHeading(node.Parent.Data)
	case "footer":
		return node.Parent.Data != "blockquote"
	case "header", "aside", "form":
		if mostlyLinks && 3*own.prose < own.linked && !leadsWithHeading(node) {
			return true
		}
	case "div", "ul", "ol", "table":
	default:
		return false
	}
	// A section's id is often its heading, which may well be "Cookies" or "Menu".
	names := strings.FieldsFunc(strings.ToLower(attribute(node, "class")+" "+attribute(node, "id")), func(r rune) bool {
		return !unicode.IsLetter(r)
	})
	for _, name := range names {
		switch name {
		case "section", "admonition", "highlight", "docblock":
			return false
		}
	}
	for _, name := range names {
		switch name {
		case "advert", "advertisement", "ads", "breadcrumb", "breadcrumbs", "consent", "gdpr", "newsletter", "navbar", "sharing", "promo":
			return true
		case "nav", "navigation", "menu", "sidebar", "sphinxsidebar", "footer", "masthead", "related", "share", "social", "cookie", "cookies",
			"popup", "modal", "banner", "recommended", "trending", "subscribe", "toolbar", "navbox", "ad":
			if mostlyLinks || own.prose < 300 && !leadsWithHeading(node) {
				return true
			}
		}
	}
	return false
}

func leadsWithHeading(node *html.Node) bool {
	for child := range node.ChildNodes() {
		if child.Type == html.ElementNode {
			return child.Data == "h1"
		}
	}
	return false
}

func isHeading(name string) bool {
	return len(name) == 2 && name[0] == 'h' && name[1] >= '1' && name[1] <= '6'
}
