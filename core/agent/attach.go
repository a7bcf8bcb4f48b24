package agent

import (
	"context"
	"path"
	"slices"
	"strings"

	"localagent/core"
)

const (
	mostNamed   = 6
	mostBlamed  = 3
	mostLookups = 100
)

// attachToTask reads the files given with a task and those that it names, which
// saves the model a round trip for each.
func (t *turn) attachToTask(ctx context.Context) (files []string, err error) {
	var named []string
	if !t.Bare {
		named = t.existing(pathsIn(t.task.Text), mostNamed)
	}
	for i, name := range slices.Concat(t.task.Files, named) {
		file, err := t.attach(ctx, name, t.resultTokens()/(len(t.task.Files)+len(named)))
		if err != nil && i < len(t.task.Files) {
			return nil, err
		}
		if file != "" {
			files = append(files, file)
		}
	}
	return files, nil
}

// attachNamedIn follows a failure with the files that it points at and, for a
// test, the code beside it. Of one that does not fit, only a small model gets a part.
func (t *turn) attachNamedIn(ctx context.Context, failure string) (files string) {
	if t.Bare {
		return ""
	}
	var names []string
	for _, name := range pathsIn(failure) {
		names = append(append(names, name), testedBy(name)...)
	}
	room := min(t.resultTokens()-tokens(failure), gatheredTokens)
	t.steer.suspects, t.steer.failure = nil, clip(t.person.Mask.Text(failure), t.resultTokens()/2)
	if names = t.existing(names, mostBlamed); t.mode == constrained {
		names = t.codeUnderTest(ctx, names, failure)
	}
	for _, name := range names {
		if file := t.attachWithin(ctx, name, room-tokens(files)); file != "" {
			files += "\n\n" + file
		}
		if part := t.attachBlamed(ctx, name, failure); part != "" {
			files += "\n\n" + part
		}
		if t.attached[name] && !isTest(name) {
			t.steer.suspects = append(t.steer.suspects, name)
		}
	}
	if t.mode == constrained && t.steer.suspects != nil {
		files += "\n\n" + prompt("suspects.md", "files", strings.Join(t.steer.suspects, " or "))
	}
	return files
}

// codeUnderTest leaves the tests out, since the smallest models copy a test's lines
// into the code when they see both. With no code named, it looks for what failed.
func (t *turn) codeUnderTest(ctx context.Context, names []string, failure string) []string {
	code := slices.DeleteFunc(slices.Clone(names), isTest)
	if len(code) == 0 && t.readable(".") {
		for _, lead := range t.leads(ctx, core.Clues{Words: slices.Concat(namesIn(failure), subjectsOfTests(failure)), Defining: true}) {
			if !isTest(lead.Path) && len(code) < mostBlamed {
				code = append(code, lead.Path)
			}
		}
	}
	if len(code) == 0 {
		return names
	}
	return code
}

// attachWithin attaches a file only if it fits whole.
func (t *turn) attachWithin(ctx context.Context, target string, room int) string {
	earlier, seen := t.seen[target]
	partial, shown := t.partial[target], len(t.shown)
	file, _ := t.attach(ctx, target, t.window)
	if file == "" || tokens(file) <= room {
		return file
	}
	delete(t.attached, target)
	if t.seen[target], t.partial[target], t.shown = earlier, partial, t.shown[:shown]; !seen {
		delete(t.seen, target)
	}
	return ""
}

// attach gives a whole file without line numbers, which small models copy into edits.
func (t *turn) attach(ctx context.Context, name string, budget int) (string, error) {
	target := t.target(name)
	if t.attached[target] {
		return "", nil
	}
	result, err := t.model.Do(ctx, readOperation, map[string]any{"path": name})
	if err != nil {
		return "", err
	}
	t.attached[target] = true
	return t.present(target, result, budget), nil
}

// existing keeps the first few names that are files which may be read unasked.
func (t *turn) existing(names []string, most int) (targets []string) {
	for _, name := range names[:min(len(names), mostLookups)] {
		if len(targets) == most || !t.person.Project.HasFile(t.target(name)) {
			continue
		}
		if target := t.target(name); !slices.Contains(targets, target) && t.readable(target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// pathsIn finds the words that could be file names: src/a.go, @Makefile, "my notes.txt".
func pathsIn(text string) (names []string) {
	for _, quote := range []string{`"`, "`", "'"} {
		for i, quoted := range strings.Split(text, quote) {
			if i%2 == 1 && strings.Contains(quoted, " ") && path.Ext(quoted) != "" && !strings.Contains(quoted, "\n") {
				names = append(names, quoted)
			}
		}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`()[]<>,;=", r) }) {
		word, marked := strings.CutPrefix(word, "@")
		// What follows a colon is a line number, unless it is a drive's.
		if colon := strings.IndexByte(word[min(2, len(word)):], ':'); colon >= 0 {
			word = word[:colon+2]
		}
		if word = strings.TrimRight(word, ".!?"); marked || strings.ContainsAny(word, `./\`) || strings.HasSuffix(word, "file") && word != "file" {
			names = append(names, word)
		}
	}
	return names
}

func isTest(name string) bool { return testedBy(name) != nil }

// testedBy guesses, from the usual naming, which files a test file tests.
func testedBy(name string) []string {
	folder, file := path.Split(strings.ReplaceAll(name, `\`, "/"))
	subject := strings.NewReplacer("_test.", ".", ".test.", ".", ".spec.", ".").Replace(strings.TrimPrefix(file, "test_"))
	if subject == file {
		return nil
	}
	return []string{folder + subject, subject, "src/" + subject}
}
