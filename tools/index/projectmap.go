package index

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/outline"
	"localagent/core/text"
)

const (
	// A map gives the definitions of at most so many files, in about so many bytes for each.
	mostMapped  = 12
	mappedBytes = 100
)

// projectMap describes the project in so many bytes: every file if they fit in half of that, and else what
// is at the top; then what the likeliest files define. all is set if every file is named.
func (r *reader) projectMap(c *catalog, ranked []*rankedFile, passages []*rankedPassage, room int) (drawn string, all []string) {
	const separator = ", "
	fitting := func(names []string) int {
		size := 0
		for i, name := range names {
			if size += len(name) + len(separator); size > room/2 {
				return i
			}
		}
		return len(names)
	}
	all = []string{}
	for _, f := range c.files {
		if !isHidden(f.path) && len(all) < room {
			all = append(all, f.path)
		}
	}
	if len(all) == 0 {
		return "", all
	}
	slices.SortStableFunc(all, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	names := all
	if fitting(all) < len(all) || c.cut {
		names, all = topOf(c.files), nil
		if count := fitting(names); count < len(names) {
			names = append(names[:count], "...")
		}
	}
	drawn = text.EscapeLine(strings.Join(names, separator))
	for _, f := range mapped(ranked, passages) {
		if len(drawn)+len(f.path) > room {
			break
		}
		defined := r.namesOf(f, passages)
		if line := "\n" + text.EscapeLine(f.path+": "+strings.Join(defined, separator)); len(defined) > 0 && len(drawn+line) <= room {
			drawn += line
		}
	}
	return drawn, all
}

func isHidden(target string) bool {
	return strings.HasPrefix(target, ".") || strings.Contains(target, "/.")
}

// topOf names the folders at the top, each with its number of files, and then the files there.
func topOf(files []file) []string {
	var folders, names []string
	counts := map[string]int{}
	for _, f := range files {
		switch name, _, inFolder := strings.Cut(f.path, "/"); {
		case isHidden(f.path):
		case !inFolder:
			names = append(names, name)
		default:
			if counts[name] == 0 {
				folders = append(folders, name)
			}
			counts[name]++
		}
	}
	for i, folder := range folders {
		folders[i] = fmt.Sprintf("%s/ (%d)", folder, counts[folder])
	}
	return append(folders, names...)
}

// mapped are the files of the best passages, and then the best of the other source.
func mapped(ranked []*rankedFile, passages []*rankedPassage) (files []*rankedFile) {
	add := func(f *rankedFile) {
		if len(files) < mostMapped && f.length > 0 && outline.IsCode(f.path) && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	for _, p := range passages {
		add(p.file)
	}
	for _, f := range ranked {
		if f.role == source {
			add(f)
		}
	}
	return files
}

// namesOf lists a file's functions and types: those with the best passages, and then the outermost.
func (r *reader) namesOf(f *rankedFile, passages []*rankedPassage) (names []string) {
	size := 0
	add := func(d outline.Definition) {
		if size < mappedBytes && d.Kind != outline.Value && !slices.Contains(names, d.FullName()) {
			names, size = append(names, d.FullName()), size+len(d.FullName())+len(", ")
		}
	}
	for _, p := range passages {
		if p.file == f && p.owner != nil {
			add(*p.owner)
		}
	}
	for depth := range 2 {
		for _, d := range r.read(f).Definitions {
			if d.Depth == depth {
				add(d)
			}
		}
	}
	return names
}
