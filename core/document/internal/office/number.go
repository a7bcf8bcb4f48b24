package office

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// numberFormat is what a cell's format says about the meaning of its number. The text is the same in
// every locale, and a number is never rounded to the places that its format shows.
type numberFormat struct {
	date, clock, elapsed, percent bool
	// digits and places are the fewest before and after the point, as for a postcode or a price.
	digits, places int
	// prefix and unit are the currency or other words before and after the number.
	prefix, unit string
}

func numberFormats(styles *element) (formats []numberFormat) {
	custom := map[int]string{}
	for _, format := range styles.child("numFmts").all("numFmt") {
		custom[format.number("numFmtId")] = format.attr("formatCode")
	}
	for _, style := range styles.child("cellXfs").all("xf") {
		id := style.number("numFmtId")
		code, isCustom := custom[id]
		if !isCustom {
			code = builtInFormat(id)
		}
		formats = append(formats, parseFormat(code))
	}
	return formats
}

// builtInFormat gives a code with the same meaning as a format that files name only by number.
func builtInFormat(id int) string {
	switch {
	case id == 2, id == 4, id == 7, id == 8, id == 39, id == 40, id == 43, id == 44:
		return "0.00"
	case id == 9, id == 10:
		return "0%"
	case id == 46:
		return "[h]:mm"
	case id == 47:
		return "mm:ss.0"
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45:
		return "h:mm"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return "yyyy"
	}
	return ""
}

// parseFormat reads the part of a code that is for positive numbers.
func parseFormat(code string) (f numberFormat) {
	var symbols, literal strings.Builder
	digitsAt := -1 // in literal
	for rest := code; rest != "" && rest[0] != ';'; {
		var inner string
		switch first, after := cutRune(rest); first {
		case `"`:
			inner, rest, _ = strings.Cut(after, `"`)
			literal.WriteString(inner)
		case "[":
			inner, rest, _ = strings.Cut(after, "]")
			if currency, found := strings.CutPrefix(inner, "$"); found {
				currency, _, _ = strings.Cut(currency, "-")
				literal.WriteString(currency)
			}
			f.elapsed = f.elapsed || inner != "" && strings.Trim(inner, "hmsHMS") == ""
		case `\`:
			inner, rest = cutRune(after)
			literal.WriteString(inner)
		case "_", "*":
			_, rest = cutRune(after)
		default:
			rest = after
			if digitsAt < 0 && strings.ContainsAny(first, "0#?") {
				digitsAt = literal.Len()
			}
			if strings.ContainsFunc(first, isCurrency) {
				literal.WriteString(first)
			}
			symbols.WriteString(strings.ToLower(first))
		}
	}
	plain := strings.NewReplacer("general", "", "am/pm", "h").Replace(symbols.String())
	f.clock = strings.ContainsAny(plain, "hs")
	f.date = strings.ContainsAny(plain, "yd") || strings.Contains(plain, "m") && !f.clock
	f.percent = strings.Contains(plain, "%")
	if whole, fraction, _ := strings.Cut(plain, "."); !strings.ContainsAny(plain, "e/") {
		f.digits, f.places = min(strings.Count(whole, "0"), 30), min(strings.Count(fraction, "0"), 30)
	}
	// A word that is only for positive numbers is no unit, and after commas that divide by a thousand, "k" would be wrong.
	forAll := !strings.Contains(code, ";") || strings.Contains(code, "[$") || strings.ContainsFunc(literal.String(), isCurrency)
	if forAll && !strings.HasSuffix(strings.TrimSpace(plain), ",") {
		const punctuation = " ()-+.,/\u00a0"
		words, at := literal.String(), max(0, digitsAt)
		f.prefix, f.unit = strings.TrimLeft(words[:at], punctuation), strings.Trim(words[at:], punctuation)
	}
	return f
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

func cutRune(text string) (first, rest string) {
	for at := range text {
		if at > 0 {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

const (
	secondsInDay = 24 * 60 * 60
	// lastDay is 31 December 9999.
	lastDay = 2_958_465
)

func (f numberFormat) show(stored string, from1904 bool) string {
	value, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return stored
	}
	if (f.date || f.clock || f.elapsed) && value >= 0 && value <= lastDay+1 {
		return f.showTime(value, from1904)
	}
	suffix := ""
	if f.percent {
		value, suffix = value*100, "%"
	}
	if f.unit != "" {
		suffix += " " + f.unit
	}
	// A spreadsheet shows 15 digits, which hides the error of binary fractions. A whole number has none.
	if value != math.Trunc(value) {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	}
	size := math.Abs(value)
	if size >= 1e21 || size < 1e-9 && size > 0 {
		return f.prefix + strconv.FormatFloat(value, 'g', -1, 64) + suffix
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', -1, 64), ".")
	// Some programs store more digits than a float64 holds, as for a long id.
	if exact := strings.TrimPrefix(stored, "-"); len(exact) > 15 && !f.percent && strings.Trim(exact, "0123456789") == "" {
		whole = exact
	}
	whole = f.prefix + strings.Repeat("0", max(0, f.digits-len(whole))) + whole
	fraction += strings.Repeat("0", max(0, f.places-len(fraction)))
	if value < 0 {
		whole = "-" + whole
	}
	return strings.TrimSuffix(whole+"."+fraction, ".") + suffix
}

func (f numberFormat) showTime(days float64, from1904 bool) string {
	seconds, fraction := int64(math.Round(days*secondsInDay)), ""
	// Parts of a second count only where the format shows some, as for a lap time. Elsewhere they are noise.
	if f.places > 0 {
		milliseconds := int64(math.Round(days * secondsInDay * 1000))
		seconds, fraction = milliseconds/1000, strings.TrimRight(fmt.Sprintf(".%03d", milliseconds%1000), ".0")
	}
	if f.elapsed || !f.date && days < 1 {
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60) + fraction
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // Excel counts a 29 February 1900
	}
	moment := time.Unix(epoch.Unix()+seconds, 0).UTC()
	if seconds%secondsInDay == 0 && fraction == "" {
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime) + fraction
}
