package readable

import (
	"strings"

	"golang.org/x/net/html"
)

func lookUp(node *html.Node, name string) (value string, found bool) {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func attribute(node *html.Node, name string) string {
	value, _ := lookUp(node, name)
	return value
}

func textOf(node *html.Node) string {
	var out strings.Builder
	for below := range node.Descendants() {
		if below.Type == html.TextNode {
			out.WriteString(below.Data)
		}
	}
	return out.String()
}

// dropChildren removes each child, at any depth, that drop picks.
func dropChildren(node *html.Node, drop func(*html.Node) bool) {
	for child := node.FirstChild; child != nil; {
		next := child.NextSibling
		if drop(child) {
			node.RemoveChild(child)
		} else {
			dropChildren(child, drop)
		}
		child = next
	}
}
