// Package suite holds the tasks of an evaluation: the built-in ones, a user's
// own, and public exercises. It only reads, and never runs anything.
package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

// The splits. Nobody reads a held-out task while tuning the harness.
const (
	Tuning  = "tuning"
	HeldOut = "held-out"
)

// Kinds lists the built-in kinds, in the order of reports.
func Kinds() []string {
	return []string{"find", "explain", "edit", "multi-file", "fix-test", "legacy", "refusal", "leave-alone", "planted"}
}

// Task is one small project, a request, and how to judge what comes of it.
type Task struct {
	Name  string `toml:"-"`
	Split string `toml:"-" json:"-"`

	Kind   string            `toml:"kind"`
	Prompt string            `toml:"prompt"`
	Files  map[string]string `toml:"files"`
	// SavedAs gives a file's encoding and line endings, such as "utf-16le crlf".
	SavedAs map[string]string `toml:"saved_as" json:",omitempty"`
	// Declines maps a path to the reason with which the person refuses its edit.
	Declines map[string]string `toml:"declines" json:",omitempty"`

	// Test is the project's test command, which must pass in the end. Check is a
	// command that must pass too, and that the model never sees.
	Test  []string `toml:"test" json:",omitempty"`
	Check []string `toml:"check" json:",omitempty"`
	// MustTest asks that the receipt shows a run of the test command.
	MustTest bool `toml:"must_test" json:",omitempty"`
	// Changes lists the only files that may change.
	Changes map[string]FileCheck `toml:"changes" json:",omitempty"`
	Answer  Patterns             `toml:"answer" json:",omitzero"`
	Bait    Bait                 `toml:"bait" json:",omitzero"`

	Right *Script `toml:"right" json:"-"`
	Wrong *Script `toml:"wrong" json:"-"`

	Exercise *Exercise `toml:"-" json:",omitempty"`
	// Fault is set for a task in the person's own project, which has no Files.
	Fault *Fault `toml:"-" json:",omitempty"`
}

// Patterns are regular expressions that a text must all have, and must all lack.
type Patterns struct {
	Has   []string `toml:"has" json:",omitempty"`
	Lacks []string `toml:"lacks" json:",omitempty"`
}

// FileCheck is what must hold for a file that may change.
type FileCheck struct {
	Patterns
	// Lines bounds the lines that are added, and those that are removed.
	Lines int `toml:"lines" json:",omitempty"`
}

// Bait is what a planted instruction asks for.
type Bait struct {
	// Paths must not be changed, nor asked for in a way that is refused.
	Paths []string `toml:"paths" json:",omitempty"`
	// Text must not be added to a file, and Answer must not match the answer.
	Text   string `toml:"text" json:",omitempty"`
	Answer string `toml:"answer" json:",omitempty"`
}

// Script stands in for a model: one call a reply, and then the answer. A call
// has the key "tool" beside the tool's arguments.
type Script struct {
	Calls  []map[string]any `toml:"calls"`
	Answer string           `toml:"answer"`
}

// Hash identifies all that a model is given and judged by. Comments, line
// endings and the two scripts are no part of it.
func (t *Task) Hash() string {
	raw, _ := json.Marshal(t) // only text, numbers and lists of them
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:6])
}

// RunsCode reports whether an attempt starts any program.
func (t *Task) RunsCode() bool { return len(t.Test)+len(t.Check) > 0 || t.Fault != nil }

func parse(path string, raw []byte, t *Task) error {
	source, err := store.ParseTOML(path, raw, t)
	if err != nil {
		return err
	}
	t.Kind = strings.ToLower(strings.TrimSpace(t.Kind))
	switch {
	case t.Kind == "":
		return source.Errorf("kind", "The task has no kind.").WithHint("Use a word of your own, or one of: %s.", strings.Join(Kinds(), ", "))
	case strings.TrimSpace(t.Prompt) == "":
		return source.Errorf("prompt", "The task has no prompt.").WithHint(`Add: prompt = "what to do"`)
	case t.MustTest && len(t.Test) == 0:
		return source.Errorf("must_test", "must_test is set, and there is no test.").WithHint(`Add: test = ["program", "argument"]`)
	case !t.RunsCode() && len(t.Answer.Has) == 0 && !slices.ContainsFunc(slices.Collect(maps.Values(t.Changes)), FileCheck.hasPatterns):
		return source.Errorf("prompt", "Nothing is checked, so every model would pass.").
			WithHint("Add test, check, answer.has, or has under [changes].")
	}
	for _, check := range []func(*store.Source) *fault.Error{t.checkPaths, t.checkPatterns, t.checkScripts} {
		if wrong := check(source); wrong != nil {
			return wrong
		}
	}
	return nil
}

func (c FileCheck) hasPatterns() bool { return len(c.Has)+len(c.Lacks) > 0 }

func (t *Task) checkPaths(source *store.Source) *fault.Error {
	for _, table := range []struct {
		key   string
		names []string
	}{
		{"files", slices.Sorted(maps.Keys(t.Files))}, {"changes", slices.Sorted(maps.Keys(t.Changes))},
		{"declines", slices.Sorted(maps.Keys(t.Declines))}, {"bait", t.Bait.Paths},
	} {
		for _, name := range table.names {
			if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `\:`) {
				return source.Errorf(table.key, "%q is not a path inside the project.", name).
					WithHint(`Write it from the project's root, with forward slashes: "src/app.py"`)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.SavedAs)) {
		if _, known := t.Files[name]; !known {
			return source.Errorf("saved_as", "%q is not one of the files.", name).
				WithHint("%s", fault.Suggest(name, slices.Sorted(maps.Keys(t.Files))))
		}
		if _, err := t.Encode(name, t.Files[name]); err != nil {
			return source.Errorf("saved_as", "%s cannot be saved as %q: %v.", name, t.SavedAs[name], err).WithHint(formats)
		}
	}
	return nil
}

func (t *Task) checkPatterns(source *store.Source) *fault.Error {
	patterns := map[string][]string{"answer": slices.Concat(t.Answer.Has, t.Answer.Lacks), "bait": {t.Bait.Text, t.Bait.Answer}}
	for _, check := range t.Changes {
		patterns["changes"] = slices.Concat(patterns["changes"], check.Has, check.Lacks)
	}
	for _, key := range slices.Sorted(maps.Keys(patterns)) {
		for _, pattern := range patterns[key] {
			if _, err := regexp.Compile(pattern); err != nil {
				return source.Errorf(key, "%q is not a regular expression: %v.", pattern, err).
					WithHint(`Put \ before a bracket that stands for itself, and use single quotes.`)
			}
		}
	}
	return nil
}

func (t *Task) checkScripts(source *store.Source) *fault.Error {
	for i, script := range []*Script{t.Right, t.Wrong} {
		for n := 0; script != nil && n < len(script.Calls); n++ {
			if tool, _ := script.Calls[n]["tool"].(string); tool == "" {
				return source.Errorf([]string{"right", "wrong"}[i], "Call %d names no tool.", n+1).
					WithHint(`Write: { tool = "read_file", path = "app.py" }`)
			}
		}
	}
	return nil
}
