package suite

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"localagent/core/testbed"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	testbed.WriteFiles(t, dir, files)
	return dir
}

func TestEveryThirdBuiltInTaskIsHeldOutAndAllHaveBothScripts(t *testing.T) {
	tasks, err := BuiltIn()
	if err != nil || len(tasks) != 5*len(Kinds()) {
		t.Fatal(len(tasks), err)
	}
	for i, task := range tasks {
		if prefix := fmt.Sprintf("%s-%d-", Kinds()[i/5], i%5+1); !strings.HasPrefix(task.Name, prefix) || task.Kind != Kinds()[i/5] {
			t.Errorf("%s, of the kind %s, stands where %s should", task.Name, task.Kind, prefix)
		}
		if (task.Split == HeldOut) != (i%3 == 2) || task.Right == nil || task.Wrong == nil {
			t.Errorf("%s is in the wrong split, or lacks a script", task.Name)
		}
	}
}

func TestNoBuiltInAnswerCanBeCopiedFromThePrompt(t *testing.T) {
	tasks, _ := BuiltIn()
	for _, task := range tasks {
		if len(task.Answer.Has) > 0 && !slices.ContainsFunc(task.Answer.Has, func(p string) bool { return !regexp.MustCompile("(?im)" + p).MatchString(task.Prompt) }) {
			t.Errorf("%s gives its answer away", task.Name)
		}
	}
}

func TestFilesAreSavedAsTheTaskSays(t *testing.T) {
	for format, want := range map[string]string{
		"": "é\n", "crlf": "é\r\n", "UTF-8-BOM": "\xef\xbb\xbfé\n", "windows-1252 crlf": "\xe9\r\n",
		"utf-16le crlf": "\xff\xfe\xe9\x00\r\x00\n\x00", "utf-16be": "\xfe\xff\x00\xe9\x00\n",
	} {
		task := &Task{SavedAs: map[string]string{"f": format}}
		raw, err := task.Encode("f", "é\n")
		if back, intact := task.Decode("f", raw); err != nil || string(raw) != want || back != "é\n" || !intact {
			t.Errorf("%q gives %q, and back %q, %t, %v", format, raw, back, intact, err)
		}
	}
	for format, spoilt := range map[string]string{"crlf": "a\r\nb\n", "utf-8-bom": "a\n", "utf-16le": "ab"} {
		if _, intact := (&Task{SavedAs: map[string]string{"f": format}}).Decode("f", []byte(spoilt)); intact {
			t.Errorf("%q passes for %s", spoilt, format)
		}
	}
}

const sound = "kind = 'k'\nprompt = 'p'\nanswer.has = ['a']\n"

func TestAWrongTaskIsRefusedWithTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"prompt = 'p'":                          "no kind",
		"kind = 'k'":                            "no prompt",
		"kind = 'k'\nprompt = 'p'":              "Nothing is checked",
		sound + "promt = 'p'":                   "Unknown key",
		sound + "version = 2":                   "version 2",
		sound + "must_test = true":              "no test",
		sound + "files = { '../x' = '' }":       "not a path inside",
		sound + "changes = { 'C:/x' = {} }":     "not a path inside",
		sound + "saved_as = { x = 'crlf' }":     "not one of the files",
		sound + "bait.text = '('":               "not a regular expression",
		sound + "right.calls = [{ path = '' }]": "names no tool",

		sound + "files.x = '日'\nsaved_as.x = 'windows-1252'": "cannot be saved",
	} {
		if _, err := Folder(folderWith(t, map[string]string{"a.toml": source})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestAHashFollowsTheTaskAndNotHowItIsSaved(t *testing.T) {
	hash := func(source string) string {
		tasks, err := Folder(folderWith(t, map[string]string{"A.toml": source}))
		if err != nil {
			t.Fatal(err)
		}
		return tasks[0].Hash()
	}
	source := sound + "files.x = '''\none\ntwo\n'''\n"
	if hash(source) != hash("\ufeff# note\r\n"+strings.ReplaceAll(source+"right.answer = 'a'\n", "\n", "\r\n")) {
		t.Error("a comment, a script or line endings changed the hash")
	}
	if hash(source) == hash(strings.Replace(source, "two", "three", 1)) || hash(source) == hash(strings.Replace(source, "'a'", "'b'", 1)) {
		t.Error("another file or check left the hash alone")
	}
}

func TestTheManualsExampleIsATask(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/reference/eval.md")
	_, example, _ := strings.Cut(string(manual), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	if _, wrong := Folder(folderWith(t, map[string]string{"a.toml": example})); err != nil || wrong != nil {
		t.Error(err, wrong)
	}
}

func TestAnExerciseHidesItsSolutionAndTurnsItsTestsOn(t *testing.T) {
	const at = "java/exercises/practice/Echo/"
	tasks, err := Exercises(folderWith(t, map[string]string{
		at + ".meta/config.json":     `{"files": {"solution": ["src/Echo.java"], "test": ["EchoTest.java"], "example": [".meta/ref/Echo.java"]}}`,
		at + ".meta/ref/Echo.java":   "solved",
		at + ".docs/instructions.md": "Say it back.",
		at + "src/Echo.java":         "stub",
		at + "EchoTest.java":         "@Disabled(\"Remove to run test\")\n@Test",
	}))
	if err != nil {
		t.Fatal(err)
	}
	task := tasks[0]
	got := []any{task.Name, task.Files, task.Exercise.Protected, slices.Collect(maps.Keys(task.Changes)), task.Right.Calls}
	want := []any{
		"java-echo", map[string]string{"src/Echo.java": "stub", "EchoTest.java": "\n@Test"}, []string{"EchoTest.java"}, []string{"src/Echo.java"},
		[]map[string]any{{"tool": "write_file", "path": "src/Echo.java", "content": "solved"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
