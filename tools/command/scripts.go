package command

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"localagent/core/process/shelltext"
	"localagent/policy"
)

// script is text that an argument list leads to.
type script struct {
	title string
	// shown is for the prompt, and content for the hash.
	shown, content string
}

// tracer follows an argument list to the scripts behind it. It errs towards
// finding too much, which costs only a question.
type tracer struct {
	*catalogue
	scripts   []script
	seen      map[string]bool
	manifests map[string]manifest
	makefiles map[string]makefile
	// direct is the argument list itself.
	direct []string
	// folder is where the command in hand runs, from the project's root, which is "".
	folder string
}

// traceScripts returns a command's scripts, and the hash that its grants are bound to.
func (c *catalogue) traceScripts(d *definition) (scripts []script, hash string) {
	t := &tracer{
		catalogue: c.root(), direct: d.argv, folder: d.dir,
		seen: map[string]bool{}, manifests: map[string]manifest{}, makefiles: map[string]makefile{},
	}
	t.words(d.argv)
	for i, arg := range d.argv[1:] {
		if takesShellText(strings.ToLower(d.argv[i])) {
			t.shellText(arg)
		}
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", d.argv)
	if d.needs.Network || d.needs.Writable != nil {
		fmt.Fprintf(sum, "%t %q", d.needs.Network, d.needs.Writable)
	}
	if d.needs.Readable != nil || d.secrets != nil {
		fmt.Fprintf(sum, "readable %q secrets %q %q", d.needs.Readable, d.secrets, d.needs.Secrets)
	}
	for _, s := range t.scripts {
		fmt.Fprintf(sum, "%q %d %s", s.title, len(s.content), s.content)
	}
	return t.scripts, hex.EncodeToString(sum.Sum(nil)[:16])
}

func (t *tracer) add(s script) { t.scripts = append(t.scripts, s) }

// firstVisit reports whether a thing is met for the first time.
func (t *tracer) firstVisit(key string) bool {
	met := t.seen[key]
	t.seen[key] = true
	return !met
}

// folderAt resolves a folder's name, so that links in a circle lead nowhere new.
func (t *tracer) folderAt(name string) string {
	if name == "" {
		return t.folder
	}
	if target := t.project.Action(policy.Read, path.Join(t.folder, name)).Target; target != "." {
		return target
	}
	return ""
}

func (t *tracer) within(folder string, trace func()) {
	outer := t.folder
	t.folder = folder
	trace()
	t.folder = outer
}

// shellText follows each command from every folder that it may run in, since
// it cannot tell how long a cd lasts.
func (t *tracer) shellText(body string) {
	entered := t.folder
	for _, words := range shelltext.Commands(body) {
		if strings.HasPrefix(words[0], "#") {
			continue
		}
		// Make and batch files put these before a command.
		words[0] = strings.TrimLeft(words[0], "@+-")
		for _, folder := range slices.Compact([]string{"", t.folder, entered}) {
			t.within(folder, func() { t.words(words) })
		}
		if len(words) > 1 && words[0] == "cd" {
			t.within(entered, func() { entered = t.folderAt(words[1]) })
			if policy.Outside(entered) || !t.exists(entered) {
				entered = t.folderAt(words[1])
			}
		}
	}
}

// words follows one command. Any word may be a program, as after env or npx.
func (t *tracer) words(words []string) {
	var wantsScript, sawManager, sawMake bool
	start := 0
	for i, word := range words {
		word = strings.ReplaceAll(word, `\`, "/")
		extension := strings.ToLower(path.Ext(word))
		program := strings.TrimSuffix(strings.ToLower(path.Base(word)), extension)
		switch manager, shortcut, _ := strings.Cut(word, ":"); {
		case i == start && strings.Contains(word, "="):
			start++
			continue
		case word == "-m":
			wantsScript = false
		case i == start && strings.Contains(word, "/"), isShellScript(extension), wantsScript && !strings.HasPrefix(word, "-"):
			wantsScript = !t.file(word) && wantsScript
		case shortcut != "" && isPackageManager(manager): // as concurrently takes them
			t.packageScripts([]string{shortcut})
		}
		switch {
		case !sawManager && (runsPackageScripts(program) || word == "--run"):
			sawManager = true
			t.packageScripts(words[i+1:])
		case !sawMake && (program == "make" || program == "gmake" || program == "mingw32-make"):
			sawMake = true
			t.makeRules(words[i+1:])
		}
		wantsScript = wantsScript || isInterpreter(program) || program == "go" && i+1 < len(words) && words[i+1] == "run"
	}
}

// takesShellText matches the options of sh -c, cmd /c and pwsh -Command.
func takesShellText(option string) bool {
	return option == "/c" || option == "-command" || strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c")
}

func runsPackageScripts(program string) bool {
	return isPackageManager(program) || strings.HasPrefix(program, "npm-run-all") || program == "run-s" || program == "run-p"
}

func isShellScript(extension string) bool {
	return extension == ".sh" || extension == ".bash" || extension == ".ps1" || extension == ".bat" || extension == ".cmd"
}

func isInterpreter(program string) bool {
	switch strings.TrimRight(program, "0123456789") {
	case "sh", "bash", "zsh", "dash", "source", "pwsh", "powershell", "cmd",
		"python", "py", "node", "tsx", "ts-node", "deno", "bun", "ruby", "perl", "php", "lua":
		return true
	}
	return false
}

// optionValue returns the value of an option, as in "-C web" or "--prefix=web".
func optionValue(args []string, options ...string) string {
	for i, arg := range args {
		for _, option := range options {
			if value, ok := strings.CutPrefix(arg, option+"="); ok {
				return value
			} else if arg == option && i+1 < len(args) {
				return args[i+1]
			}
		}
	}
	return ""
}
