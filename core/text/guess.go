package text

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

const (
	// sampleLength bounds the work of a guess, however large the file.
	sampleLength = 1024
	// minRatedLength is the length to which a sample is repeated. The detector
	// gives no opinion on fewer than about ten characters.
	minRatedLength = 256
	// baseScore is added to the detector's confidence, which runs from 0 to 100.
	// The system's own code page gets it twice.
	baseScore = 10
	// A code page stays possible if its score is within clearLead of the best.
	// The margin grows fast for a sample with fewer than ampleEvidence non-ASCII bytes.
	clearLead, ampleEvidence = 10, 40
)

// guess returns the likeliest code page of body, with the others that remain possible.
func guess(body []byte, systemPage uint32) *codec {
	lines, evidence := sample(body)
	lines = bytes.Repeat(lines, 1+minRatedLength/len(lines))
	// The detector's only error says that nothing fits.
	rated, _ := chardet.NewTextDetector().DetectAll(lines)
	type candidate struct {
		*codec
		score float64
	}
	var candidates []candidate
	for _, page := range codePages(systemPage) {
		decoded, _ := page.encoding.NewDecoder().Bytes(lines)
		score := baseScore + page.confidence(decoded, rated)
		if page.number == systemPage {
			score += baseScore
		}
		// The detector counts only common letters, so it cannot see that a reading is garbled.
		share := proseShare(string(decoded))
		candidates = append(candidates, candidate{&codec{name: page.name, unit: 1, legacy: page.encoding}, float64(score) * share * share})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	best, lead := candidates[0], clearLead*math.Pow(max(1, ampleEvidence/float64(evidence)), 2)
	for _, other := range candidates[1:] {
		if best.score-other.score < lead {
			best.rivals = append(best.rivals, other.codec)
		}
	}
	return best.codec
}

// confidence is the detector's rating of a code page, given the sample as that page reads it.
func (p codePage) confidence(decoded []byte, rated []chardet.Result) int {
	if p.via != nil {
		converted, _ := encoding.ReplaceUnsupported(p.via.NewEncoder()).Bytes(decoded)
		rated, _ = chardet.NewTextDetector().DetectAll(converted)
	}
	for _, result := range rated {
		if !slices.Contains(strings.Fields(p.charsets), result.Charset) {
			continue
		}
		// Any well-formed double-byte text is given this much.
		const wellFormed = 10
		if _, singleByte := p.encoding.(*charmap.Charmap); singleByte || result.Confidence > wellFormed {
			return result.Confidence
		}
	}
	return 0
}

// sample gathers the lines of body that are not ASCII, and counts their non-ASCII
// bytes. The rest of a source file would only make every file look English.
func sample(body []byte) (lines []byte, evidence int) {
	const longestLead = 40
	for line := range bytes.Lines(body) {
		if IsASCII(line) {
			continue
		}
		line = line[max(0, slices.IndexFunc(line, isHigh)-longestLead):]
		lines = append(append(lines, line[:min(len(line), sampleLength)]...), ' ')
		if len(lines) >= sampleLength {
			break
		}
	}
	for _, b := range lines {
		if isHigh(b) {
			evidence++
		}
	}
	return lines, evidence
}

func isHigh(b byte) bool { return b >= utf8.RuneSelf }

// proseShare is the part of the non-ASCII characters that could stand where they do in prose.
func proseShare(decoded string) float64 {
	const undecodableWeight = 10
	var fitting, all float64
	chars := []rune(" " + decoded + " ")
	for i, r := range chars {
		switch {
		case r < utf8.RuneSelf:
		case r == utf8.RuneError:
			all += undecodableWeight
		case isMisplaced(chars[i-1], r, chars[i+1]):
			all++
		default:
			fitting, all = fitting+1, all+1
		}
	}
	return fitting / all
}

// isMisplaced spots what a wrong code page makes of text.
func isMisplaced(before, r, after rune) bool {
	isWestern := r <= unicode.MaxLatin1 || unicode.Is(unicode.Latin, r)
	isBoxOrHalfWidth := r >= 0x2500 && r <= 0x25A0 || r >= 0xFF61 && r <= 0xFF9F
	switch {
	case isBoxOrHalfWidth || !unicode.IsGraphic(r):
		return true
	case isWestern && before >= utf8.RuneSelf && after >= utf8.RuneSelf:
		// Accented letters and Western signs stand among plain characters.
		return true
	case isWestern && unicode.IsLetter(r):
		return false
	case unicode.IsLetter(r):
		return unicode.Is(unicode.Latin, before) || unicode.IsLower(before) && unicode.IsUpper(r)
	}
	joinsWords := r == '’' || r >= 0x3000 || unicode.In(r, unicode.Pd, unicode.Zs, unicode.M)
	return !joinsWords && unicode.IsLetter(after) && (unicode.IsLetter(before) || before >= utf8.RuneSelf)
}
