package retrieval

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/agent/internal/prompts"
	"localagent/core/agent/toolset"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/picture"
	"localagent/policy"
)

const (
	// maxMarked is how many files and folders one message can attach with @.
	maxMarked = 20
	// surroundingLines are shown on each side of a line that a task points at, in a file that does not fit.
	surroundingLines = 30
)

// Request is what comes with a message from the person.
type Request struct {
	// Text may name files. Folder is where a relative name is looked for before the project's root.
	Text, Folder string
	// HoldsCode is set when Text has code outside a code block, where an @ seldom marks a file.
	HoldsCode bool
	// Files and Images were handed over, so it is an error if one cannot be read.
	Files  []string
	Images []picture.File
	// NoVision says why the model cannot be given images, or is nil.
	NoVision error
}

// Attachments are what the model gets with that message.
type Attachments struct {
	Texts  []string
	Images []model.Image
}

// attacher serves one Request.
type attacher struct {
	Attachments
	files   *Files
	request Request
}

// AttachToTask reads what was given with a task and what its text names, which saves the model a round trip
// for each. The person is told what became of each image, and of each name with an @.
func (f *Files) AttachToTask(ctx context.Context, request Request) (Attachments, error) {
	a := attacher{files: f, request: request}
	for _, file := range request.Images {
		if err := a.addImage(file.Name, func() (model.Image, error) { return picture.Prepare(file) }); err != nil {
			return Attachments{}, err
		}
	}
	var wanted []mention
	for _, name := range request.Files {
		if target := f.Target(name); !slices.ContainsFunc(wanted, func(other mention) bool { return other.target == target }) {
			wanted = append(wanted, mention{name: name, path: name, target: target})
		}
	}
	given := len(wanted)
	wanted = a.withMentions(wanted)
	for i, m := range wanted {
		err := a.add(ctx, m, f.window.ResultRoom()/len(wanted))
		switch {
		case err == nil:
		case i < given, fault.Is(err, fault.Stopped, fault.Cancelled, fault.Limit):
			return Attachments{}, err
		case m.marked || picture.HasImageName(m.target):
			a.refuse(m.name, err)
		}
	}
	return a.Attachments, nil
}

// withMentions adds the files and folders that the text names, once each, and reports the marks that lead to none.
func (a *attacher) withMentions(wanted []mention) []mention {
	var missing, surplus []string
	marked, unmarked := 0, 0
	mentions := mentionsIn(a.request.Text, a.locate)
	markedTargets := map[string]bool{}
	for i, m := range mentions {
		if m.path != "" {
			mentions[i].target = a.files.Target(m.path)
			markedTargets[mentions[i].target] = markedTargets[mentions[i].target] || m.marked
		}
	}
	for _, m := range mentions {
		earlier := slices.IndexFunc(wanted, func(other mention) bool {
			return other.target == m.target && (other.lines == m.lines || !m.marked)
		})
		switch {
		case m.target == "":
			missing = append(missing, "@"+m.name)
		case earlier >= 0:
			wanted[earlier].marked = wanted[earlier].marked || m.marked
		case m.marked && marked == maxMarked:
			surplus = append(surplus, m.name)
		case m.marked:
			wanted, marked = append(wanted, m), marked+1
		case markedTargets[m.target]:
		case unmarked < MostNamed && (a.files.Readable(m.path) || policy.Outside(m.target)):
			wanted, unmarked = append(wanted, m), unmarked+1
		}
	}
	list := func(names []string) string {
		return window.Shorten(strings.Join(slices.Compact(names), ", "), longestPath)
	}
	if missing != nil && !a.request.HoldsCode {
		a.files.session.Notice("Not attached, since the project has no such file or folder: %s", list(missing))
	}
	if surplus != nil {
		a.files.session.Notice("Not attached, since a message takes at most %d with @: %s", maxMarked, list(surplus))
	}
	return wanted
}

