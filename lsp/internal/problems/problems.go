// Package problems finds the places that compilers, linters and test runners
// point at in their output. It never opens a file.
package problems

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"localagent/core/text"
)

const (
	maxProblems = 200
	mostLookups = 5000
	longestLine = 2000
)

// Problem is a message about one line, counted from 1.
type Problem struct {
	Path    string
	Line    int
	Message string
	Warning bool
}

type patterns struct{ inline, frame, python, listed, announces *regexp.Regexp }

var compiled = sync.OnceValue(func() patterns {
	const path = `((?:file://)?/?(?:[A-Za-z]:)?[^:()]+\.\w+)`
	return patterns{
		// a.go:3:7: message, a.py:3: message, a.cs(3,7): message, a.ts:3:7 - message
		inline: regexp.MustCompile(`^` + path + `(?::(\d+)(?::\d+)?(?::| -)|\((\d+)(?:,\d+)*\) ?:)(?: (.*))?$`),
		// A place in a stack trace or under a heading, whose message stands elsewhere.
		frame: regexp.MustCompile(`^(?:--> |❯ (?:\S+ )?|at .* in |at (?:async )?(?:.*\()?|\S+ \(|thread .* panicked at )?` +
			path + `:(?:line )?(\d+)(?::\d+)?[):]?(?: \+0x\w+)?$`),
		python: regexp.MustCompile(`^File "(.+)", line (\d+)`),
		// ESLint lists lines under the name of their file.
		listed:    regexp.MustCompile(`^(\d+):\d+\s+((?:error|warning)\s.*)$`),
		announces: regexp.MustCompile(`^(?:(?:error|warning)(?:\[\w+\])?: |panic: |E   |● |[\w.]*(?:Error|Exception)\b.*: |Assert\.)`),
	}
})

type finder struct {
	patterns
	lines    []string
	resolve  func(string) (string, bool)
	resolved map[string]string
	// packages holds, for each line, the Go package whose result follows it.
	packages []string
	found    []Problem
	seen     map[Problem]bool
}

// Find lists the problems in a command's output. resolve turns a name as it was
// printed into the path of a project file, if there is one.
func Find(output string, resolve func(name string) (path string, ok bool)) []Problem {
	f := finder{
		patterns: compiled(), lines: strings.Split(output, "\n"), resolve: resolve, resolved: map[string]string{}, seen: map[Problem]bool{},
	}
	f.packages = make([]string, len(f.lines)+1)
	for i := len(f.lines) - 1; i >= 0; i-- {
		f.lines[i], f.packages[i] = strings.TrimSpace(f.lines[i][:min(len(f.lines[i]), longestLine)]), f.packages[i+1]
		if words := strings.Fields(f.lines[i]); len(words) > 1 && (words[0] == "FAIL" || words[0] == "ok") {
			f.packages[i] = words[1]
		}
	}
	announced, heading := "", ""
	for i := 0; i < len(f.lines) && len(f.found) < maxProblems; i++ {
		line := f.lines[i]
		if m := f.python.FindStringSubmatch(line); m != nil {
			f.add(i, m[1], m[2], f.next(i, f.announces.MatchString))
		} else if m := f.frame.FindStringSubmatch(line); m != nil && strings.HasPrefix(line, "thread ") {
			f.add(i, m[1], m[2], f.next(i, func(s string) bool { return s != "" }))
		} else if m != nil && !strings.HasSuffix(line, ":") {
			// Only the innermost frame that is the project's own is marked.
			if announced != "" && f.add(i, m[1], m[2], announced) {
				announced = ""
			}
		} else if m := f.inline.FindStringSubmatch(line); m != nil {
			f.add(i, m[1], cmp.Or(m[2], m[3]), f.message(i, m[1], m[4], announced))
		} else if m := f.listed.FindStringSubmatch(line); m != nil {
			f.add(i, heading, m[1], text.OneLine(m[2]))
		} else if f.announces.MatchString(line) {
			if !strings.HasPrefix(line, "E   ") || i == 0 || !strings.HasPrefix(f.lines[i-1], "E ") {
				announced = line
			}
		} else if line != "" {
			heading = line
		}
	}
	return f.found
}

// message is what a line says after its place. pytest has said more above it, and
// a Go test may go on below.
func (f *finder) message(at int, name, said, announced string) string {
	if strings.HasSuffix(name, ".py") && strings.HasPrefix(said, "in ") {
		return f.next(at, f.announces.MatchString)
	}
	if strings.HasSuffix(name, ".py") && strings.HasPrefix(announced, "E   ") && !strings.Contains(said, " ") {
		return announced
	}
	return cmp.Or(said, f.next(at, func(s string) bool { return s != "" }))
}

func (f *finder) next(after int, wanted func(string) bool) string {
	const reach = 40
	for _, line := range f.lines[after+1 : min(len(f.lines), after+1+reach)] {
		if wanted(line) {
			return line
		}
	}
	return ""
}

func (f *finder) add(at int, name, line, message string) bool {
	number, _ := strconv.Atoi(line)
	message = strings.TrimSpace(strings.TrimPrefix(message, "E   "))
	problem := Problem{
		f.locate(name, f.packages[at]), number, cmp.Or(message, "The command failed here."),
		strings.HasPrefix(strings.ToLower(message), "warning"),
	}
	if problem.Path == "" || number < 1 || strings.HasPrefix(message, "note:") {
		return false
	}
	if !f.seen[problem] {
		f.seen[problem], f.found = true, append(f.found, problem)
	}
	return true
}

// locate allows for go test, which prints a file's name without its folder.
func (f *finder) locate(name, goPackage string) string {
	if rest, isURI := strings.CutPrefix(name, "file://"); isURI {
		name, _ = url.PathUnescape(rest)
		if len(name) > 2 && name[2] == ':' {
			name = name[1:]
		}
	}
	if strings.Contains(name, "node_modules") || strings.Contains(name, "site-packages") {
		return ""
	}
	if !strings.HasSuffix(name, ".go") || strings.ContainsAny(name, `/\`) {
		goPackage = ""
	}
	for {
		candidate := name
		if goPackage != "" {
			candidate = goPackage + "/" + name
		}
		path, known := f.resolved[candidate]
		if !known && len(f.resolved) < mostLookups {
			if found, ok := f.resolve(candidate); ok {
				path = found
			}
			f.resolved[candidate] = path
		}
		if path != "" || goPackage == "" {
			return path
		}
		_, goPackage, _ = strings.Cut(goPackage, "/")
	}
}
