package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLiterals is the number of alternatives past which one pass of the automaton is cheaper than a pass for each.
const maxLiterals = 12

// literal is a piece of text. In one that is folded, each ASCII letter is in lower
// case and stands for either.
type literal struct {
	text   string
	folded bool
}

// requiredLiterals returns literals of which every match contains at least one, or nil if none is worth searching for.
func requiredLiterals(node *syntax.Regexp) (best []literal) {
	switch node.Op {
	case syntax.OpLiteral:
		if node.Flags&syntax.FoldCase != 0 {
			return foldedPart(node.Rune)
		}
		return []literal{{text: string(node.Rune)}}
	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(node.Sub[0])
	case syntax.OpRepeat:
		if node.Min > 0 {
			return requiredLiterals(node.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range node.Sub {
			if literals := requiredLiterals(part); literalScore(literals) > literalScore(best) {
				best = literals
			}
		}
	case syntax.OpAlternate:
		for _, part := range node.Sub {
			literals := requiredLiterals(part)
			best = append(best, literals...)
			if literals == nil || len(best) > maxLiterals {
				return nil
			}
		}
	}
	return best
}

// literalScore rates a set of literals: first by the length of the shortest, then by how few there are.
func literalScore(literals []literal) int {
	const longEnough = 8
	if literals == nil {
		return 0
	}
	shortest := slices.MinFunc(literals, func(a, b literal) int { return len(a.text) - len(b.text) })
	return min(len(shortest.text), longEnough)*2*maxLiterals - len(literals)
}

// foldedPart picks the longest stretch whose letters are all ASCII. K and S have
// a third form beyond ASCII, so a stretch without them is better if it is long enough.
func foldedPart(runes []rune) []literal {
	const longEnough = 5
	longest := func(avoided string) (best string) {
		for piece := range strings.FieldsFuncSeq(string(runes), func(r rune) bool {
			return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r || strings.ContainsRune(avoided, r)
		}) {
			if len(piece) > len(best) {
				best = piece
			}
		}
		return strings.ToLower(best)
	}
	best := longest("kKsS")
	if len(best) < longEnough {
		best = longest("")
	}
	if best == "" {
		return nil
	}
	literals := []literal{{best, true}}
	if strings.Contains(best, "k") {
		literals = append(literals, literal{text: "\u212a"})
	}
	if strings.Contains(best, "s") {
		literals = append(literals, literal{text: "\u017f"})
	}
	return literals
}
