package lsp_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"localagent/core"
	"localagent/core/engine"
	"localagent/core/model"
	"localagent/core/project"
	"localagent/core/testbed"
	"localagent/golden/fakeeditor"
	"localagent/golden/modelserver"
	"localagent/lsp"
	"localagent/providers/choose"
	"localagent/tools/authority"
	"localagent/tools/changes"
	"localagent/tools/conversations"
	"localagent/tools/files"
	"localagent/tools/index"
)

type object = fakeeditor.Object

// A desk is an editor, a server in this process, and a terminal in the same project.
type desk struct {
	*fakeeditor.Editor
	t        *testing.T
	terminal *core.Session
	model    *modelserver.Server
	ended    chan error
}

// connect starts a server that has not been initialised.
func connect(t *testing.T, start map[string]string, script string, options fakeeditor.Options) *desk {
	t.Parallel()
	registry := slices.Concat(files.Operations(), index.Operations(nil), changes.Operations(), authority.Operations(), model.Operations(),
		conversations.Operations())
	terminal, _ := testbed.Session(t, registry, start)
	replies, err := modelserver.ParseScript(script)
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{t: t, terminal: terminal, model: modelserver.Start(replies), ended: make(chan error, 1)}
	t.Cleanup(d.model.Close)
	testbed.WriteFiles(t, terminal.Data.Path(""), map[string]string{
		"settings.toml": "provider = 'openai'\nmodel = 'scripted'\nproviders.openai.base_url = '" + d.model.URL + "/v1'\n",
	})
	host := lsp.Host{Data: terminal.Data, Dir: terminal.Project.Root, Engine: &engine.Engine{Open: choose.Chooser{}.Open}, Recover: changes.Recover, Watched: changes.Watched,
		Session: func(dir string) (*core.Session, error) {
			found, err := project.Find(terminal.Data, dir)
			return &core.Session{Data: terminal.Data, Project: found, Registry: registry}, err
		}}
	in, to := io.Pipe()
	from, out := io.Pipe()
	go func() {
		d.ended <- lsp.Serve(t.Context(), in, out, host)
		close(d.ended)
		_ = out.Close()
	}()
	t.Cleanup(func() { <-d.ended })
	options.Folders = append([]string{terminal.Project.Root}, options.Folders...)
	d.Editor = fakeeditor.Connect(t, from, to, options)
	return d
}

func sit(t *testing.T, start map[string]string) *desk {
	d := connect(t, start, "say Done.", fakeeditor.Options{})
	d.Initialise()
	return d
}

func (d *desk) propose(name, old, replacement string) object {
	d.t.Helper()
	return object{"id": d.Execute("propose", object{"uri": d.URI(name), "old": old, "new": replacement})["id"]}
}

func (d *desk) do(operation string, args object) (result object) {
	d.t.Helper()
	d.Request("localagent/do", object{"operation": operation, "args": args}, &result)
	return result
}

func (d *desk) inTerminal(operation string, args object) {
	d.t.Helper()
	if _, err := d.terminal.Do(d.t.Context(), operation, args); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) onDisk(name, want string) {
	d.t.Helper()
	if got, _ := os.ReadFile(d.Path(name)); string(got) != want {
		d.t.Fatalf("The file %s holds %q, want %q.", name, got, want)
	}
	if spares, _ := filepath.Glob(d.Path(".localagent-*")); spares != nil {
		d.t.Fatalf("Left behind: %v", spares)
	}
}

func (d *desk) inBuffer(name, want string) {
	d.t.Helper()
	if got := d.Text(name); got != want {
		d.t.Fatalf("The buffer %s holds %q, want %q.", name, got, want)
	}
}

func (d *desk) stands(change object, want string) {
	d.t.Helper()
	if got := d.do("change.show", change)["status"]; got != want {
		d.t.Fatalf("The change is %s, want %s.", got, want)
	}
}

func (d *desk) asked(want int) {
	d.t.Helper()
	if got := d.Heard("window/showMessageRequest"); len(got) != want {
		d.t.Fatalf("There were %d questions, want %d: %v", len(got), want, got)
	}
}

func refusing(q fakeeditor.Question) string { return q.Actions[len(q.Actions)-1].Title }

// away leaves every question open until the test ends.
func (d *desk) away() {
	d.Person(func(fakeeditor.Question) string { <-d.t.Context().Done(); return "" })
}
