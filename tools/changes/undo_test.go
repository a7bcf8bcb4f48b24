package changes_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/runstate"
)

func TestUndoReturnsTheOriginalBytesOfRandomFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		encoding.Encoding
		words string
	}{
		{unicode.UTF8, "naïve 日本 😀"}, {unicode.UTF8BOM, "naïve 日本 😀"},
		// U+4E0A holds the byte of a line feed.
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "上 é 😀"}, {unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "上 é 😀"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "上 é"}, {utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "上 é 😀"},
		{charmap.Windows1252, "café €5 “über”"}, {charmap.Windows1251, "привет мир"}, {japanese.ShiftJIS, "表示 ソース こんにちは"},
		{simplifiedchinese.GBK, "你好 世界"}, {traditionalchinese.Big5, "許功蓋 世界"}, {korean.EUCKR, "안녕 세계"},
	} {
		for _, endings := range [][]string{{"\n"}, {"\r\n"}, {"\n", "\r\n"}} {
			words := append(strings.Fields(c.words), "\t", "$&", `\1`, "  ")
			// A file is a function of its markers, so the bytes after any edit are known.
			start, edited, kept, both := files{}, files{}, files{}, files{}
			var calls []core.Call
			for n := range 4 {
				var body strings.Builder
				count := 8 + random.IntN(30)
				for line := range count {
					fmt.Fprintf(&body, "%s%s <%d> %s", words[random.IntN(len(words))], c.words, line, words[random.IntN(len(words))])
					if line < count-1 || random.IntN(2) == 0 {
						body.WriteString(endings[random.IntN(len(endings))])
					}
				}
				ours := random.IntN(count)
				mine, theirs := fmt.Sprintf("<%d>", ours), fmt.Sprintf("<%d>", (ours+2+random.IntN(count-3))%count)
				encoded := func(replaced ...string) string {
					raw, err := c.NewEncoder().String(strings.NewReplacer(replaced...).Replace(body.String()))
					if err != nil {
						t.Fatal(err)
					}
					return raw
				}
				name := fmt.Sprint(n)
				start[name], edited[name] = encoded(), encoded(mine, "$$ new")
				kept[name], both[name] = encoded(theirs, "by hand"), encoded(mine, "$$ new", theirs, "by hand")
				calls = append(calls, edit(name, mine, "$$ new"))
			}
			t.Run(fmt.Sprintf("%v %q", c.Encoding, endings), func(t *testing.T) {
				t.Parallel()
				b := newBed(t, start)
				b.make(calls...)
				b.holds(edited)
				b.do("change.undo", nil)
				b.holds(start)
				b.do("change.redo", nil)
				for name, content := range both {
					b.write(name, content)
				}
				b.do("change.undo", nil)
				b.holds(kept)
			})
		}
	}
}

func TestUndoMergesWithLaterEdits(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, c := range map[string]struct {
		calls       []core.Call
		later, want files
	}{
		"elsewhere in the file": {[]core.Call{edit("f", "b\n", "B\nB\n")}, files{"f": letters("b", "B\nB", "y\n", "\xff\r\n")}, files{"f": letters("y\n", "\xff\r\n")}},
		"to its line endings":   {[]core.Call{edit("f", "b\n", "")}, files{"f": crlf(letters("b\n", ""))}, files{"f": crlf(letters())}},
		"after a move":          {[]core.Call{move("f", "d/g")}, files{"d/g": letters("y", "Y")}, files{"f": letters("y", "Y")}},
		"that did the undo":     {[]core.Call{edit("f", "b", "B")}, files{"f": letters()}, files{"f": letters()}},
		"in a folder it made":   {[]core.Call{write("d/e/g", "1")}, files{"d/mine": "1"}, files{"f": letters(), "d/mine": "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, files{"f": letters()})
			b.make(c.calls...)
			for name, content := range c.later {
				b.write(name, content)
			}
			if undone := b.do("change.undo", nil); undone.Status != "undone" {
				t.Errorf("the status is %s", undone.Status)
			}
			b.holds(c.want)
		})
	}
}

