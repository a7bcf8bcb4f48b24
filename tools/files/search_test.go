package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/testbed"
	"localagent/core/text"
	"localagent/policy"
)

// permitted runs a function under the permit that a search of the project gets.
func permitted(t *testing.T, s *core.Session, use func(core.Permit)) {
	t.Helper()
	other := *s
	other.Registry = core.Registry{core.Define(core.Spec{Name: "look"}, func(context.Context, *core.Session, struct{}) (*core.Plan, error) {
		return core.Simple(policy.Read, ".", func(_ context.Context, p core.Permit) (core.Result, error) {
			use(p)
			return core.Done{}, nil
		}), nil
	})}
	if _, err := other.Do(t.Context(), "look", nil); err != nil {
		t.Fatal(err)
	}
}

// naiveSearch takes one file after another, decodes all of it and tries every line.
func naiveSearch(t *testing.T, s *core.Session, typed string) searchResult {
	expression, want := regexp.MustCompile(typed), searchResult{Matches: []match{}}
	permitted(t, s, func(p core.Permit) {
		withheld, err := s.Project.Walk(t.Context(), p, ".", func(target string, entry fs.DirEntry) error {
			if !entry.Type().IsRegular() {
				return nil
			}
			raw, _, err := s.Project.ReadFile(p, target, maxFile)
			if err != nil {
				want.Withheld++
			}
			for i, line := range slices.Collect(strings.Lines(text.Plain(raw))) {
				line = strings.TrimSuffix(line, "\n")
				if !text.IsBinary(raw) && (strings.Contains(line, typed) || expression.MatchString(line)) {
					want.Matches = append(want.Matches, match{Path: target, Line: i + 1, Text: line})
				}
			}
			want.Truncated = len(want.Matches) > maxMatches
			if want.Truncated {
				want.Matches = want.Matches[:maxMatches]
				return fs.SkipAll
			}
			return nil
		})
		want.Withheld += withheld
		if err != nil {
			t.Fatal(err)
		}
	})
	return want
}

func randomProject(t *testing.T) *core.Session {
	random := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	files := map[string]string{
		".gitignore": "*.log\nb/c/\n", "a/.gitignore": "!*.log\n", ".env": "Needle\n", "empty.txt": "",
		".localagent/policy.toml": "[[rule]]\nkind = \"read\"\ntarget = \"*.private\"\neffect = \"deny\"\n",
	}
	for _, size := range []int{firstRead - 1, firstRead, firstRead + 1, 3 * firstRead} {
		files[fmt.Sprint("size", size)] = strings.Repeat("-------\n", size)[:size-7] + "\nNeedle"
	}
	for i := range 300 {
		content, ending := "", pick("\n", "\r\n")
		for range random.IntN(6) {
			content += pick("plain words", "plain words", "", "a Needle here", "the NEEDLE", "le café est prêt", "value = 12") + ending
		}
		content, _ = encodings[random.IntN(len(encodings))].NewEncoder().String(content)
		folder := pick("", "a/", "a.b/", "b/", "many/", "many/") + pick("", "", "", "c/", "d/e/")
		files[fmt.Sprint(folder, i, pick(".txt", ".txt", ".txt", ".log", ".pem", ".private"))] = content + pick("", "", "", "", "", "\x00\x00\x00\x00")
	}
	s, _ := testbed.Session(t, Operations(), files)
	if err := os.Link(filepath.Join(s.Project.Root, ".env"), filepath.Join(s.Project.Root, "a", "harmless.txt")); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASearchFindsWhatANaiveOneDoesInEveryEncoding(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	s := randomProject(t)
	for typed, cut := range map[string]bool{"Needle": false, "(?i)needle$": false, "café": false, `^the|\d\d$`: false, `^$`: false, `[a-z]`: true} {
		got, err := s.Do(t.Context(), "search_text", searchArgs{Pattern: typed})
		want := naiveSearch(t, s, typed)
		if difference := cmp.Diff(want, got); err != nil || difference != "" {
			t.Errorf("%s: %v %s", typed, err, difference)
		}
		if len(want.Matches) < 10 || want.Withheld == 0 || want.Truncated != cut {
			t.Errorf("%s proves little: %d matches, %d withheld, cut %v.", typed, len(want.Matches), want.Withheld, want.Truncated)
		}
	}
}

func TestAScanDoesNotFollowALinkThatReplacesWhatItListed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s, _ := testbed.Session(t, nil, map[string]string{"a.txt": "", "b.txt": "", "c/inside.txt": ""})
	outside := t.TempDir()
	testbed.WriteFiles(t, outside, map[string]string{"b.txt": "", "c/outside.txt": ""})
	trial := filepath.Join(outside, "trial")
	_ = os.Symlink(outside, trial)
	if _, err := os.Readlink(trial); err != nil {
		t.Skip("This user cannot make links.")
	}
	swap := func(name string) error {
		listed := filepath.Join(s.Project.Root, name)
		return errors.Join(os.RemoveAll(listed), os.Symlink(filepath.Join(outside, name), listed))
	}
	var opened []string
	examine := func(target string, open project.Opener) (err error) {
		if target == "a.txt" {
			err = errors.Join(swap("b.txt"), swap("c"))
		}
		if file, _, refusal := open(); refusal == nil {
			opened = append(opened, target)
			return errors.Join(err, file.Close())
		}
		return err
	}
	permitted(t, s, func(p core.Permit) {
		withheld, err := project.Scan(t.Context(), s.Project, p, ".", func() func(string, project.Opener) error { return examine }, func(err error) bool { return err == nil })
		if err != nil || withheld != 1 || !cmp.Equal(opened, []string{"a.txt"}) {
			t.Errorf("Opened %q and withheld %d: %v", opened, withheld, err)
		}
	})
}

func TestACancelledOrCutScanLeavesNothingOpen(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists a process's open files")
	}
	s := randomProject(t)
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	permitted(t, s, func(p core.Permit) {
		_, _ = s.Project.Stat(p, ".")
		before := descriptors()
		for _, cancels := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			gathered := 0
			_, err := project.Scan(ctx, s.Project, p, ".", func() func(string, project.Opener) int {
				return func(string, project.Opener) int { return 0 }
			}, func(int) bool {
				gathered++
				if gathered == 40 && cancels {
					cancel()
				}
				return gathered < 40 || cancels
			})
			cancel()
			if errors.Is(err, context.Canceled) != cancels || !cancels && gathered != 40 || descriptors() > before {
				t.Errorf("After %d files %d more are open: %v", gathered, descriptors()-before, err)
			}
		}
	})
}
