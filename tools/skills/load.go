package skills

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/text"
)

type showArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitempty" help:"one of its other files"`
}

type loadArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitempty" help:"one of its other files"`
	Page int    `json:"page,omitempty"`
}

// document is a skill's instructions, or another of its files.
type document struct {
	entry
	// File is empty for the instructions, which come with the names of the other Files.
	File    string   `json:"file,omitempty"`
	Content string   `json:"content"`
	Files   []string `json:"files,omitempty"`

	moreFiles bool
}

func (d document) Text() string {
	if d.File != "" {
		return d.Content
	}
	rows := [][]string{{"Skill", d.Name + " (" + d.Source + ")"}, {"Folder", d.Path}, {"Description", d.Description}}
	if d.Compatibility != "" {
		rows = append(rows, []string{"Needs", d.Compatibility})
	}
	if len(d.Files) > 0 {
		rows = append(rows, []string{"Files", d.fileNames()})
	}
	for _, warning := range d.Warnings {
		rows = append(rows, []string{"Note", warning})
	}
	return strings.TrimRight(present.Table(rows), "\n") + "\n\n" + d.Content
}

func (d document) fileNames() string {
	names := text.EscapeLine(strings.Join(d.Files, ", "))
	if d.moreFiles {
		names += ", and more"
	}
	return names
}

func show(_ context.Context, s *core.Session, args showArgs) (*core.Plan, error) {
	return readPlan(s, args, func(d document) (core.Result, error) { return d, nil })
}

func load(_ context.Context, s *core.Session, args loadArgs) (*core.Plan, error) {
	return readPlan(s, showArgs{args.Name, args.File}, func(d document) (core.Result, error) { return excerpt{d, max(args.Page, 1)}, nil })
}

// excerpt is one page of a document, for a model.
type excerpt struct {
	document
	page int
}

func (e excerpt) Text() string { return e.Within(func(string) bool { return true }) }

// Within makes the pages small enough that a short context cuts none of them.
func (e excerpt) Within(fits func(string) bool) string {
	const smallest = 512
	all := e.pages(maxPage)
	for size := maxPage / 2; size > smallest && slices.ContainsFunc(all, func(page string) bool { return !fits(page) }); size /= 2 {
		all = e.pages(size)
	}
	if e.page > len(all) {
		return fmt.Sprintf("There is no page %d: it ends on page %d.", e.page, len(all))
	}
	return all[e.page-1]
}

// pages each say what they are from, and where to read on.
func (d document) pages(size int) []string {
	heading, content := "Skill "+d.Name+":\n", d.Content
	if d.File != "" {
		heading = "File " + text.EscapeLine(d.File) + " of the skill " + d.Name + ":\n"
	}
	if len(d.Files) > 0 {
		content += "\n[Its other files, which load_skill reads by file and nothing runs: " + d.fileNames() + "]"
	}
	all := paginate(content, size)
	for i := range all {
		all[i] = heading + all[i]
		if i+1 < len(all) {
			all[i] += fmt.Sprintf("\n[Page %d of %d. Read on with page %d.]", i+1, len(all), i+2)
		}
	}
	return all
}

// readPlan plans to read a skill, and to make a result of it.
func readPlan(s *core.Session, args showArgs, present func(document) (core.Result, error)) (*core.Plan, error) {
	f, err := find(s, args.Name)
	if err != nil {
		return nil, err
	}
	file, err := relativeFile(args.File)
	if err != nil {
		return nil, err
	}
	main := f.main(s)
	if file == "." || strings.EqualFold(file, mainFile) || strings.EqualFold(file, main) {
		file = main
	}
	return &core.Plan{Actions: append(f.actions(s, main), f.actions(s, file)...),
		Execute: func(_ context.Context, p core.Permit) (_ core.Result, err error) {
			d := document{entry: entry{Name: f.name, Source: f.source(), Path: f.path(s)}}
			// A folder that is not a valid skill must not be usable for reading files.
			d.skill, err = f.skill(s, under(s, p))
			if err != nil {
				return nil, err
			}
			d.Content = d.body
			if file == main {
				d.Files, d.moreFiles = f.otherFiles(s, p, main)
			} else {
				d.File = file
				d.Content, err = f.read(s, under(s, p), file)
			}
			if err != nil {
				return nil, err
			}
			// Mask before paging, which could separate a secret from the text that identifies it.
			if !s.Origin.Person() {
				d.Content = s.Mask.Text(d.Content)
			}
			return present(d)
		}}, nil
}

// paginate parts text at the ends of lines where it can, and else between characters.
func paginate(content string, size int) (all []string) {
	for len(content) > size {
		page := text.Head(content, size)
		if end := strings.LastIndexByte(page, '\n'); end > size/2 {
			page = page[:end+1]
		}
		all, content = append(all, page), content[len(page):]
	}
	return append(all, content)
}
