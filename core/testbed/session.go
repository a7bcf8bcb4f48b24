package testbed

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// Person is a Confirmer who gives every question the same reply.
type Person struct {
	// Reply answers a question. When it is nil the answer is "once".
	Reply func(core.Request) core.Answer

	mu    sync.Mutex
	asked []core.Request
}

// Confirm notes the question and answers it.
func (p *Person) Confirm(_ context.Context, request core.Request) (core.Answer, error) {
	p.mu.Lock()
	p.asked = append(p.asked, request)
	p.mu.Unlock()
	if p.Reply == nil {
		return core.Answer{Choice: core.Once}, nil
	}
	return p.Reply(request), nil
}

// Asked lists the questions so far.
func (p *Person) Asked() []core.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asked
}

// Session is a person's session, with a fresh data folder and an approved
// project that holds the given files.
func Session(t testing.TB, operations []core.Operation, files map[string]string) (*core.Session, *Person) {
	t.Helper()
	data, err := store.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.At(data, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	if err := p.Approval().Record(Permit(t, policy.Action{Kind: policy.ProjectApprove, Target: p.Root}), time.Now()); err != nil {
		t.Fatal(err)
	}
	WriteFiles(t, p.Root, files)
	person := &Person{}
	return &core.Session{Data: data, Project: p, Registry: operations, Origin: core.FromCLI, Confirmer: person}, person
}

// WriteFiles writes files below a folder, by names with forward slashes.
func WriteFiles(t testing.TB, folder string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
