// Package palette holds the colours and fonts that every page starts from. It
// lays nothing out.
package palette

import _ "embed" // for the style sheet

//go:embed palette.css
var sheet string

// Under puts the palette before a page's own style sheet.
func Under(style string) string { return sheet + style }
