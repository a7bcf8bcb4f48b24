package project_test

import (
	"context"
	"path/filepath"
	"testing"

	"localagent/core/fault"
	"localagent/core/project"
	"localagent/core/testbed"
	"localagent/policy"
)

// oneBuffer is an editor with a.txt open.
type oneBuffer struct {
	root   string
	buffer project.Buffer
}

func (e oneBuffer) Paths() []string { return []string{filepath.Join(e.root, "a.txt")} }

func (e oneBuffer) Buffer(path string) (project.Buffer, bool) {
	return e.buffer, path == e.Paths()[0]
}

func (oneBuffer) Edit(context.Context, []project.BufferEdit) error { return nil }

func withBuffer(t *testing.T, files map[string]string, buffer project.Buffer) *project.Project {
	s, _ := testbed.Session(t, nil, files)
	s.Project.Attach(oneBuffer{s.Project.Root, buffer})
	return s.Project
}

func TestABufferReadsAsSavingItWould(t *testing.T) {
	for _, c := range []struct{ saved, buffer, want string }{
		{"a\r\nb\n", "a\nb\n", "a\r\nb\n"},
		{"\ufeffa\r\nb\r\n", "a\nx\nb\n", "\ufeffa\r\nx\r\nb\r\n"},
		{"\xff\xfea\x00\n\x00", "b\n", "\xff\xfeb\x00\n\x00"},
		{"caf\xe9\nn = 1\n", "café\nn = 2\n", "caf\xe9\nn = 2\n"},
		{"caf\xe9\nn = 1\n", "café\n😀\n", "café\n😀\n"},
		{"", "a", "a"},
		{"\x00\x01\x02", "garbled", "\x00\x01\x02"},
	} {
		p := withBuffer(t, map[string]string{"a.txt": c.saved}, project.Buffer{Text: c.buffer})
		permit := testbed.Permit(t, policy.Action{Kind: policy.Read, Target: "a.txt"})
		if got, _, err := p.ReadCurrent(permit, "a.txt", 100); err != nil || string(got) != c.want {
			t.Errorf("%q with %q: got %q, %v", c.saved, c.buffer, got, err)
		}
		if got, _, _ := p.ReadFile(permit, "a.txt", 100); string(got) != c.saved {
			t.Errorf("The file reads %q.", got)
		}
		if unsaved := p.Buffers().Unsaved(permit); (unsaved != nil) != (c.want != c.saved) {
			t.Errorf("%q with %q: unsaved are %v", c.saved, c.buffer, unsaved)
		}
	}
}

func TestABufferIsGuardedLikeItsFile(t *testing.T) {
	p := withBuffer(t, nil, project.Buffer{Text: "typed", New: true})
	reading := testbed.Permit(t, policy.Action{Kind: policy.Read, Target: "a.txt"})
	if got, _, err := p.ReadCurrent(testbed.Permit(t), "a.txt", 100); err == nil {
		t.Errorf("Without a permit it reads %q.", got)
	}
	if _, _, err := p.ReadCurrent(reading, "a.txt", 2); !fault.Is(err, fault.TooLarge) {
		t.Errorf("Past the limit: %v", err)
	}
	if p.Buffers().Edit(t.Context(), reading, []project.BufferEdit{{Path: "a.txt"}}) == nil {
		t.Error("A permit to read let it be edited.")
	}
	if _, _, err := withBuffer(t, nil, project.Buffer{Text: "gone"}).ReadCurrent(reading, "a.txt", 100); !fault.Is(err, fault.NotFound) {
		t.Errorf("A deleted file's buffer: %v", err)
	}
}