// locate looks in the person's folder and then in the root. Nothing outside the project is looked at, but
// a path there that ends as an image's does is returned, since a dropped screenshot must not vanish.
func (a *attacher) locate(name string, marked bool) string {
	project, places := a.files.session.Project, []string{name}
	rooted := filepath.VolumeName(name) != "" || strings.ContainsRune(`/\`, rune(name[0]))
	if a.request.Folder != "" && a.request.Folder != project.Root && !rooted {
		places = []string{a.request.Folder + "/" + name, name}
	}
	for _, place := range places {
		target := a.files.Target(place)
		dropped := rooted && !strings.HasPrefix(name, "//") && policy.Outside(target) && picture.HasImageName(name)
		if project.HasFile(target) || marked && project.HasFolder(target) || dropped {
			return place
		}
	}
	return ""
}

func (a *attacher) add(ctx context.Context, m mention, budget int) error {
	s := a.files.session
	switch {
	case picture.HasImageName(m.target) && policy.Outside(m.target):
		return fault.New(fault.Denied, "Denied: %s is outside the project.", m.target).WithHint("Copy it into the project.")
	case s.Project.HasFolder(m.target):
		return a.addFolder(ctx, m, budget)
	case picture.HasImageName(m.target):
		return a.addImage(m.target, func() (model.Image, error) { return core.Do[model.Image](ctx, s, imageOperation, imageArgs{m.path}) })
	case m.marked && m.lines != Lines{}:
		return a.addLines(ctx, m, budget)
	}
	return a.addFile(ctx, m, budget)
}

func (a *attacher) addFile(ctx context.Context, m mention, budget int) error {
	f := a.files
	read, err := core.Do[Excerpt](ctx, f.session, toolset.Read, map[string]any{"path": m.path})
	if err != nil {
		return err
	}
	fits := read.Whole() && window.Tokens(read.Plain()) <= budget
	if !fits && m.lines != (Lines{}) {
		around := m
		around.lines = Lines{max(m.lines.Start-surroundingLines, 1), max(m.lines.End, m.lines.End+surroundingLines)}
		if a.addLines(ctx, around, budget) == nil {
			return nil
		}
	}
	f.Attached[m.target] = true
	a.Texts = append(a.Texts, f.Present(m.target, read, budget))
	if fits {
		a.announce(m, "")
	} else {
		a.announce(m, " in part, since it is too long. The model can read the rest")
	}
	return nil
}

// addLines gives as many of the lines as fit, from the first.
func (a *attacher) addLines(ctx context.Context, m mention, budget int) error {
	f := a.files
	args := map[string]any{"path": m.path, "start_line": m.lines.Start, "end_line": m.lines.End}
	read, err := core.Do[Excerpt](ctx, f.session, toolset.Read, args)
	if err != nil {
		return err
	}
	length, last := 0, m.lines.Start-1
	for line := range strings.Lines(read.Plain()) {
		budget -= window.Tokens(line)
		if budget < 0 && length > 0 {
			break
		}
		length, last = length+len(line), last+1
	}
	content := read.Plain()[:length]
	shown := Shown{Path: m.target, Text: prompts.Lines(m.target, m.lines.Start, last, content), Partial: true}
	if !f.Has(m.target) || f.Partial[m.target] {
		f.Text[m.target], f.Partial[m.target] = f.Text[m.target]+content, true
	}
	f.Attached[m.target], f.Paging, f.Shown, a.Texts = true, true, append(f.Shown, shown), append(a.Texts, shown.Text)
	detail := fmt.Sprintf(", lines %d-%d", m.lines.Start, last)
	if length < len(read.Plain()) {
		detail += ". The others do not fit, but the model can read them"
	}
	a.announce(m, detail)
	return nil
}

func (a *attacher) addFolder(ctx context.Context, m mention, budget int) error {
	listing, err := a.files.session.Do(ctx, toolset.List, map[string]any{"path": m.path})
	if err != nil {
		return err
	}
	a.Texts = append(a.Texts, "Folder "+m.target+"/:\n"+strings.TrimSpace(window.Clip(listing.Text(), budget)))
	a.announce(m, "/, as a list of its files")
	return nil
}

// addImage reads an image only for a model that may see it. One that is not sent is no error, and the model is told too.
func (a *attacher) addImage(name string, read func() (model.Image, error)) error {
	s, w := a.files.session, a.files.window
	if a.request.NoVision != nil {
		a.refuse(name, a.request.NoVision)
		a.Texts = append(a.Texts, "[The image "+name+" is left out, since you cannot see images.]")
		return nil
	}
	image, err := read()
	if err != nil {
		return err
	}
	image.Name = s.Mask.Text(image.Name)
	if size := window.ImageTokens(append(slices.Clip(a.Images), image)); size > w.Room()*3/4 {
		return fault.New(fault.TooLarge, "With %s, the images are about %d tokens, too much for the model's context of %d.", name, size, w.Size).
			WithHint("Crop it, or raise --context.")
	}
	a.Images = append(a.Images, image)
	a.Texts = append(a.Texts, fmt.Sprintf("Image %d of this message: %s", len(a.Images), image.Name))
	s.Notice("Attached %s.", image.Text())
	return nil
}

func (a *attacher) announce(m mention, detail string) {
	if m.marked {
		a.files.session.Notice("Attached %s%s.", m.target, detail)
	}
}

func (a *attacher) refuse(name string, err error) {
	why := fault.From(err)
	a.files.session.Notice("%s", strings.TrimSpace(name+" was not attached. "+why.Message+" "+why.Hint))
}
