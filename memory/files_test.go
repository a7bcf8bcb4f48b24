package memory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
)

type args = map[string]any

const personalFile = "memory/personal.toml"

// user has a session, and fails the test on any error.
type user struct {
	*testing.T
	*core.Session
}

func newUser(t *testing.T, personal string) user {
	s, _ := testbed.Session(t, Operations(nil), nil)
	u := user{t, s}
	u.put(personalFile, personal)
	return u
}

func (u user) put(name, content string) {
	testbed.WriteFiles(u, u.Data.Path(""), map[string]string{name: content})
}

func (u user) file(name string) string {
	raw, err := u.Data.Read(name)
	u.check(err)
	return string(raw)
}

func (u user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) do(operation string, given any) core.Result {
	u.Helper()
	result, err := u.Do(u.Context(), "memory."+operation, given)
	u.check(err)
	return result
}

func (u user) add(text, scope string) string {
	u.Helper()
	return u.do("add", args{"text": text, "scope": scope}).(added).ID
}

func (u user) search(query string) (texts []string) {
	u.Helper()
	for _, note := range u.do("search", args{"query": query, "limit": 10_000}).(Listing).Notes {
		texts = append(texts, note.Text)
	}
	return texts
}

func (u user) same(want, got any) {
	u.Helper()
	if !cmp.Equal(want, got) {
		u.Error(cmp.Diff(want, got))
	}
}

func inUTF16(text string) string {
	raw := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = append(raw, byte(unit), byte(unit>>8))
	}
	return string(raw)
}

func TestChangesKeepCommentsAndTheWayAFileWasSaved(t *testing.T) {
	const before = "# Mine.\n[[note]]\nid = 'a'\ntext = 'Café opens early.' # why\n\n# About b.\n[[ Note ]]\nID = 'B'\nText = 'Goes away.'\n\n# The end.\n"
	const after = "# Mine.\n[[note]]\nid = 'a'\ntext = \"Café opens late.\" # why\npinned = true\n\n# About b.\n# The end.\n"
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"plain": strings.Clone, "crlf": crlf,
		"bom":    func(s string) string { return "\ufeff" + s },
		"utf-16": func(s string) string { return inUTF16(crlf(s)) },
		"1252":   func(s string) string { return strings.ReplaceAll(s, "é", "\xe9") },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, save(before))
			u.same([]string{"Café opens early."}, u.search("cafe"))
			u.do("edit", args{"id": "a", "text": "Café opens late."})
			u.do("pin", args{"id": "a"})
			u.do("forget", args{"id": "b"})
			u.same(save(after), u.file(personalFile))
			u.add("数据库 café", "personal")
			u.same([]string{"数据库 café"}, u.search("数据"))
			u.same([]string{"Café opens late."}, u.search("late"))
		})
	}
}

func TestAHandEditIsSeenThoughSizeAndTimeStay(t *testing.T) {
	u := newUser(t, "[[note]]\ntext = 'apple'")
	u.same([]string{"apple"}, u.search("apple"))
	info, err := os.Stat(u.Data.Path(personalFile))
	u.check(err)
	u.put(personalFile, "[[note]]\ntext = 'melon'")
	u.check(os.Chtimes(u.Data.Path(personalFile), info.ModTime(), info.ModTime()))
	u.same([]string{"melon"}, u.search("melon apple"))
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	u := newUser(t, "[[note]]\ntext = 'apple'\n")
	u.search("apple")
	good := u.file("memory/personal.index")
	for at := 0; at < len(good); at += 7 {
		for _, damaged := range []string{good[:at], good[:at] + string([]byte{^good[at]}) + good[at+1:]} {
			u.put("memory/personal.index", damaged)
			u.same([]string{"apple"}, u.search("apple"))
			u.same(good, u.file("memory/personal.index"))
		}
	}
}

func numbered(count int) (file string) {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, "[[note]]\nid = 'n%d'\ntext = 'common %d'\n", i, i)
	}
	return out.String()
}

func TestAMistakeNamesItsLineAndTheFileIsLeftAlone(t *testing.T) {
	for mistake, want := range map[string]string{
		"[[note]]\ntxet = 'x'":                                 `:3002: Unknown key "txet"`,
		"[[notes]]\ntext = 'x'":                                `:3001: Unknown key "notes"`,
		"[[note]]\ntext = 'x'\nimportance = 9":                 ":3003: An importance of 9",
		"[[note]]\ntext = 'x'\nconfidence = nan":               ":3003: A confidence",
		"[[note]]\ntext = 'x'\nexpires = '1/2/2031'":           ":3003: \"1/2/2031\" is not a date",
		"[[note]]\ncategory = 'x'":                             ":3001: The note has no text",
		"[[note]]\ntext = \"unclosed\n":                        ":3002:",
		"[note]\ntext = 'x'":                                   ":3001:",
		"[[note]]\ntext = '" + strings.Repeat("é", 2001) + "'": ":3002: The note has 2001 characters",
	} {
		content := numbered(1000) + mistake
		u := newUser(t, content)
		_, err := u.Do(t.Context(), "memory.add", args{"text": "more", "scope": "personal"})
		if !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
		u.same(content, u.file(personalFile))
	}
}

func TestAHeaderInsideAStringStartsNoNote(t *testing.T) {
	var file strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&file, "[[note]]\ntext = '''quoting %d\n[[note]]\ntext = \"inner\"'''\n", i)
	}
	u := newUser(t, file.String())
	u.same(1000, len(u.search("quoting")))
	u.add("one more quoting", "personal")
	u.same(1001, len(u.search("quoting")))
}

func TestRandomChangesLeaveTheIndexThatAFreshStartWould(t *testing.T) {
	u := newUser(t, numbered(1500))
	random := rand.New(rand.NewPCG(1, 1))
	want := map[string]string{}
	for i := range 1500 {
		want[fmt.Sprint("n", i)] = fmt.Sprint("common ", i)
	}
	for step, victim := range random.Perm(1500)[:30] {
		switch id, text := fmt.Sprint("n", victim), fmt.Sprintf("common \"new\"\n[[note]] # \\ %d", step); step % 3 {
		case 0:
			want[u.add(text, "personal")] = text
		case 1:
			u.do("edit", args{"id": id, "text": text})
			want[id] = text
		case 2:
			u.do("forget", args{"id": id})
			delete(want, id)
		}
	}
	kept := u.file("memory/personal.index")
	u.check(u.Data.Remove("memory/personal.index"))
	got := map[string]string{}
	for _, note := range u.do("list", args{"limit": 10_000}).(Listing).Notes {
		got[note.ID] = note.Text
	}
	u.same(want, got)
	u.same(true, kept == u.file("memory/personal.index"))
}

func TestImportMergesAndFollowsSupersededNotes(t *testing.T) {
	u := newUser(t, "[[note]]\nid = 'a'\ntext = 'port taken'\n")
	const content = "[[note]]\nid = 'a'\ntext = 'port 80'\n[[note]]\ntext = 'port 90'\nsupersedes = 'a'\n" +
		"[[note]]\ntext = 'Port 90.'\n[[note]]\ntext = 'PORT taken'\n[[note]]\ntext = 'port old'\nexpires = 2001-01-01\n"
	for _, added := range []int{3, 0} {
		u.same(imported{Scope: "personal", Added: added, Merged: 5 - added, Applied: true}, u.do("import", args{"content": content, "scope": "personal"}))
		u.same([]string{"port 90", "port taken"}, slices.Sorted(slices.Values(u.search("port"))))
	}
}
