package suite

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/text"
)

const (
	exerciseConfig = ".meta/config.json"
	// maxExerciseSize bounds the files of one exercise, in bytes.
	maxExerciseSize = 16 << 20
	// maxExerciseDepth is that of LANGUAGE/exercises/practice/NAME.
	maxExerciseDepth = 4
)

// Exercise is what a task from a public benchmark has beyond any other.
type Exercise struct {
	// Folder is the name that the project's folder must have: CMake files go by it.
	Folder string
	// Protected files may not be edited.
	Protected []string
	// Modules is the node_modules folder to link into the project.
	Modules string `json:"-"`
	// Unfit says why the exercise cannot be tried.
	Unfit string `json:"-"`
}

// Exercises returns the tasks in a folder laid out as Aider's polyglot benchmark
// is, or in any part of one, down to a single exercise.
func Exercises(dir string) (tasks []*Task, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.Usage, "There is no folder %s.", dir).WithHint("Name the benchmark's folder.")
	}
	folder, seen := os.DirFS(dir), map[string]string{}
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || strings.Count(name, "/") >= maxExerciseDepth):
			return fs.SkipDir
		case len(tasks) == maxTasks:
			return tooMany(dir)
		}
		if _, err := fs.Stat(folder, path.Join(name, exerciseConfig)); err != nil {
			return nil
		}
		where := filepath.Join(dir, filepath.FromSlash(name))
		task, err := exercise(where)
		if err != nil {
			return fault.New(fault.Config, "The exercise %s cannot be read: %s.", where, strings.TrimSuffix(err.Error(), ".")).
				WithHint("Mend it, or move it away.")
		}
		if other, twice := seen[task.Name]; twice {
			return sameName(other, where, task.Name)
		}
		seen[task.Name], tasks = where, append(tasks, task)
		return fs.SkipDir
	})
	if err == nil && len(tasks) == 0 {
		err = fault.New(fault.Usage, "%s holds no exercise.", dir).
			WithHint("One is a folder such as python/exercises/practice/NAME, with %s in it.", exerciseConfig)
	}
	return tasks, err
}

func exercise(dir string) (*Task, error) {
	folder := os.DirFS(dir)
	var config struct {
		Files struct{ Solution, Test, Example []string }
	}
	raw, err := readLimited(folder, exerciseConfig, maxExerciseSize)
	if err == nil {
		err = json.Unmarshal([]byte(text.Plain(raw)), &config)
	}
	if err != nil {
		return nil, err
	}
	// A manifest lists the tests, so the model may not edit it, just as it may not edit them.
	solution := slices.DeleteFunc(config.Files.Solution, func(name string) bool { return name == "Cargo.toml" || name == "CMakeLists.txt" })
	if len(solution) == 0 || slices.ContainsFunc(solution, func(name string) bool { return !fs.ValidPath(name) }) {
		return nil, errors.New("files.solution must name files inside it")
	}
	t := &Task{Split: Tuning, Changes: map[string]FileCheck{}, Exercise: &Exercise{Folder: filepath.Base(dir)}}
	t.Files, err = exerciseFiles(folder)
	if err != nil {
		return nil, err
	}
	for _, name := range solution {
		t.Changes[name] = FileCheck{}
	}
	for name := range t.Files {
		if !slices.Contains(solution, name) {
			t.Exercise.Protected = append(t.Exercise.Protected, name)
		}
	}
	slices.Sort(t.Exercise.Protected)
	t.setLanguage(dir, path.Ext(solution[0]), config.Files.Test)
	t.Name, t.Right = strings.ToLower(t.Kind+"-"+t.Exercise.Folder), reference(folder, solution, config.Files.Example)
	t.Prompt, err = exercisePrompt(folder, solution)
	return t, err
}

// exerciseFiles leaves out hidden files, which hold the solution, and build output.
func exerciseFiles(folder fs.FS) (map[string]string, error) {
	files, room := map[string]string{}, int64(maxExerciseSize)
	return files, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "target", "build", "__pycache__"}, name)):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		raw, err := readLimited(folder, name, room)
		files[name], room = string(raw), room-int64(len(raw))
		return err
	})
}

func exercisePrompt(folder fs.FS, solution []string) (prompt string, err error) {
	for _, name := range []string{"introduction.md", "instructions.md", "instructions.append.md"} {
		raw, err := readLimited(folder, ".docs/"+name, maxExerciseSize)
		if err == nil {
			prompt += strings.TrimSpace(text.Plain(raw)) + "\n\n"
		} else if name == "instructions.md" {
			return "", err
		}
	}
	return prompt + "Implement this in " + strings.Join(solution, " and ") +
		", so that the tests pass. Keep the names that are there, and use only the standard library.", nil
}

// setLanguage picks the test command, and turns on the tests that an exercise
// leaves for a learner to turn on one by one.
func (t *Task) setLanguage(dir, extension string, tests []string) {
	var disabled, enabled string
	switch extension {
	case ".py":
		t.Kind, t.Test = "python", []string{"python", "-m", "unittest", "discover", "-p", "*_test.py"}
	case ".go":
		t.Kind, t.Test = "go", []string{"go", "test", "./..."}
	case ".rs":
		t.Kind, t.Test = "rust", []string{"cargo", "test", "--offline", "--", "--include-ignored"}
	case ".cpp", ".h":
		t.Kind, t.Test = "cpp", []string{
			"ctest", "--build-and-test", ".", "build", "--build-generator", "Unix Makefiles", "--build-options", "-DEXERCISM_RUN_ALL_TESTS=1",
		}
	case ".java":
		t.Kind, t.Test, disabled = "java", []string{"gradle", "--offline", "--no-daemon", "test"}, `@Disabled(\(".*"\))?`
	case ".js":
		t.Kind, t.Test, disabled, enabled = "javascript", []string{"node", "node_modules/jest/bin/jest.js"}, `\bx(test|it|describe)\(`, "$1("
		t.Exercise.Modules = modulesAbove(dir)
		if t.Exercise.Modules == "" {
			t.Exercise.Unfit = "no node_modules with jest lies in or above the exercise's folder"
		}
	default:
		t.Kind, t.Exercise.Unfit = "other", "no test command is known for "+extension+" files"
	}
	for _, name := range tests {
		if content, found := t.Files[name]; found && disabled != "" {
			t.Files[name] = regexp.MustCompile(disabled).ReplaceAllString(content, enabled)
		}
	}
}

func modulesAbove(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "node_modules", "jest")); err == nil {
			return filepath.Join(dir, "node_modules")
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// reference writes each example over the solution file of its name, or else of its extension.
func reference(folder fs.FS, solution, examples []string) *Script {
	script := &Script{}
	for _, example := range examples {
		at := slices.IndexFunc(solution, func(name string) bool { return path.Base(name) == path.Base(example) })
		if at < 0 {
			at = slices.IndexFunc(solution, func(name string) bool { return path.Ext(name) == path.Ext(example) })
		}
		raw, err := readLimited(folder, example, maxExerciseSize)
		if at < 0 || err != nil {
			return nil
		}
		script.Calls = append(script.Calls, map[string]any{"tool": "write_file", "path": solution[at], "content": text.Plain(raw)})
		solution = slices.Delete(slices.Clone(solution), at, at+1)
	}
	if script.Calls == nil {
		return nil
	}
	return script
}
