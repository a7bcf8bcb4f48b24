package terminal

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/nyaosorg/go-readline-ny/keys"
)

// Select asks for one of the options, and returns its position. Typing jumps to
// the options that start that way, so "n" can never land on a yes.
func (s *Streams) Select(ctx context.Context, question string, options ...string) (chosen int, err error) {
	m := &menu{question: question, options: options}
	err = s.ask(ctx, question, func() (_ string, err error) {
		if s.Err.screen == nil {
			chosen, err = s.chooseByNumber(ctx, m)
		} else {
			chosen, err = s.choose(ctx, m)
		}
		if err != nil {
			return "", err
		}
		return options[chosen], nil
	})
	return chosen, err
}

type menu struct {
	question string
	options  []string
	filter   string
	// at is a position among the options that match the filter.
	at int
}

func (m *menu) matching() (positions []int) {
	for i, option := range m.options {
		if strings.HasPrefix(strings.ToLower(option), strings.ToLower(m.filter)) {
			positions = append(positions, i)
		}
	}
	return positions
}

// footer shows the options around the highlighted one, on a screen of so many rows.
func (m *menu) footer(height int) footer {
	matching, page := m.matching(), max(min(12, height-5), 1)
	first := max(min(m.at-page/2, len(matching)-page), 0)
	f := footer{rows: []row{{Bold, strings.TrimSpace("? " + m.question + " " + m.filter)}}, status: "Arrows move, typing filters, Esc cancels"}
	for i := first; i < min(first+page, len(matching)); i++ {
		if i == m.at {
			f.rows = append(f.rows, row{Cyan, "> " + m.options[matching[i]]})
		} else {
			f.rows = append(f.rows, row{Plain, "  " + m.options[matching[i]]})
		}
	}
	if len(matching) > page {
		f.status += fmt.Sprintf("   %d of %d", m.at+1, len(matching))
	}
	return f
}

func (s *Streams) choose(ctx context.Context, m *menu) (int, error) {
	for {
		_, height := s.Err.screen.size()
		shown := m.footer(height)
		if s.chat != nil {
			shown.rows = append(s.chat.kept(), shown.rows...)
		}
		s.Err.screen.setFooter(shown)
		key, err := s.keyboard.next(ctx)
		matching := m.matching()
		switch count := max(len(matching), 1); {
		case err != nil:
			return 0, err
		case cancels(key):
			return 0, errCtrlC
		case key == keys.Enter && len(matching) > 0:
			return matching[m.at], nil
		case key == keys.Up, key == keys.CtrlP:
			m.at = (m.at + count - 1) % count
		case key == keys.Down, key == keys.CtrlN, key == keys.CtrlI:
			m.at = (m.at + 1) % count
		default:
			if filter := typed(m.filter, key, s.keyboard.textOf(key)); filter != m.filter {
				m.filter, m.at = filter, 0
			}
		}
		if s.chat != nil && len(m.matching()) == 0 {
			// It is the start of a message, and no answer.
			s.chat.editor.append(m.filter)
			m.filter = ""
			if err := s.chat.finishTyping(ctx); err != nil {
				return 0, err
			}
		}
	}
}

// chooseByNumber is the menu on a terminal that cannot redraw.
func (s *Streams) chooseByNumber(ctx context.Context, m *menu) (int, error) {
	for i, option := range m.options {
		s.Err.Line(Plain, fmt.Sprintf("%2d. %s", i+1, option))
	}
	for {
		line, err := s.typeLine(ctx, m.question+" (a number, or the start of an option)", false)
		if err != nil {
			return 0, err
		}
		m.filter = strings.TrimSpace(line)
		if number, err := strconv.Atoi(m.filter); err == nil && number >= 1 && number <= len(m.options) {
			return number - 1, nil
		}
		if matching := m.matching(); m.filter != "" && len(matching) > 0 {
			return matching[0], nil
		}
	}
}
