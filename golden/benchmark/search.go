package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// query matches too few lines for a search to end early.
type query struct{ kind, pattern string }

func queries() []query {
	return []query{
		{"literal", "ErrNoProgress"},
		{"expression", `func \(\w+ \*Reader\) Read\w*\(`},
		{"any letter case", `(?i)deadline exceeded`},
		{"alternatives", `ErrNoProgress|ErrShortBuffer|ErrBadPattern`},
		{"no literal", `[A-Z]{5}[a-z]{9}[A-Z]`},
	}
}

// searchedTree is the folder that was named, or else Go's own source.
func (b *bench) searchedTree() (string, error) {
	if b.tree != "" {
		return filepath.Abs(b.tree)
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(strings.TrimSpace(string(root)), "src"), err
}

func (b *bench) search() error {
	p, err := b.newPlace()
	if err != nil {
		return err
	}
	p.project, err = b.searchedTree()
	if err != nil {
		return err
	}
	if _, err := p.run(b.binary, "project", "approve", ".", "--yes"); err != nil {
		return err
	}
	t := table{"Search", [][]string{{"Pattern", "Lines", "localagent", "Its CPU", "ripgrep", "Its CPU"}}}
	for _, q := range queries() {
		entrants := []func() (sample, error){func() (sample, error) { return p.run(b.binary, "file", "search", "--json", q.pattern) }}
		if onPath("rg") {
			// These flags make it look at the files that the product looks at.
			entrants = append(entrants, func() (sample, error) {
				return p.run("rg", "--no-config", "--hidden", "--glob=!.git", "--no-require-git", "--line-number", "--path-separator=/", q.pattern, ".")
			})
		}
		results, err := race(b.rounds, entrants...)
		if err != nil {
			return err
		}
		lines, err := linesFound(results[0].output)
		if err != nil {
			return fmt.Errorf("%s: %w", q.pattern, err)
		}
		row, other := []string{
			"`" + q.pattern + "`", fmt.Sprint(len(lines)), amount(results[0].whole, "ms"), amount(results[0].processor, "ms"), "", "",
		}, figure{}
		if len(results) > 1 {
			if theirs := linesOfRipgrep(results[1].output); !slices.Equal(lines, theirs) {
				return fmt.Errorf("%s: the product found %v, and ripgrep %v", q.pattern, lines, theirs)
			}
			other = figure{results[1].whole, "ripgrep" + p.version("rg")}
			row[4], row[5] = amount(results[1].whole, "ms"), amount(results[1].processor, "ms")
		}
		t.add(row...)
		b.judge("Search, "+q.kind, "ms", results[0].whole, other, 1.5)
	}
	b.details = append(b.details, t)
	return nil
}

func linesFound(output string) (lines []string, err error) {
	var document struct {
		Result struct {
			Truncated bool
			Matches   []struct {
				Path string
				Line int
			}
		}
	}
	if err := json.Unmarshal([]byte(output), &document); err != nil {
		return nil, err
	}
	if document.Result.Truncated {
		return nil, fmt.Errorf("the search ended early, at %d matches", len(document.Result.Matches))
	}
	for _, match := range document.Result.Matches {
		lines = append(lines, fmt.Sprint(match.Path, ":", match.Line))
	}
	slices.Sort(lines)
	return lines, nil
}

func linesOfRipgrep(output string) (lines []string) {
	for line := range strings.Lines(output) {
		if parts := strings.SplitN(strings.TrimPrefix(line, "./"), ":", 3); len(parts) == 3 {
			lines = append(lines, parts[0]+":"+parts[1])
		}
	}
	slices.Sort(lines)
	return lines
}
