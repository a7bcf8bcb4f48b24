package readable

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// dropHidden removes what a browser would not show as text, and collects the part
// of it that is words. Style sheets are not read.
func dropHidden(document *html.Node, hidden *strings.Builder) {
	dropChildren(document, func(node *html.Node) bool {
		if node.Type == html.CommentNode {
			hidden.WriteString(node.Data + "\n")
		}
		if node.Type != html.ElementNode {
			return node.Type != html.TextNode
		}
		switch node.Data {
		case "html", "body":
			// Some pages hide themselves until a script has run.
			return false
		case "head", "title", "script", "style", "svg", "canvas", "iframe", "object", "embed", "audio", "video", "map",
			"input", "select", "textarea", "datalist", "annotation", "annotation-xml", "rp", "noscript", "noembed", "noframes":
			return true
		}
		if !isHidden(node) {
			return false
		}
		hidden.WriteString(textOf(node) + "\n")
		return true
	})
}

func isHidden(node *html.Node) bool {
	if value, found := lookUp(node, "hidden"); found && value != "until-found" {
		return true
	}
	if _, open := lookUp(node, "open"); node.Data == "template" || node.Data == "dialog" && !open || attribute(node, "aria-hidden") == "true" {
		return true
	}
	classes := strings.Fields(strings.ToLower(attribute(node, "class")))
	// "hidden md:block" is hidden on a small screen only.
	shownSomewhere := slices.ContainsFunc(classes, func(class string) bool {
		return strings.HasSuffix(class, ":block") || strings.HasSuffix(class, ":flex") ||
			strings.HasSuffix(class, "-block") || strings.HasSuffix(class, "-flex")
	})
	for _, class := range classes {
		switch class {
		case "hidden", "d-none", "invisible", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text":
			if !shownSomewhere {
				return true
			}
		}
	}
	return stylesAway(attribute(node, "style"))
}

func stylesAway(style string) bool {
	if style == "" {
		return false
	}
	set := map[string]string{}
	for declaration := range strings.SplitSeq(strings.ToLower(strings.Join(strings.Fields(style), "")), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		set[property] = strings.TrimSuffix(value, "!important")
	}
	atMost := func(property string, most float64) bool {
		number, err := strconv.ParseFloat(strings.TrimRight(set[property], "pxtrem%vwh"), 64)
		return err == nil && number <= most
	}
	const offScreen = -500
	return set["display"] == "none" || set["visibility"] == "hidden" || set["visibility"] == "collapse" ||
		atMost("opacity", 0.05) || atMost("font-size", 0.1) || set["font-size"] == "1px" ||
		atMost("left", offScreen) || atMost("top", offScreen) || atMost("text-indent", offScreen) || atMost("margin-left", offScreen) ||
		set["overflow"] == "hidden" && (atMost("height", 1) || atMost("max-height", 1) || atMost("width", 1)) ||
		set["color"] == "transparent" || set["color"] != "" && (set["color"] == set["background-color"] || set["color"] == set["background"])
}
