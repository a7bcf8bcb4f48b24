package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// crowded compares the start of a run in a large, long-used project with that in a new one.
func (b *bench) crowded() error {
	empty, err := b.approvedPlace()
	if err != nil {
		return err
	}
	full, err := b.loadedPlace(load{files: 100_000, changes: 1000, records: 1_000_000}.times(1, b.shrink))
	defer os.RemoveAll(full.project)
	if err != nil {
		return err
	}
	results, err := race(b.rounds, b.reading(entrant{b.product(), full}, 0), b.reading(entrant{b.product(), empty}, 0))
	if err != nil {
		return err
	}
	b.judge("Start with 100,000 files, a million audit records and 1,000 changes",
		"ms", results[0].first, figure{results[1].first, "a new project"}, 1.5)
	return nil
}

// growth times commands in a project of a usual size, and in one with ten times as much of everything.
func (b *bench) growth() error {
	usual := load{files: 1000, notes: 1000, conversations: 100, changes: 100, records: 10_000}.times(1, b.shrink)
	var places []place
	for _, l := range []load{usual, usual.times(10, 1)} {
		p, err := b.loadedPlace(l)
		if err != nil {
			return err
		}
		places = append(places, p)
	}
	t := table{"Ten times as much", [][]string{{"Command", "Usual", "Ten times", "Ratio", "Ratio of CPU"}}}
	row := func(name string, entrants ...func() (sample, error)) error {
		results, err := race(min(b.rounds, 9), entrants...)
		if err == nil {
			t.add(name, amount(results[0].whole, "ms"), amount(results[1].whole, "ms"),
				fmt.Sprintf("%.1f", results[1].whole/results[0].whole), fmt.Sprintf("%.1f", results[1].processor/results[0].processor))
		}
		return err
	}
	for _, lines := range growthCommands() {
		last := lines[len(lines)-1]
		if err := row("`"+strings.ReplaceAll(last, "#", "")+"`", b.commands(places[0], lines), b.commands(places[1], lines)); err != nil {
			return err
		}
	}
	for _, flags := range [][]string{nil, {"--continue"}} {
		a := b.product(flags...)
		if err := row("`"+strings.Join(append([]string{"run"}, flags...), " ")+"`, one reply",
			b.reading(entrant{a, places[0]}, 0), b.reading(entrant{a, places[1]}, 0)); err != nil {
			return err
		}
	}
	b.details = append(b.details, t)
	return nil
}

// turns compares the CPU time of a run of 500 steps with that of one of 50.
func (b *bench) turns() error {
	few := (50 + b.shrink - 1) / b.shrink
	p, err := b.approvedPlace()
	if err == nil {
		err = p.writeNotes(10 * few)
	}
	if err != nil {
		return err
	}
	e := entrant{b.product(), p}
	results, err := race(b.rounds, b.reading(e, few), b.reading(e, 10*few))
	if err == nil {
		b.judge("CPU time of 500 reads", "ms", results[1].processor, figure{results[0].processor, "50 reads"}, 11)
	}
	return err
}

// growthCommands are lists of command lines, of which the last is timed. A # is the
// number of the round, FILE holds new text, and ID is the id that the line before gave.
func growthCommands() [][]string {
	const propose, remember = "change propose note0.txt --from FILE", "memory add Fact#"
	all := [][]string{
		{propose}, {propose, "change show ID"}, {propose, "change apply ID --yes"}, {propose, "change apply ID --yes", "change undo --yes"},
		{remember}, {remember, "memory forget ID --yes"},
	}
	for _, line := range []string{
		"file list", "file read note1.txt", "file search absent", "change list",
		"memory list", "memory search store s5", "history list", "history show",
		"audit tail", "audit verify", "project status", "policy explain write note1.txt", "command list", "workflow list", "profile list",
	} {
		all = append(all, []string{line})
	}
	if onPath("git") {
		all = append(all, []string{"git status"})
	}
	return all
}

func (b *bench) commands(p place, lines []string) func() (sample, error) {
	round := 0
	return func() (s sample, err error) {
		round++
		draft := p.home + "/draft.txt"
		if err := write(draft, fmt.Sprintln(noteLine(0), lines, round)); err != nil {
			return s, err
		}
		id := ""
		for _, line := range lines {
			argv := strings.Fields(strings.NewReplacer("#", fmt.Sprint(len(lines), "x", round), "ID", id).Replace(line))
			if at := slices.Index(argv, "FILE"); at >= 0 {
				argv[at] = draft
			}
			s, err = p.run(slices.Concat([]string{b.binary, "--json"}, argv)...)
			if err != nil {
				return s, err
			}
			_, id, _ = strings.Cut(strings.ReplaceAll(s.output, " ", ""), `"id":"`)
			id, _, _ = strings.Cut(id, `"`)
		}
		return s, nil
	}
}
