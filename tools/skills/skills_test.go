package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/testbed"
	"localagent/policy"
)

const clean = "---\nname: demo\ndescription: Use when: café\n---\nStep one.\nStep two.\n"

// inBothPlaces runs a test with the same skills in the data folder, and in the project.
func inBothPlaces(t *testing.T, files map[string]string, test func(t *testing.T, s *core.Session, top string)) {
	for _, top := range []folder{{place: personalFolder}, {place: projectFolder, inProject: true}} {
		t.Run(top.source(), func(t *testing.T) {
			s, _ := testbed.Session(t, Operations(), nil)
			testbed.WriteFiles(t, top.path(s), files)
			test(t, s.As(core.FromModel), top.path(s))
		})
	}
}

func TestASkillReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	files := map[string]string{
		"plain/SKILL.md": clean, "bom/skill.md": "\ufeff" + clean, "Wide/Skill.MD": wide, "notepad/SKILL.md.txt": "\n" + clean,
		"cr/SKILL.md":     strings.ReplaceAll(clean, "\n", "\r"),
		"legacy/SKILL.md": strings.Replace(clean, "é", "\xe9", 1),
		"folded/SKILL.md": strings.Replace(clean, "description: Use when: café\n---", "Description: >\n  Use when:\n  café\nmetadata: {a: 1}\n--- ", 1),
	}
	inBothPlaces(t, files, func(t *testing.T, s *core.Session, _ string) {
		for path := range files {
			result, err := s.Do(t.Context(), "skill.show", showArgs{Name: filepath.Dir(path)})
			if d, _ := result.(document); err != nil || d.Description != "Use when: café" || d.Content != "Step one.\nStep two." || len(d.Files) > 0 {
				t.Errorf("%s: %+v, %v", path, result, err)
			}
		}
	})
}

func TestNothingIsReadOutsideASkillThroughALinkOrFromACredentialFile(t *testing.T) {
	files := map[string]string{"demo/SKILL.md": clean, "demo/ref/a.md": "a", "demo/id_rsa": "x", "demo/.ssh/config": "x", "other/b.md": "x"}
	inBothPlaces(t, files, func(t *testing.T, s *core.Session, top string) {
		refused := []string{"../other/b.md", `..\other\b.md`, filepath.Join(top, "other", "b.md"), "id_rsa", "ID_RSA", ".ssh/config", "ref/a.md:stream"}
		for link, target := range map[string]string{"out.md": "../other/b.md", "key.md": "id_rsa", "in.md": "ref/a.md", "folder": "ref"} {
			// Wine reports success, and makes no link.
			_ = os.Symlink(filepath.FromSlash(target), filepath.Join(top, "demo", link))
			if _, err := os.Lstat(filepath.Join(top, "demo", link)); err == nil {
				refused = append(refused, strings.Replace(link, "folder", "folder/a.md", 1))
			}
		}
		for _, file := range refused {
			if result, err := s.Do(t.Context(), loadOperation, loadArgs{Name: "demo", File: file}); !fault.Is(err, fault.Denied) {
				t.Errorf("%s: %v, %v", file, result, err)
			}
		}
		if _, err := s.Do(t.Context(), loadOperation, loadArgs{Name: "other", File: "b.md"}); !fault.Is(err, fault.NotFound) {
			t.Errorf("A folder with no SKILL.md gave: %v", err)
		}
		if result, err := s.Do(t.Context(), loadOperation, loadArgs{Name: "demo"}); err != nil || !strings.HasSuffix(result.Text(), ": ref/a.md]") {
			t.Errorf("%v, %v", result, err)
		}
	})
}

func TestAProfilesPathsHideAProjectsSkills(t *testing.T) {
	s, _ := testbed.Session(t, Operations(), map[string]string{projectFolder + "/demo/SKILL.md": clean})
	s.Narrowing = []policy.Layer{{Scopes: []policy.Scope{{Kinds: []policy.Kind{policy.Read}, Patterns: []string{"src"}}}}}
	if _, err := s.Do(t.Context(), loadOperation, loadArgs{Name: "demo"}); !fault.Is(err, fault.Denied) || usableNames(s) != nil {
		t.Errorf("%v, %v", usableNames(s), err)
	}
}

func TestSkillsPastALimitAreRefusedAndTheRestWork(t *testing.T) {
	files := map[string]string{"a-huge/SKILL.md": clean + strings.Repeat("x", maxFile), "a name/SKILL.md": clean}
	for i := range maxSkills {
		files[fmt.Sprintf("s%03d/SKILL.md", i)] = clean
	}
	inBothPlaces(t, files, func(t *testing.T, s *core.Session, _ string) {
		for _, name := range []string{"a-huge", "s099"} {
			if _, err := s.Do(t.Context(), loadOperation, loadArgs{Name: name}); !fault.Is(err, fault.TooLarge) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if result, err := s.Do(t.Context(), "skill.index", struct{}{}); err != nil || strings.Count(result.Text(), "café") != maxSkills-2 {
			t.Errorf("%v, %v", result, err)
		}
	})
}

func TestPagesJoinUpToTheWholeText(t *testing.T) {
	for _, content := range []string{strings.Repeat("a line\n", 9000), "x" + strings.Repeat("語", 20000)} {
		all := paginate(content, maxPage)
		if strings.Join(all, "") != content || slices.ContainsFunc(all, func(p string) bool { return len(p) > maxPage || strings.ToValidUTF8(p, "") != p }) {
			t.Errorf("%d pages of %.20q", len(all), content)
		}
	}
}

func TestASmallContextGetsSmallerPagesAndLosesNoLine(t *testing.T) {
	d, lines := document{Content: strings.Repeat("a line\n", 3000)}, 0
	fits := func(page string) bool { return len(page) <= 2000 }
	for page, more := 1, true; more; page++ {
		got := excerpt{d, page}.Within(fits)
		lines, more = lines+strings.Count(got, "a line"), strings.Contains(got, "Read on")
		if !fits(got) {
			t.Fatalf("Page %d has %d bytes.", page, len(got))
		}
	}
	if lines != 3000 {
		t.Errorf("%d lines came.", lines)
	}
}

func FuzzFrontMatterGivesADescriptionOrAnError(f *testing.F) {
	bomb := "description: d\na0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, seed := range []string{bomb, "description: &a !!str d", "description: [", "- a", "? [a]\n: b", "description: |\n", strings.Repeat("[", 2000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, front string) {
		if parsed, err := parse("demo", mainFile, "---\n"+front+"\n---\n"); err == nil && parsed.Description == "" {
			t.Error("There is neither.")
		}
	})
}
