package command

import (
	"bytes"
	"strings"

	"localagent/core/mask"
)

// keptAtEachEnd bounds the memory that a command's output takes, in bytes.
const keptAtEachEnd = 256 << 10

type escapeState int

const (
	inText escapeState = iota
	afterEscape
	inControlSequence // ESC [ ... letter: colours and cursor movement
	inSystemCommand   // ESC ] ... BEL: titles and links
)

// capture cleans a command's output of what only a terminal understands, passes
// it on, and keeps its head, its tail and the failures between them.
type capture struct {
	emit       func(string)
	secrets    *mask.Masker
	stream     *mask.Stream
	head, tail []byte
	// headEnd is how much of the head is kept, once there is a middle.
	headEnd int
	middle  middle
	total   int64

	state       escapeState
	afterReturn bool
	midLine     bool
}

// add masks before anything is cut, since half a secret is no longer recognised.
func (c *capture) add(text string) {
	if c.stream == nil {
		c.stream = c.secrets.Stream()
	}
	c.secrets.Refresh(mask.Known) // the command may have written a credential file itself
	c.keep(c.stream.Write(string(c.clean(text))))
}

func (c *capture) keep(clean string) {
	if len(clean) == 0 {
		return
	}
	c.emit(clean)
	c.total += int64(len(clean))
	room := min(len(clean), keptAtEachEnd-len(c.head))
	c.head, c.tail = append(c.head, clean[:room]...), append(c.tail, clean[room:]...)
	if len(c.tail) > 2*keptAtEachEnd {
		c.trim()
	}
}

// trim leaves only the end of the tail. It cuts between lines where it can.
func (c *capture) trim() {
	if c.headEnd == 0 {
		// The head's last lines may start a failure, or be cut short.
		c.headEnd = len(c.head)
		if end := bytes.LastIndexByte(c.head[:len(c.head)-longestLine*linesAfter], '\n'); end > len(c.head)/2 {
			c.headEnd = end + 1
		}
		c.middle.scan(c.head[c.headEnd:])
	}
	cut := len(c.tail) - keptAtEachEnd
	if start := bytes.IndexByte(c.tail[cut:], '\n'); start < keptAtEachEnd/2 {
		cut += start + 1
	}
	c.middle.scan(c.tail[:cut])
	c.tail = append(c.tail[:0], c.tail[cut:]...)
}

// flush passes on the last word, which masking held back.
func (c *capture) flush() {
	if c.stream != nil {
		c.keep(c.stream.Flush())
	}
}

// endLine keeps what is printed next off the command's last line.
func (c *capture) endLine() {
	c.flush()
	if c.midLine {
		c.emit("\n")
	}
}

// clean gives each redrawing of a progress bar a line of its own.
func (c *capture) clean(text string) []byte {
	clean := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		if c.inSequence(b) {
			continue
		}
		if b == '\r' {
			c.afterReturn = true
			continue
		}
		if c.afterReturn && c.midLine && b != '\n' {
			clean = append(clean, '\n')
		}
		clean, c.afterReturn, c.midLine = append(clean, b), false, b != '\n'
	}
	return clean
}

// inSequence ends any sequence with its line, so that none can hide the output.
func (c *capture) inSequence(b byte) bool {
	switch {
	case b == 0x1b:
		c.state = afterEscape
	case c.state == inText || b == '\n' || b >= 0x80 && c.state != inSystemCommand:
		c.state = inText
		return false
	case c.state == afterEscape && b == '[':
		c.state = inControlSequence
	case c.state == afterEscape && b == ']':
		c.state = inSystemCommand
	case c.state == afterEscape && b >= '0', c.state == inControlSequence && b >= '@', b == '\a':
		c.state = inText
	}
	return true
}

// text never cuts inside a character.
func (c *capture) text() (kept string, truncated bool) {
	c.flush()
	if c.total <= 2*keptAtEachEnd {
		return string(c.head) + string(c.tail), false
	}
	if len(c.tail) > keptAtEachEnd {
		c.trim()
	}
	head := strings.TrimSuffix(string(c.head[:c.headEnd]), "\n")
	return strings.ToValidUTF8(head+"\n"+c.middle.String()+string(c.tail), ""), true
}
