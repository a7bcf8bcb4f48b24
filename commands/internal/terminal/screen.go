package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"localagent/core/text"
)

// screen keeps a footer under the output while that scrolls. Every write takes the footer away,
// goes on where the output had stopped, and draws the footer again. Any goroutine may use it.
type screen struct {
	out *Writer

	mu     sync.Mutex
	footer footer
	// activity is the spinner, at the start of the footer's status.
	activity string
	// drawn is how many rows the footer has on the screen. The cursor is in the last.
	drawn int
	// column is where the output has stopped. wrapped is set when that was the right margin, and the line was ended for the footer.
	column  int
	wrapped bool
}

// footer is what a person is working on: a menu, or the line that they type.
type footer struct {
	rows []row
	// status is one dim row under those.
	status string
	// input is drawn last, as it is, and leaves the cursor where it belongs.
	input string
}

// row is text that is escaped and wrapped when it is drawn.
type row struct {
	style Style
	text  string
}

func (s *screen) write(w *Writer, output string) {
	s.update(w, func() string {
		if s.wrapped && output != "" {
			output, s.wrapped = strings.TrimPrefix(output, "\n"), false
		}
		s.column = columnAfter(s.column, output, w.Width)
		return output
	})
}

func (s *screen) setFooter(f footer) {
	s.update(s.out, func() string { s.footer = f; return "" })
}

func (s *screen) setActivity(activity string) {
	s.update(s.out, func() string { s.activity = activity; return "" })
}

func (s *screen) clear() {
	s.update(s.out, func() string { s.column = 0; return "\x1b[H\x1b[2J" })
}

// update makes one write of all three steps, so that the footer does not flicker.
func (s *screen) update(w *Writer, change func() (output string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	erased := s.erase()
	output := change()
	_, _ = io.WriteString(w.File, erased+output+s.draw()) // a terminal that is gone ends the program
}

func (s *screen) erase() (controls string) {
	if s.drawn == 0 {
		return ""
	}
	// The rest is erased from the second column. From the screen's corner, tmux would copy it to the scrollback.
	controls = "\r" + strings.Repeat("\x1b[A", s.drawn-1) + "\x1b[K\x1b[C\x1b[J\r"
	if s.column > 0 {
		controls += fmt.Sprintf("\x1b[A\x1b[%dG", s.column+1)
	}
	s.drawn = 0
	return controls
}

func (s *screen) draw() string {
	status := strings.TrimSpace(s.activity + "   " + s.footer.status)
	if status == "" && s.footer.input == "" && len(s.footer.rows) == 0 {
		return ""
	}
	width, height := s.size()
	var rows []string
	for _, r := range s.footer.rows {
		for part := range strings.SplitSeq(runewidth.Wrap(strings.ReplaceAll(text.EscapeLine(r.text), "\t", " "), width-1), "\n") {
			rows = append(rows, s.out.paint(r.style, part))
		}
	}
	if status != "" {
		rows = append(rows, s.out.paint(Dim, runewidth.Truncate(status, width-1, "")))
	}
	if s.footer.input != "" {
		rows = append(rows, s.footer.input)
	}
	// A row that scrolled off the top could not be erased.
	rows = rows[max(len(rows)-(height-1), 0):]
	s.drawn = len(rows)
	begin := ""
	if s.column > 0 {
		begin = "\r\n"
	}
	if s.column >= width {
		s.column, s.wrapped = 0, true
	}
	// With the terminal's own wrapping off, the count of rows holds however wide it takes a character to be.
	return begin + "\x1b[?7l" + strings.Join(rows, "\r\n") + "\x1b[?7h"
}

// fits reports whether some text has room in the row where the output has stopped, or else would have none in a new row.
func (s *screen) fits(word string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	width, cells := s.out.Width(), runewidth.StringWidth(word)
	return s.column+cells < width || cells >= width/2
}

func (s *screen) size() (width, height int) {
	_, height, err := term.GetSize(int(s.out.File.Fd()))
	if err != nil || height < 2 {
		height = 24
	}
	return max(s.out.Width(), 4), height
}

// columnAfter is where the cursor stands after some output, whose only escape sequences are our own.
func columnAfter(column int, output string, terminalWidth func() int) int {
	if last := strings.LastIndexAny(output, "\r\n"); last >= 0 {
		column, output = 0, output[last+1:]
	}
	if output == "" {
		return column
	}
	for width := terminalWidth(); output != ""; {
		r, size := utf8.DecodeRuneInString(output)
		cells := runewidth.RuneWidth(r)
		switch r {
		case '\x1b':
			size, cells = max(keyLength(output), 1), 0
		case '\t':
			cells = max(min(8-column%8, width-1-column), 0)
		case '\ufe0f':
			cells = 1 // most terminals widen the emoji before it
		}
		if cells > 0 && column+cells > width {
			column = 0
		}
		column, output = column+cells, output[size:]
	}
	return column
}
