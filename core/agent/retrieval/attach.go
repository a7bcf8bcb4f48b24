package retrieval

import (
	"context"

	"localagent/core/agent/window"
)

const (
	// MostNamed is how many files are attached because a task names them.
	MostNamed = 6
	// MostLookups is how many words of a text are tried as a file's name.
	MostLookups = 100
	// GatheredTokens is small, since every file that is beside the point misleads a small model.
	GatheredTokens = 1500
	// FoundBytes is how much of the project a model that calls tools by itself gets with its task.
	FoundBytes = 8000
	// readmeLines are shown of a README that does not fit whole.
	readmeLines = 30
)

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

// AttachReadme gives the README, or its start.
func (f *Files) AttachReadme(ctx context.Context, room int) string {
	for _, stem := range []string{"README", "readme", "Readme"} {
		for _, ending := range []string{".md", ".markdown", ".rst", ".txt", ""} {
			if name := stem + ending; f.session.Project.HasFile(name) && f.Readable(name) {
				if whole := f.AttachWithin(ctx, f.Target(name), room); whole != "" {
					return whole
				}
				return f.attachStretches(ctx, f.Target(name), []Lines{{1, readmeLines}}, room)
			}
		}
	}
	return ""
}
