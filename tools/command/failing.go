package command

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"localagent/core/text"
	"localagent/core/trial"
)

// failingLine matches the line with which a runner names a test that failed. In each
// alternative, id tells the test from others, name finds it, and file may say where it is.
func failingLine() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:` + strings.Join([]string{
		`--- FAIL: (?P<id>(?P<name>\S+))`, ` +--- FAIL: (?P<id>(?P<name>[^\s/]+)/\S+)`, // go test
		`(?:FAILED|ERROR) (?P<id>(?P<file>\S+?)::(?:\w+::)*(?P<name>\w+)(?:\[.*?\])?)(?: - |\r?$)`, // pytest
		`(?:FAIL|ERROR): (?P<id>(?P<name>\w+) \(.*?\))`,                                            // unittest
		`---- (?P<id>(?P<name>\S+)) stdout ----`,                                                   // cargo
		` *FAIL +(?:\|\S+\| +|\w+ +)?(?P<id>(?P<file>\S+) > (?:.+ > )?(?P<name>[^\r\n]+))`,         // vitest
		` +● (?P<id>(?:.+ › )?(?P<name>[^\r\n]+))`,                                                 // jest
		` *not ok \d+ - (?P<id>(?P<name>[^\r\n]+))`, ` *✖ (?P<id>(?P<name>.+)) \([\d.]+ms\)`,       // node:test
		`\[ERROR\]   (?P<id>(?P<name>\w+\.\w+))[: >]`,                               // Maven
		`(?P<id>\S+ > (?P<name>\w+).*) FAILED`,                                      // Gradle
		` +Failed (?P<id>(?P<name>[\w.]+).*?) \[`,                                   // dotnet
		`\s+\d+ - (?P<id>(?P<name>\S+)) \((?:Failed|SEGFAULT|Subprocess aborted)\)`, // CTest
		` *\[-\] (?P<id>(?P<name>.+?)) [\d.]+m?s\b`,                                 // Pester
	}, "|") + `)`)
}

// failingTests lists the tests that an output names as failed, in its order. dir is where the runner ran.
func failingTests(output, dir string) (tests []trial.Test) {
	pattern, listed := failingLine(), map[string]bool{}
	for _, match := range pattern.FindAllStringSubmatch(output, -1) {
		parts := map[string]string{}
		for i, name := range pattern.SubexpNames() {
			parts[name] += match[i]
		}
		if parts["file"] != "" {
			parts["file"] = path.Join(dir, strings.ReplaceAll(parts["file"], `\`, "/"))
		}
		if !listed[parts["id"]] {
			listed[parts["id"]], tests = true, append(tests, trial.Test{ID: parts["id"], Name: parts["name"], File: parts["file"]})
		}
	}
	return tests
}

func compileError() *regexp.Regexp {
	return regexp.MustCompile(`\[build failed\]|could not compile|COMPILATION ERROR|\berror [A-Z]+\d+:|(?:Syntax|Indentation|Import)Error|:\d+: error: `)
}

// A gist is read again for every place that is tried, so it is short.
const gistBytes, gistLine = 600, 200

// gist keeps the first lines of a failure that say what was wanted and what came instead.
func gist(output string) string {
	lines := withoutNoise(output)
	// Only the first test's part.
	heading, headings := regexp.MustCompile(`^(?:--- FAIL|_+ .+ _+$|---- .+ ----$|(?:FAIL|ERROR): |not ok |  ● )`), 0
	lines = slices.DeleteFunc(lines, func(line string) bool {
		if heading.MatchString(line) {
			headings++
		}
		return headings > 1
	})
	// pytest marks them, after pages of source.
	marked := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasPrefix(line, "E ") })
	if len(marked) > 0 {
		lines = marked
	} else if first := slices.IndexFunc(lines, failureStart().MatchString); first >= 0 {
		lines = lines[first:]
	}
	idle := regexp.MustCompile(`^(?:\s+at \S|\s+❯ |FAIL\t|(?:FAIL|ERROR): \w+ \(|FAILED |=+ |failures:|test result: |error: test failed|\[INFO\]|(?:#|ℹ) \w+ \d+$|` +
		`Ran \d+ tests?|goroutine |Traceback |--- FAIL|---- |testing: warning|stack backtrace:|\s+\d+: \S+::|\s+\w+(?:::\w+)+$|` +
		`E +(?:\?|Use -v|$))`)
	var kept strings.Builder
	for _, line := range lines {
		if idle.MatchString(line) {
			continue
		}
		line = text.Head(strings.TrimSpace(strings.TrimPrefix(line, "E ")), gistLine)
		if kept.Len()+len(line) > gistBytes {
			break
		}
		if !strings.Contains("\n"+kept.String(), "\n"+line+"\n") {
			kept.WriteString(line + "\n")
		}
	}
	return strings.TrimSpace(kept.String())
}
