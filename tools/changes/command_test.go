package changes_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"localagent/core"
	"localagent/policy"
	"localagent/tools/changes"
)

// command runs work as a project command would be run, and returns what the
// prompt would have said and what was recorded.
func (b *bed) command(work func(cancel func())) (skipped string, note *core.ChangeNote) {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	s := b.As(core.FromModel)
	var tree *changes.Tree
	s.Registry = core.Registry{core.Define(core.Spec{Name: "run"}, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		return &core.Plan{
			Actions: []policy.Action{{Kind: policy.Command, Target: "format"}},
			Prepare: func(ctx context.Context, p core.Permit) (_ *core.Preview, err error) {
				tree, err = changes.Survey(ctx, s, p)
				return nil, err
			},
			Execute: func(ctx context.Context, p core.Permit) (_ core.Result, err error) {
				note, err = tree.Record(ctx, s, p, "format", func() { work(cancel) })
				return nil, err
			},
		}, nil
	})}
	_, err := s.Do(ctx, "run", nil)
	b.check(err)
	return tree.Skipped(), note
}

func named(note *core.ChangeNote) string {
	var parts []string
	if note != nil {
		for _, f := range note.Files {
			parts = append(parts, f.Status+" "+f.Path)
		}
	}
	return strings.Join(parts, ", ")
}

func TestWhatACancelledCommandDidIsUndone(t *testing.T) {
	start := files{"same": "1", "edited": "1\n", "touched": "1", "d/gone": "\x00\x01\x02\x00\x00", "file": "1", "folder/x": "1", "case": "1"}
	b := newBed(t, start)
	b.Run = core.NewRun()
	_, note := b.command(func(cancel func()) {
		b.write("edited", "2\n")
		b.write("touched", "1")
		for _, name := range []string{"d", "file", "folder"} {
			b.check(os.RemoveAll(b.path(name)))
		}
		for _, name := range []string{"new/deep/x", "file/x", "folder"} {
			b.write(name, "2")
		}
		b.check(os.Rename(b.path("case"), b.path("between")))
		b.check(os.Rename(b.path("between"), b.path("CASE")))
		cancel()
	})
	want := "added CASE, deleted case, deleted d/gone, modified edited, deleted file, added file/x, added folder, deleted folder/x, added new/deep/x"
	if noted := b.Run.Deeds().Changes; named(note) != want || len(noted) != 1 || noted[0].Command != "format" || noted[0].Files[3].Added != 1 {
		t.Fatalf("recorded %s, and noted %+v", named(note), noted)
	}
	after := readTree(t, b.Project.Root)
	b.do("change.undo", nil)
	b.holds(start)
	b.do("change.redo", nil)
	after["d/"] = ""
	b.holds(after)
}

func TestUnseenFilesAreNeverTakenForCreatedOrDeleted(t *testing.T) {
	b := newBed(t, files{".gitignore": "hidden*\n", "hidden.txt": "1", "hidden/x": "1", "shown.txt": "1", ".env": "1", "private/x": "1"})
	b.policy("[[rule]]\nkind = 'read'\ntarget = 'private/**'\neffect = 'deny'\n")
	_, note := b.command(func(func()) {
		b.write(".gitignore", "shown*\n")
		for _, name := range []string{"shown.new", ".env", "private/x", "private/y"} {
			b.write(name, "2")
		}
	})
	if named(note) != "modified .gitignore" {
		t.Errorf("recorded %s", named(note))
	}
}

func TestAWriteThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	b := newBed(t, files{"a": "0"})
	when := time.Now()
	put := func(content string) {
		b.write("a", content)
		b.check(os.Chtimes(b.path("a"), when, when))
	}
	put("1")
	if _, note := b.command(func(func()) {}); note != nil || len(b.list()) > 0 {
		t.Fatalf("recorded %+v of a command that did nothing", note)
	}
	put("2")
	b.command(func(func()) { put("3") })
	b.do("change.undo", nil)
	b.holds(files{"a": "2"})
}