func TestUndoRefusesToLoseLaterWork(t *testing.T) {
	for words, later := range map[string]func(*bed){
		"<<<<<<< now, line 2\nmine\n": func(b *bed) { b.write("f", letters("b", "mine")) },
		"new changed":                 func(b *bed) { b.write("new", "1\nmine\n") },
		"old was created":             func(b *bed) { b.write("old", "mine\n") },
		"f was deleted":               func(b *bed) { b.check(os.Remove(b.path("f"))) },
		"f changed":                   func(b *bed) { b.write("f", "\x00\x01\x02\x00\x00") },
		"new became a folder":         func(b *bed) { b.check(os.Remove(b.path("new"))); b.write("new/x", "") },
		"old became a link":           func(b *bed) { b.link("f", "old") },
	} {
		t.Run(words, func(t *testing.T) {
			b := newBed(t, files{"f": letters(), "old": "1\n"})
			b.make(edit("f", "b", "B"), write("new", "1\n"), remove("old"))
			later(b)
			want := readTree(t, b.Project.Root)
			b.refuse("change.undo", nil, fault.Conflict, words)
			b.holds(want)
			if len(b.person.Asked()) != 1 {
				t.Error("the person was asked about an undo that could not work")
			}
		})
	}
}

func TestUndoWritesOnlyWhatItShowed(t *testing.T) {
	b := newBed(t, files{"f": letters()})
	b.make(edit("f", "b", "B"))
	b.person.Reply = func(core.Request) core.Answer {
		b.write("f", letters("b", "B", "y", "Y"))
		return core.Answer{Choice: core.Once}
	}
	b.refuse("change.undo", nil, fault.Stale)
	b.holds(files{"f": letters("b", "B", "y", "Y")})
}

func TestUndoBringsBackADeletedFileWithItsMode(t *testing.T) {
	b := newBed(t, files{"d/run.sh": "1"})
	b.check(os.Chmod(b.path("d/run.sh"), 0o751))
	b.make(remove("d/run.sh"))
	b.check(os.Remove(b.path("d")))
	b.do("change.undo", nil)
	b.holds(files{"d/run.sh": "1"})
	b.hasMode("d/run.sh", 0o751)
}

func TestARunIsUndoneWholeOrNotAtAll(t *testing.T) {
	start := files{"a": "1\n", "b": "1\n"}
	b := newBed(t, start)
	// The order of changes must not hang on the clock.
	now := time.Now()
	b.Clock = func() time.Time { now = now.Add(-time.Second); return now }
	b.Run = runstate.New()
	run := args{"run": strings.ToUpper(b.Run.ID[:5])}
	b.make(edit("b", "1", "2"), write("tmp/x", "1"))
	b.make(edit("a", "1", "2"))
	b.make(edit("a", "2", "3"), move("a", "d/c"), remove("tmp/x"))
	b.propose("b", "2", "never")
	b.Run = nil
	b.make(write("other", "1"))

	b.write("b", "mine\n")
	b.refuse("change.undo", run, fault.Conflict, "b changed")
	b.holds(files{"d/c": "3\n", "b": "mine\n", "other": "1", "tmp/": ""})

	b.write("b", "2\n")
	if undone := b.do("change.undo", run); len(undone.Changes) != 3 {
		t.Errorf("undid %v", undone.Changes)
	}
	b.holds(files{"a": "1\n", "b": "1\n", "other": "1"})
	b.do("change.redo", run)
	b.holds(files{"d/c": "3\n", "b": "2\n", "other": "1"})
	for range 4 {
		b.do("change.undo", nil)
	}
	b.holds(start)
	b.refuse("change.undo", args{"run": "rx"}, fault.NotFound)
}

func TestUndoFindsTheLastChangeWithoutReadingOldOnes(t *testing.T) {
	b := newBed(t, nil)
	record := func(id string) string {
		found, _ := filepath.Glob(filepath.Join(b.Data.Path(b.Project.Stored("changes")), "*", id+".json"))
		return found[0]
	}
	old := record(b.make(write("old", "1")).ID)
	first, last := b.make(write("a", "1")).ID, b.make(write("b", "1")).ID
	yesterday := time.Now().Add(-24 * time.Hour)
	b.check(os.WriteFile(old, []byte("damaged"), 0o600))
	b.check(os.Chtimes(old, yesterday, yesterday))
	if undone := b.do("change.undo", nil).ID; undone != last || len(b.notices) > 0 {
		t.Fatalf("undid %s, want %s; notices: %q", undone, last, b.notices)
	}

	// Restored from a backup, the older change has the newer file.
	b.do("change.redo", nil)
	b.check(os.Chtimes(record(first), yesterday, yesterday))
	b.check(os.Chtimes(record(last), yesterday, yesterday.Add(-time.Hour)))
	if undone := b.do("change.undo", nil).ID; undone != last {
		t.Errorf("undid %s, want %s", undone, last)
	}
}
