package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const indexQuery = "the reader reports no progress after too many empty reads"

// index times "file find" with and without its stored table, in a tree and in a copy of every fourth file of it.
func (b *bench) index() error {
	tree, err := b.searchedTree()
	if err != nil {
		return err
	}
	quarter := filepath.Join(b.scratch, "quarter")
	sizes, err := copyQuarter(tree, quarter)
	if err != nil {
		return err
	}
	if b.shrink == 1 {
		time.Sleep(2 * time.Second) // A file that was just written is read anew each time.
	}
	var entrants []func() (sample, error)
	for _, folder := range []string{tree, quarter} {
		p, err := b.newPlace()
		if err != nil {
			return err
		}
		p.project = folder
		if _, err := p.run(b.binary, "project", "approve", ".", "--yes"); err != nil {
			return err
		}
		entrants = append(entrants, b.finding(p, true), b.finding(p, false))
	}
	results, err := race(min(b.rounds, 9), entrants...)
	if err != nil {
		return err
	}
	t := table{"Index", [][]string{{"`file find`", "Text", "Time", "CPU", "Peak memory"}}}
	for i, name := range []string{"Cold", "Warm", "Cold, a quarter of the files", "Warm, a quarter of the files"} {
		t.add(name, amount(sizes[i/2], "MB"), amount(results[i].whole, "ms"), amount(results[i].processor, "ms"), amount(results[i].megabytes, "MB"))
	}
	b.details = append(b.details, t)
	cold, warm := results[0], results[1]
	b.judge("Find, cold", "ms", cold.whole, figure{3000, "the goal"}, 1)
	b.judge("Find, warm", "ms", warm.whole, figure{200, "the goal"}, 1)
	b.judge("Find, peak memory", "MB", cold.megabytes, figure{200, "the goal"}, 1)
	b.judge("Find, cold, CPU", "ms", cold.processor, figure{results[2].processor, "a quarter of the files"}, 4)
	b.judge("Find, warm, CPU", "ms", warm.processor, figure{results[3].processor, "a quarter of the files"}, 4)
	return nil
}

func (b *bench) finding(p place, cold bool) func() (sample, error) {
	return func() (sample, error) {
		tables, _ := filepath.Glob(filepath.Join(p.data(), "projects", "*", "index"))
		if cold && len(tables) > 0 {
			if err := os.RemoveAll(tables[0]); err != nil {
				return sample{}, err
			}
		}
		self, err := os.Executable()
		if err != nil {
			return sample{}, err
		}
		s, err := p.run(self, weighWord, b.binary, "file", "find", indexQuery)
		kilobytes, _ := strconv.ParseFloat(strings.TrimSpace(s.output), 64)
		s.megabytes = kilobytes / 1024
		return s, err
	}
}

// copyQuarter returns the megabytes of the files that a search reads, in the tree and in the copy.
func copyQuarter(tree, to string) (megabytes [2]float64, err error) {
	count := 0
	err = filepath.WalkDir(tree, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		if err != nil || len(content) > 1<<20 {
			return err
		}
		megabytes[0] += float64(len(content)) / (1 << 20)
		if count++; count%4 != 1 {
			return nil
		}
		megabytes[1] += float64(len(content)) / (1 << 20)
		return write(filepath.Join(to, strings.TrimPrefix(name, tree)), string(content))
	})
	if err == nil && count == 0 {
		err = fmt.Errorf("%s has no files", tree)
	}
	return megabytes, err
}
