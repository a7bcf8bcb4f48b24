// Package prompts holds what the product itself says to a model.
package prompts

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed text
var texts embed.FS

// Get returns an embedded prompt with each {{name}} filled, given as pairs.
func Get(file string, pairs ...string) string {
	raw, _ := texts.ReadFile("text/" + file)
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = "{{" + pairs[i] + "}}"
	}
	return strings.NewReplacer(pairs...).Replace(strings.TrimSpace(string(raw)))
}

// Correction is what a model is told after a slip.
func Correction(name string) string {
	for line := range strings.Lines(Get("corrections.txt")) {
		if text, ok := strings.CutPrefix(line, name+": "); ok {
			return strings.TrimSpace(text)
		}
	}
	panic("no correction for " + name)
}

// File shows a whole file in a code block.
func File(path, content string) string {
	return "File " + path + ":\n```\n" + strings.TrimSuffix(content, "\n") + "\n```"
}

// Lines shows a stretch of a file.
func Lines(path string, first, last int, content string) string {
	return fmt.Sprintf("Part of %s, lines %d-%d:\n%s", path, first, last, Block(content))
}

// Block puts text in a code block that no block within it can close.
func Block(content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += fence // adding one at a time would search a long run of them as many times
	}
	return fence + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}

// Part shows some of a file in a code block.
func Part(path, content string) string {
	return "Part of " + path + ":\n" + Block(content)
}

// Piped shows text that came with the task.
func Piped(content string) string { return "Piped input:\n" + Block(strings.TrimRight(content, "\n")) }
