package agentcmd

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"localagent/commands/internal/terminal"
	"localagent/core"
	"localagent/core/engine"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
	"localagent/tools/conversations"
	"localagent/tools/files"
)

// messages returns the function that reads the next message, and the one that gives the terminal back.
func (ch *chat) messages() (read func() (string, error), done func(), err error) {
	if !ch.Streams.CanEdit() {
		return (&plainInput{chat: ch, lines: bufio.NewReaderSize(ch.Streams.In, terminal.MaxLine+2)}).read, func() {}, nil
	}
	// Completion also runs during a turn, so it has a session of its own.
	aside := ch.aside()
	ch.editor, err = ch.Streams.OpenChatEditor(func(word string, isFirst bool) []string { return ch.complete(aside, word, isFirst) })
	if err != nil {
		return nil, nil, err
	}
	ch.queue.show = ch.editor.ShowWaiting
	typed, err := conversations.TypedLines(ch.lifetime, aside)
	if err != nil {
		ch.Session.Notice("What you type will not be kept for the arrow keys. %v", err)
	}
	for _, line := range typed {
		ch.editor.Remember(line)
	}
	ch.keepsTyped = err == nil
	return ch.readEdited, ch.editor.Close, nil
}

// readEdited takes what was typed during the last turn before it asks for more.
func (ch *chat) readEdited() (message string, err error) {
	if ch.putBack != nil {
		ch.editor.PutBack(strings.Join(ch.putBack, "\n"))
		ch.putBack = nil
	}
	ch.updateMeter()
	if waiting := ch.queue.take(1); len(waiting) > 0 {
		message = waiting[0]
	} else {
		message, err = ch.editor.Read(ch.lifetime)
	}
	if message != "" {
		ch.sent(message)
	}
	// A second interrupt for the last turn is not meant for this one.
	select {
	case <-ch.Interrupts:
	default:
	}
	return message, err
}

// sent shows a message where it is taken up, and keeps it for the arrow keys.
func (ch *chat) sent(message string) {
	ch.Streams.Err.Echo(message)
	if _, _, slashed := engine.ParseSlash(message); ch.keepsTyped && !slashed {
		// Whatever refuses this, such as the stop, refuses the turn too and says so.
		_ = conversations.KeepTyped(ch.lifetime, ch.aside(), ch.spec.History.ID, message)
	}
}

// aside is the session for what the prompt itself needs: it is part of no run,
// and neither asks nor prints.
func (ch *chat) aside() *core.Session {
	s := *ch.Session
	s.Run, s.ProposeOnly, s.Confirmer, s.Observe = nil, false, core.Unattended{}, nil
	return &s
}

// complete offers slash commands, and after an @ the files that may be read.
func (ch *chat) complete(s *core.Session, word string, isFirst bool) (options []string) {
	if isFirst && strings.HasPrefix(word, "/") {
		return slices.DeleteFunc(slashNames(), func(name string) bool { return !strings.HasPrefix(name, word) })
	}
	begun, marked := strings.CutPrefix(strings.ReplaceAll(word, `\`, "/"), "@")
	if !marked {
		return nil
	}
	begun = strings.TrimPrefix(begun, "./")
	// As with attaching, the person's folder comes before the root.
	if here := s.Project.Action(policy.Read, ch.Dir).Target; here != "." {
		options = ch.pathsStarting(s, here+"/", begun)
	}
	if options == nil {
		options = ch.pathsStarting(s, "", begun)
	}
	return options
}

// pathsStarting lists the files and folders that begun could lead to from base, which is empty or ends in a slash.
func (ch *chat) pathsStarting(s *core.Session, base, begun string) (options []string) {
	folder, _ := path.Split(base + begun)
	listing, err := core.Do[*files.Listing](ch.lifetime, s, "list_files", map[string]any{"path": folder})
	if err != nil {
		return nil
	}
	for _, file := range listing.Files {
		if len(file) > len(folder) && strings.HasPrefix(strings.ToLower(file), strings.ToLower(base+begun)) {
			options = append(options, "@"+file[len(base):len(folder)]+strings.SplitAfter(file[len(folder):], "/")[0])
		}
	}
	return slices.Compact(options)
}

// plainInput reads one message a line, from a pipe or a terminal with no controls.
type plainInput struct {
	*chat
	lines *bufio.Reader
	begun bool
}

func (p *plainInput) read() (message string, err error) {
	if p.Streams.Interactive() {
		p.Streams.Err.Prompt()
	}
	type reading struct {
		line string
		err  error
	}
	done := make(chan reading, 1)
	go func() {
		line, err := p.line()
		done <- reading{line, err}
	}()
	for {
		select {
		case got := <-done:
			return got.line, got.err
		case <-p.lifetime.Done():
			return "", context.Cause(p.lifetime)
		case <-p.Interrupts:
			if !p.Streams.Interactive() {
				return "", fault.From(context.Canceled)
			}
			// The terminal has dropped the line by itself.
			p.Streams.Err.Print(terminal.Plain, "\n")
			p.Streams.Err.Prompt()
		}
	}
}

func (p *plainInput) line() (string, error) {
	if !p.begun && !p.Streams.InIsTerminal() {
		// UTF-16, as Windows PowerShell saves a file, cannot be cut at line feeds.
		if mark, _ := p.lines.Peek(2); bytes.Equal(mark, []byte{0xff, 0xfe}) || bytes.Equal(mark, []byte{0xfe, 0xff}) {
			raw, err := store.ReadAtMost(p.lines, "Standard input", 16*terminal.MaxLine)
			if err != nil {
				return "", err
			}
			p.lines.Reset(strings.NewReader(text.Plain(raw)))
		}
	}
	p.begun = true
	line, err := p.lines.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return "", store.TooLarge("A line of standard input", terminal.MaxLine)
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	return text.Plain(line), err
}
