package index

import (
	"path"
	"strings"

	"localagent/core/outline"
)

// role is what a file is for, as far as its path tells.
type role int

const (
	source role = iota
	test
	document
	// borrowed is code that is rarely the place for a change: examples, copies and what programs wrote.
	borrowed
	// other is settings and data.
	other
)

func roleOf(target string) role {
	folders, original := path.Split(target)
	name := strings.ToLower(original)
	ending := path.Ext(name)
	stem := strings.TrimSuffix(name, ending)
	within := source
	for folder := range strings.SplitSeq(strings.ToLower(folders), "/") {
		switch folder {
		case "test", "tests", "__tests__", "testdata", "spec", "fixtures", "e2e":
			within = test
		case "vendor", "third_party", "dist", "example", "examples", "samples", "doc", "docs":
			within = borrowed
		default:
			if hasSuffix(folder, ".tests", ".test", "-test", "-tests") {
				within = test
			}
		}
	}
	switch {
	case hasSuffix(name, ".md", ".mdx", ".markdown", ".rst", ".adoc", "readme", "changes", "changelog", "license"):
		return document
	case within != source:
		return within
	case !isCode(name):
		return other
	case strings.HasPrefix(stem, "test_"), hasSuffix(stem, "_test", ".test", "_spec", ".spec", ".tests", "conftest"),
		hasSuffix(strings.TrimSuffix(original, path.Ext(original)), "Test", "Tests"):
		return test
	case hasSuffix(stem, ".min", ".pb", "_pb2", ".generated", "_generated", ".g", ".designer"):
		return borrowed
	}
	return source
}

// isCode also knows languages in which no definitions are found.
func isCode(name string) bool {
	return outline.IsCode(name) || hasSuffix(name, ".bat", ".cmd", ".clj", ".css", ".dart", ".erl", ".ex", ".exs", ".fs", ".hs", ".html",
		".jl", ".lua", ".m", ".ml", ".pl", ".r", ".scss", ".sql", ".tf", ".vb", ".zig")
}

// isMedia spares opening the files that are binary by their names.
func isMedia(target string) bool {
	switch strings.ToLower(path.Ext(target)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".mp3", ".mp4", ".wav", ".ttf", ".woff", ".woff2", ".zip", ".gz", ".jar":
		return true
	}
	return false
}

func hasSuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

// stemOf is a file's name up to its first dot.
func stemOf(target string) string {
	stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(target), "."), ".")
	return stem
}