func TestASnapshotOutlivesPruneAndDamageToItsCache(t *testing.T) {
	b := newBed(t, files{"a": "1"})
	for _, pattern := range []string{"index", "*.pack"} {
		b.command(func(func()) {})
		cached, _ := filepath.Glob(b.Data.Path(b.Project.Stored("snapshot/" + pattern)))
		b.check(os.Truncate(cached[0], 5))
		b.command(func(func()) {
			b.write("a", "2")
			b.do("change.prune", args{"all": true})
		})
		b.do("change.undo", nil)
		b.holds(files{"a": "1"})
	}
}

func TestThePromptSaysWhatIsNotCovered(t *testing.T) {
	b := newBed(t, files{"a": "1", "big": ""})
	b.check(os.Truncate(b.path("big"), changes.MaxFile+1))
	skipped, note := b.command(func(func()) {
		b.write("a", "2")
		b.write("big", "small now")
		b.write("grown", "")
		b.check(os.Truncate(b.path("grown"), changes.MaxFile+1))
	})
	if !strings.Contains(skipped, "over 16 MiB: big.") || named(note) != "modified a" {
		t.Errorf("said %q, and recorded %s", skipped, named(note))
	}
	b.noticed("What format did to grown cannot be undone")

	if runtime.GOOS == "windows" {
		t.Skip("files are not sparse here, so the rest would write 1 GiB")
	}
	for i := range 65 {
		b.write(fmt.Sprint(i), "")
		b.check(os.Truncate(b.path(fmt.Sprint(i)), changes.MaxFile))
	}
	if skipped, note = b.command(func(func()) { b.write("a", "3") }); !strings.Contains(skipped, "more than 100000 files or 1 GiB") || note != nil {
		t.Errorf("said %q, and recorded %s", skipped, named(note))
	}
}

func TestACommandsModesAndOddNamesAreUndone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux allows names that are not UTF-8")
	}
	start := files{"caf\xe9\n\x1b": "1", "mode": "1"}
	b := newBed(t, start)
	b.command(func(func()) {
		b.write("caf\xe9\n\x1b", "2")
		b.write("made", "1")
		b.check(os.Chmod(b.path("made"), 0o444))
		b.check(os.Chmod(b.path("mode"), 0o555))
	})
	b.do("change.undo", nil)
	b.holds(start)
	b.hasMode("mode", 0o644)
}

// BenchmarkCommand is all that undo adds to a command, in a tree of 50,000 files
// of about 4 KiB.
func BenchmarkCommand(bench *testing.B) {
	b := newBed(bench, nil)
	for i := range 50_000 {
		b.write(fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20, i), strings.Repeat(fmt.Sprintf("var x%d = compute(%d, \"some text\")\n", i, i*i), 100))
	}
	// Younger files are always read again.
	time.Sleep(4 * time.Second)
	for _, name := range []string{"first", "later"} {
		bench.Run(name, func(bench *testing.B) {
			for bench.Loop() {
				if name == "first" {
					b.do("change.prune", args{"all": true})
				}
				if skipped, note := b.command(func(func()) { b.write("p0/q0/f0.go", time.Now().String()) }); skipped != "" || note == nil {
					bench.Fatal(skipped, note)
				}
			}
		})
	}
}

func BenchmarkApplyAndUndo200Files(bench *testing.B) {
	b := newBed(bench, nil)
	for round := 0; bench.Loop(); round++ {
		bench.StopTimer()
		var calls []core.Call
		for i := range 200 {
			name := fmt.Sprintf("d%d/f%d", i/20, i)
			b.write(name, fmt.Sprintln(round, name)+letters())
			calls = append(calls, edit(name, "m\n", "M\n"))
		}
		bench.StartTimer()
		b.make(calls...)
		b.do("change.undo", nil)
	}
}

func BenchmarkPropose50000LineRewrite(bench *testing.B) {
	var before, after strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&before, "line %d\n", i)
		fmt.Fprintf(&after, "line %d\n", i*7%50_021)
	}
	b := newBed(bench, files{"a": before.String()})
	for bench.Loop() {
		b.do("change.propose", changes.Proposal{Path: "a", Content: new(after.String())})
	}
}
