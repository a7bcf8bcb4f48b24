package retrieval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/relevance"
)

const (
	// MostNamed is how many files are attached because a task names them.
	MostNamed = 6
	// MostLookups is how many words of a text are tried as a file's name.
	MostLookups = 100
	// GatheredTokens is small, since every file that is beside the point misleads a small model.
	GatheredTokens = 1500
	// excerptLines are shown of a file that does not fit whole.
	excerptLines = 30
)

// Ranker ranks the project's files for some clues.
type Ranker interface {
	Retrieve(context.Context, relevance.Clues) relevance.Leads
}

type keywordSearch struct{ session *core.Session }

func (k keywordSearch) Retrieve(ctx context.Context, clues relevance.Clues) relevance.Leads {
	if len(clues.Words) == 0 {
		return nil
	}
	result, _ := k.session.Do(ctx, "project.related", clues)
	leads, _ := result.(relevance.Leads)
	return leads
}

// AttachToTask reads the files given with a task and those that its text names,
// which saves the model a round trip for each.
func (f *Files) AttachToTask(ctx context.Context, given []string, task string) (files []string, err error) {
	names := slices.Concat(given, f.Existing(PathsIn(task), MostNamed))
	for i, name := range names {
		file, err := f.attach(ctx, name, f.window.ResultRoom()/len(names))
		if err != nil && i < len(given) {
			return nil, err
		}
		if file != "" {
			files = append(files, file)
		}
	}
	return files, nil
}

// attach gives a whole file without line numbers, which small models copy into edits.
func (f *Files) attach(ctx context.Context, name string, budget int) (string, error) {
	target := f.Target(name)
	if f.Attached[target] {
		return "", nil
	}
	result, err := f.Read(ctx, name)
	if err != nil {
		return "", err
	}
	f.Attached[target] = true
	return f.Present(target, result, budget), nil
}

// AttachWithin attaches a file only if it fits whole.
func (f *Files) AttachWithin(ctx context.Context, target string, room int) string {
	earlier, seen := f.Text[target]
	partial, shown := f.Partial[target], len(f.Shown)
	file, _ := f.attach(ctx, target, f.window.Size)
	if file == "" || window.Tokens(file) <= room {
		return file
	}
	delete(f.Attached, target)
	f.Text[target], f.Partial[target], f.Shown = earlier, partial, f.Shown[:shown]
	if !seen {
		delete(f.Text, target)
	}
	return ""
}

// Leads are the related files that are still to be attached.
func (f *Files) Leads(ctx context.Context, clues relevance.Clues) relevance.Leads {
	return slices.DeleteFunc(f.Retriever.Retrieve(ctx, clues),
		func(lead relevance.Lead) bool { return f.Attached[lead.Path] || !f.Readable(lead.Path) })
}

// AttachLead gives a file whole if it fits, and else the lines around the lead and
// around its word's last use: what is defined in one place is often listed in another.
func (f *Files) AttachLead(ctx context.Context, lead relevance.Lead, room int) string {
	if file := f.AttachWithin(ctx, lead.Path, room); file != "" {
		return file
	}
	first := max(lead.Line-excerptLines/6, 1)
	part := f.attachLines(ctx, lead.Path, first, first+excerptLines, room)
	if from := max(lead.Last-excerptLines/3, first+excerptLines+1); part != "" && lead.Last >= from {
		earlier := f.Text[lead.Path]
		if later := f.attachLines(ctx, lead.Path, from, lead.Last+excerptLines/10, room-window.Tokens(part)); later != "" {
			part, f.Text[lead.Path] = part+"\n\n"+later, earlier+"\n"+f.Text[lead.Path]
		}
	}
	if part != "" {
		f.Shown = append(f.Shown, Shown{Path: lead.Path, Text: part, Partial: true})
	}
	return part
}

func (f *Files) attachLines(ctx context.Context, path string, first, last, room int) string {
	result, err := f.session.Do(ctx, toolset.Read, map[string]any{"path": path, "start_line": first, "end_line": last})
	if err != nil || window.Tokens(result.Text()) > room {
		return ""
	}
	f.Paging = true
	f.Note(path, result)
	return fmt.Sprintf("Part of %s:\n%s", path, strings.TrimSuffix(result.Text(), "\n"))
}

// AttachReadme gives the README, or its start.
func (f *Files) AttachReadme(ctx context.Context, room int) string {
	for _, stem := range []string{"README", "readme", "Readme"} {
		for _, ending := range []string{".md", ".markdown", ".rst", ".txt", ""} {
			if name := stem + ending; f.session.Project.HasFile(name) && f.Readable(name) {
				return f.AttachLead(ctx, relevance.Lead{Path: f.Target(name)}, room)
			}
		}
	}
	return ""
}
