package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxStates and maxWide hold an automaton to a few megabytes. Where it would
	// need more, it leaves the line to package regexp.
	maxStates = 2048
	maxWide   = 1 << 16
	maxPlaces = 1 << 18
	// A state is named by where its row starts in the table.
	rowLength = 256
	lineStart = rowLength
	// These two stand in the table in place of a state.
	unknown, maybe = 0, 1
)

// automaton tells which lines an expression matches, at one look-up a byte. Its
// states are worked out from the expression's program when the text first needs them.
type automaton struct {
	program *syntax.Prog
	// table gives the state after each ASCII byte, and wide that after any other character.
	table  []uint32
	wide   map[[2]uint32]uint32
	states []state
	named  map[string]uint32
	places int
	// seen is scratch space, one flag an instruction.
	seen []bool
}

// state is the set of instructions that matches in progress have reached, and the class of the last
// character read, which ^ and \b depend on.
type state struct {
	places []uint32
	before rune
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{
		program: program, table: make([]uint32, rowLength), states: make([]state, 1),
		wide: map[[2]uint32]uint32{}, named: map[string]uint32{}, seen: make([]bool, len(program.Inst)),
	}
	a.name(state{before: -1})
	return a
}

// index is an offset in, or at the end of, the first line that may match, or -1.
// Empty content counts as one line.
func (a *automaton) index(content []byte) int {
	current := uint32(lineStart)
	for at := 0; ; {
		at, current = follow(a.table, content, at, current)
		if at == len(content) {
			break
		}
		r, size := utf8.DecodeRune(content[at:])
		current = a.after(current, r)
		if current == maybe {
			return at
		}
		at += size
	}
	if (len(content) == 0 || content[len(content)-1] != '\n') && a.after(current, '\n') == maybe {
		return len(content)
	}
	return -1
}

// follow runs through the text for as long as the table has the next state.
func follow(table []uint32, content []byte, at int, current uint32) (int, uint32) {
	for ; at < len(content); at++ {
		next := table[current+uint32(content[at])]
		if next < lineStart {
			break
		}
		current = next
	}
	return at, current
}

func (a *automaton) after(current uint32, r rune) uint32 {
	if r < utf8.RuneSelf {
		if a.table[current+uint32(r)] == unknown {
			next := a.step(a.states[current/rowLength], r)
			a.table[current+uint32(r)] = next
		}
		return a.table[current+uint32(r)]
	}
	key := [2]uint32{current, uint32(r)}
	if a.wide[key] == unknown {
		if len(a.wide) == maxWide {
			return maybe
		}
		a.wide[key] = a.step(a.states[current/rowLength], r)
	}
	return a.wide[key]
}

// step runs the program over one character. A new match may start at any of them.
func (a *automaton) step(from state, r rune) uint32 {
	if r == '\n' {
		r = -1
	}
	holds := syntax.EmptyOpContext(from.before, r)
	to := state{before: ' '}
	if syntax.IsWordChar(r) {
		to.before = 'a'
	}
	clear(a.seen)
	for pending := append(slices.Clone(from.places), uint32(a.program.Start)); len(pending) > 0; {
		place := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if a.seen[place] {
			continue
		}
		a.seen[place] = true
		switch instruction := &a.program.Inst[place]; instruction.Op {
		case syntax.InstMatch:
			return maybe
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^holds == 0 {
				pending = append(pending, instruction.Out)
			}
		default:
			if instruction.MatchRune(r) {
				to.places = append(to.places, instruction.Out)
			}
		}
	}
	if r < 0 {
		return lineStart
	}
	slices.Sort(to.places)
	to.places = slices.Compact(to.places)
	return a.name(to)
}

func (a *automaton) name(s state) uint32 {
	key := []byte{byte(s.before)}
	for _, place := range s.places {
		key = binary.AppendUvarint(key, uint64(place))
	}
	if known, ok := a.named[string(key)]; ok {
		return known
	}
	if len(a.states) == maxStates || a.places+len(s.places) > maxPlaces {
		return maybe
	}
	name := uint32(len(a.table))
	a.named[string(key)], a.states, a.places = name, append(a.states, s), a.places+len(s.places)
	a.table = append(a.table, make([]uint32, rowLength)...)
	return name
}
