package fakeeditor

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Options say what kind of editor this is.
type Options struct {
	// Folders are the workspace's. Names of files are relative to the first.
	Folders    []string
	Rich, UTF8 bool
}

// Editor is one connection to a server.
type Editor struct {
	Options
	t       testing.TB
	to      io.WriteCloser
	writing sync.Mutex
	lastID  atomic.Int64

	mu      sync.Mutex
	changed chan struct{}
	gone    bool
	heard   []Message
	answers map[string][]Message
	person  func(Question) string
	reason  any
	onEdit  func() Manner

	// typing is held from a change of a buffer until it is reported.
	typing  sync.Mutex
	buffers map[string]*buffer
}

// Question is a window/showMessageRequest.
type Question struct {
	Message string
	Actions []struct{ Title string }
}

// Connect makes an editor that has not yet said anything.
func Connect(t testing.TB, from io.Reader, to io.WriteCloser, options Options) *Editor {
	e := &Editor{Options: options, t: t, to: to, changed: make(chan struct{}), answers: map[string][]Message{}, buffers: map[string]*buffer{}}
	go e.listen(from)
	return e
}

// Initialise starts the session.
func (e *Editor) Initialise() *Editor {
	e.t.Helper()
	var folders []Object
	for _, folder := range e.Folders {
		folders = append(folders, Object{"uri": e.URI(folder), "name": filepath.Base(folder)})
	}
	encodings := []string{"utf-16"}
	if e.UTF8 {
		encodings = []string{"utf-8", "utf-16"}
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	e.Request("initialize", Object{"workspaceFolders": folders, "initializationOptions": Object{"rich": e.Rich}, "capabilities": Object{
		"general":      Object{"positionEncodings": encodings},
		"textDocument": Object{"codeAction": Object{"codeActionLiteralSupport": Object{"codeActionKind": Object{"valueSet": []string{"quickfix", "refactor"}}}}},
		"window":       Object{"workDoneProgress": true, "showDocument": Object{"support": true}},
		"workspace":    Object{"applyEdit": true, "workspaceEdit": Object{"documentChanges": true}, "codeLens": Object{"refreshSupport": true}},
	}}, &result)
	if result.Capabilities.PositionEncoding != encodings[0] {
		e.t.Fatalf("The server counts in %s.", result.Capabilities.PositionEncoding)
	}
	e.Notify("initialized", Object{})
	return e
}

// Vanish closes the server's input without a word.
func (e *Editor) Vanish() { _ = e.to.Close() }

// Person sets who answers questions, with an item's title or "" to dismiss. At
// first the answer is Yes.
func (e *Editor) Person(answer func(Question) string) { e.update(func() { e.person = answer }) }

// Reason sets what goes beside the title of each item that the person picks; nil is nothing.
func (e *Editor) Reason(reason any) { e.update(func() { e.reason = reason }) }

func (e *Editor) serve(request Message) any {
	e.mu.Lock()
	person, reason, onEdit := e.person, e.reason, e.onEdit
	e.mu.Unlock()
	switch request.Method {
	case "window/showMessageRequest":
		var question Question
		_ = json.Unmarshal(request.Params, &question)
		if person == nil {
			return Object{"title": "Yes"}
		} else if title := person(question); title != "" && reason != nil {
			return Object{"title": title, "reason": reason}
		} else if title != "" {
			return Object{"title": title}
		}
	case "workspace/applyEdit":
		manner := Carefully
		if onEdit != nil {
			manner = onEdit()
		}
		return Object{"applied": e.applyEdit(request.Params, manner)}
	case "window/showDocument":
		return Object{"success": true}
	}
	return nil
}

// Path is where a file lies.
func (e *Editor) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.Folders[0], filepath.FromSlash(name))
}

// URI is a file's URI.
func (e *Editor) URI(name string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(e.Path(name)), "/")}).String()
}

// Command is what a code action or a lens runs.
type Command struct {
	Title     string `json:"title,omitempty"`
	Command   string `json:"command"`
	Arguments []any  `json:"arguments"`
}

// Start sends one of the product's commands, and returns the request's id.
func (e *Editor) Start(name string, argument Object) int64 {
	return e.Send("workspace/executeCommand", Command{Command: "localagent." + name, Arguments: []any{argument}})
}

// Execute runs one of the product's commands, which must succeed.
func (e *Editor) Execute(name string, argument Object) (result Object) {
	e.t.Helper()
	e.Request("workspace/executeCommand", Command{Command: "localagent." + name, Arguments: []any{argument}}, &result)
	return result
}

// Fails runs one of the product's commands, which must fail with a code.
func (e *Editor) Fails(code, name string, argument Object) *Error {
	e.t.Helper()
	answer := e.Answer(e.Start(name, argument))
	if answer.Error == nil || answer.Error.Data.Code != code {
		e.t.Fatalf("%s: want %s, got %+v %s", name, code, answer.Error, answer.Result)
	}
	return answer.Error
}

// Actions lists the code actions for a range, given the diagnostics that start in it.
func (e *Editor) Actions(name string, selection Range) (commands []Command) {
	e.t.Helper()
	within := []Diagnostic{}
	for _, d := range e.Diagnostics(name) {
		if d.Range.Start.Line >= selection.Start.Line && d.Range.Start.Line <= selection.End.Line {
			within = append(within, d)
		}
	}
	var actions []struct{ Command Command }
	e.Request("textDocument/codeAction", Object{"textDocument": Object{"uri": e.URI(name)}, "range": selection, "context": Object{"diagnostics": within}}, &actions)
	for _, action := range actions {
		commands = append(commands, action.Command)
	}
	return commands
}

// Action finds the code action whose title starts with some words.
func (e *Editor) Action(name string, selection Range, title string) Command {
	e.t.Helper()
	commands := e.Actions(name, selection)
	for _, command := range commands {
		if strings.HasPrefix(command.Title, title) {
			return command
		}
	}
	e.t.Fatalf("No action is %q: %v", title, commands)
	return Command{}
}

// Choose runs a code action, which must succeed.
func (e *Editor) Choose(command Command) (result Object) {
	e.t.Helper()
	e.Request("workspace/executeCommand", command, &result)
	return result
}

// Diagnostic is a message about a place.
type Diagnostic struct {
	Range    Range  `json:"range"`
	Severity int    `json:"severity"`
	Source   string `json:"source"`
	Message  string `json:"message"`
}

// Diagnostics are a file's present ones.
func (e *Editor) Diagnostics(name string) (present []Diagnostic) {
	for _, raw := range e.Heard("textDocument/publishDiagnostics") {
		var params struct {
			URI         string
			Diagnostics []Diagnostic
		}
		_ = json.Unmarshal([]byte(raw), &params)
		got, _ := url.PathUnescape(params.URI)
		if want, _ := url.PathUnescape(e.URI(name)); got == want {
			present = params.Diagnostics
		}
	}
	return present
}

// AwaitDiagnostic waits until a file has a diagnostic with some words, or has none for "".
func (e *Editor) AwaitDiagnostic(name, words string) (found Diagnostic) {
	e.t.Helper()
	e.Await("a diagnostic with "+words, func() bool {
		present := e.Diagnostics(name)
		for _, found = range present {
			if words != "" && strings.Contains(found.Message, words) {
				return true
			}
		}
		return words == "" && len(present) == 0
	})
	return found
}
