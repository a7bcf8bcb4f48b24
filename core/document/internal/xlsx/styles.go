package xlsx

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The styles of cells, in the order of stylesXML.
const (
	// The text styles keep a cell's text from becoming a formula even when someone edits the cell.
	textStyle = iota + 1
	wrappedTextStyle
	headerStyle
	dateStyle
	// numberStyle is for whole numbers. Those that follow it show one more decimal place each.
	numberStyle
)

// mostDigits is how many a spreadsheet's numbers keep.
const mostDigits = 15

// styleOf gives a cell's style, and its value if it is a number or a date. A text is one
// only if the cell will then show the very same characters, so 007 and +44 stay text.
func styleOf(text string, isHeader, decimalComma bool) (style int, number string) {
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	isNumber := isDigits(whole) && (whole == "0" || whole[0] != '0') && (!hasPoint || isDigits(fraction) && !decimalComma) &&
		len(whole)+len(fraction) <= mostDigits && (text[0] != '-' || strings.Trim(text, "-0.") != "")
	var day time.Time
	if len(text) == len(time.DateOnly) {
		day, _ = time.Parse(time.DateOnly, text) // any other text leaves it zero
	}
	switch {
	case isHeader:
		return headerStyle, ""
	case isNumber:
		return numberStyle + len(fraction), text
	case day.Year() > 1900:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		return dateStyle, strconv.FormatInt((day.Unix()-epoch.Unix())/(24*60*60), 10)
	case strings.Contains(text, "\n") || len(text) > 60:
		return wrappedTextStyle, ""
	}
	return textStyle, ""
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func stylesXML() string {
	// 164 is the first number that a file may give to a format of its own.
	const firstFormat = 164
	var formats, styles strings.Builder
	style := func(format, font int, rest string) {
		fmt.Fprintf(&styles, `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"%s</xf>`,
			format, font, rest)
	}
	style(0, 0, ">")
	style(0, 0, ` quotePrefix="1">`)
	style(0, 0, ` quotePrefix="1" applyAlignment="1"><alignment wrapText="1"/>`)
	style(0, 1, ` quotePrefix="1">`)
	codes := []string{`yyyy\-mm\-dd`, "0"}
	for places := 1; places < mostDigits; places++ {
		codes = append(codes, "0."+strings.Repeat("0", places))
	}
	for i, code := range codes {
		fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstFormat+i, code)
		style(firstFormat+i, 0, ">")
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return `<styleSheet xmlns="` + mainSchema + `"><numFmts>` + formats.String() + `</numFmts>` +
		`<fonts><font>` + font + `<font><b/>` + font + `</fonts>` +
		`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs>` + styles.String() + `</cellXfs>` +
		`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}
