package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"localagent/core"
)

const (
	relatedOperation = "project.related"
	mostClues        = 32
	mostGathered     = 4
	// gatheredTokens is small, since every file that is beside the point misleads a small model.
	gatheredTokens = 1500
	// excerptLines are shown of a file that does not fit whole.
	excerptLines = 30
)

// gather attaches the files that a task is probably about, since the smallest
// models do not look for them, or look in places that do not exist.
func (t *turn) gather(ctx context.Context) (files []string) {
	if t.mode != constrained || t.steer.failing != "" || !t.readable(".") {
		return nil
	}
	room := min(gatheredTokens, t.resultTokens())
	for _, content := range t.seen {
		room -= tokens(content)
	}
	take := func(leads core.Leads) {
		for _, lead := range leads {
			if len(t.seen) >= mostGathered || lead.Score < leads[0].Score/3 {
				break
			}
			// Beside a long file, one with fewer of the words is mostly prose that mentions them.
			if t.partial[leads[0].Path] && lead.Found < leads[0].Found {
				continue
			}
			if file := t.attachLead(ctx, lead, room); file != "" {
				files, room = append(files, file), room-tokens(file)
			}
		}
	}
	if len(t.seen) == 0 && t.steer.aim != toChange && aboutTheProject(t.task.Text) {
		if readme := t.attachReadme(ctx, room); readme != "" {
			return []string{readme}
		}
	}
	if len(t.seen) == 0 {
		leads := t.leads(ctx, core.Clues{Words: cluesIn(t.task.Text)})
		if take(leads); len(leads) > 1 && leads[0].Score > 1.2*leads[1].Score {
			t.steer.likeliest = leads[0].Path
		}
	}
	// An answer often lies in what those files call. A change rarely does.
	if t.steer.aim != toChange {
		var shown strings.Builder
		for _, path := range t.seenPaths() {
			shown.WriteString(t.seen[path] + "\n")
		}
		take(t.leads(ctx, core.Clues{Words: namesIn(shown.String()), Defining: true}))
	}
	// A small model heeds most what it read last.
	slices.Reverse(files)
	return files
}

// aboutTheProject reports whether a task asks about the whole, and so has no word to look for.
func aboutTheProject(task string) bool {
	const general = " app application brief briefly codebase describe explain give going here library overview package program project purpose repo repository short summarise summarize summary "
	return !slices.ContainsFunc(cluesIn(task), func(clue string) bool { return !among(general, clue) }) &&
		says(task, "project", "repo", "repository", "codebase", "library", "package", "program", "app", "application", "this")
}

func (t *turn) attachReadme(ctx context.Context, room int) string {
	for _, stem := range []string{"README", "readme", "Readme"} {
		for _, ending := range []string{".md", ".markdown", ".rst", ".txt", ""} {
			if name := stem + ending; t.person.Project.HasFile(name) && t.readable(name) {
				return t.attachLead(ctx, core.Lead{Path: t.target(name)}, room)
			}
		}
	}
	return ""
}

func (t *turn) related(ctx context.Context, clues core.Clues) core.Leads {
	if len(clues.Words) == 0 {
		return nil
	}
	result, _ := t.model.Do(ctx, relatedOperation, clues)
	leads, _ := result.(core.Leads)
	return leads
}

// leads are the related files that are still to be attached.
func (t *turn) leads(ctx context.Context, clues core.Clues) core.Leads {
	return slices.DeleteFunc(t.related(ctx, clues), func(lead core.Lead) bool { return t.attached[lead.Path] || !t.readable(lead.Path) })
}

// attachLead gives a file whole if it fits, and else the lines around the lead and
// around its word's last use: what is defined in one place is often listed in another.
func (t *turn) attachLead(ctx context.Context, lead core.Lead, room int) string {
	if file := t.attachWithin(ctx, lead.Path, room); file != "" {
		return file
	}
	first := max(lead.Line-excerptLines/6, 1)
	part := t.attachLines(ctx, lead.Path, first, first+excerptLines, room)
	if from := max(lead.Last-excerptLines/3, first+excerptLines+1); part != "" && lead.Last >= from {
		earlier := t.seen[lead.Path]
		if later := t.attachLines(ctx, lead.Path, from, lead.Last+excerptLines/10, room-tokens(part)); later != "" {
			part, t.seen[lead.Path] = part+"\n\n"+later, earlier+"\n"+t.seen[lead.Path]
		}
	}
	if part != "" {
		t.shown = append(t.shown, shownFile{path: lead.Path, text: part, partial: true})
	}
	return part
}

func (t *turn) attachLines(ctx context.Context, path string, first, last, room int) string {
	result, err := t.model.Do(ctx, readOperation, map[string]any{"path": path, "start_line": first, "end_line": last})
	if err != nil || tokens(result.Text()) > room {
		return ""
	}
	t.steer.paging = true
	t.noteSeen(path, result)
	return fmt.Sprintf("Part of %s:\n%s", path, strings.TrimSuffix(result.Text(), "\n"))
}

// cluesIn picks the words of a task that could occur in its files. A compound,
// such as an address or a version, counts whole and by its parts.
func cluesIn(task string) (clues []string) {
	const idle = " about after all also and any are because been before but can code could does each file files fix for from has have how into its just " +
		"like make need not now only other others our please really same should tell than that the their them then there they this too " +
		"use want was way what when where which who why will with would you your "
	for compound := range strings.FieldsSeq(strings.ToLower(task)) {
		compound = strings.TrimFunc(compound, func(r rune) bool { return !inName(r) })
		words := strings.FieldsFunc(compound, func(r rune) bool { return !inName(r) })
		if len(words) > 1 {
			words = append(words, compound)
		}
		for _, word := range words {
			if len(word) < 3 || among(idle, word) {
				continue
			}
			if word = stem(word); !slices.Contains(clues, word) && len(clues) < mostClues {
				clues = append(clues, word)
			}
		}
	}
	return clues
}

func stem(word string) string {
	for _, ending := range []string{"ing", "ed", "s"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 4 && !strings.HasSuffix(rest, "s") {
			return rest
		}
	}
	return word
}

// namesIn finds what code calls, and the files that it mentions.
func namesIn(code string) (names []string) {
	code = strings.ToLower(code)
	for start, end := 0, 0; start < len(code) && len(names) < mostClues; start = end + 1 {
		length := strings.IndexFunc(code[start:], func(r rune) bool { return r < unicode.MaxASCII && !inName(r) })
		if length < 0 {
			break
		}
		end = start + length
		name, inPath := code[start:end], start > 0 && (code[start-1] == '/' || code[start-1] == '\\')
		if len(name) >= 3 && (code[end] == '(' || inPath) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
