// Package editor opens a file in the user's own text editor.
package editor

import (
	"context"
	"os"
	"path"
	"runtime"
	"strings"
	"time"
	"unicode"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/process/shelltext"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// Operations returns the package's operations. None is a model's tool.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: editorOperation, Internal: true}, openEditor),
	}
}

const (
	editorOperation = "editor.open"
	maxEdited       = 64 << 20
)

// Edit opens a text in the person's editor, and returns what they saved. The
// name's extension tells the editor the language.
func Edit(ctx context.Context, s *core.Session, name, content string) (string, error) {
	result, err := s.Do(ctx, editorOperation, editArgs{name, content})
	if err != nil {
		return "", err
	}
	return result.Text(), nil
}

type editArgs struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type edited string

func (e edited) Text() string { return string(e) }

func openEditor(_ context.Context, s *core.Session, args editArgs) (*core.Plan, error) {
	return Plan(s, "editor", func(_ context.Context, edit func(name string) error) (core.Result, error) {
		// A folder of its own also catches the editor's backup and swap files.
		folder := "editing/" + store.NewID(8)
		name := folder + "/" + safeFileName(args.Name)
		defer func() { _ = s.Data.RemoveFolder(folder) }()
		if err := s.Data.WriteUnsynced(name, []byte(args.Text)); err != nil {
			return nil, err
		}
		if err := edit(name); err != nil {
			return nil, err
		}
		raw, err := store.ReadLimited(s.Data.Path(name), maxEdited)
		if err != nil {
			return nil, fault.New(fault.Failed, "Cannot read what the editor saved: %w", err).
				WithHint("Save the file under the name that it was opened with.")
		}
		if string(raw) == args.Text {
			return edited(args.Text), nil
		}
		return edited(text.Plain(raw)), nil
	})
}

// Plan is the plan of an operation that opens stored files in the person's editor.
func Plan(
	s *core.Session, target string, use func(ctx context.Context, edit func(name string) error) (core.Result, error),
) (*core.Plan, error) {
	if s.Origin != core.FromCLI {
		return nil, fault.New(fault.Denied, "Only the command line can open an editor.").WithHint("Run it in a terminal.")
	}
	action := policy.Action{Kind: policy.StateWrite, Target: target}
	return core.Simple(action.Kind, target, func(ctx context.Context, p core.Permit) (core.Result, error) {
		argv, err := editorCommand(s.Project.Root)
		if err != nil {
			return nil, err
		}
		return use(ctx, func(name string) error {
			before, _ := s.Data.Read(name)
			// Standard output may be a pipe, and is for results anyway.
			exit, err := process.Attach(ctx, p, process.Spec{Action: action, Argv: append(argv, s.Data.Path(name)), Stdout: os.Stderr})
			if err != nil {
				return err
			}
			if exit.Code != 0 {
				return fault.New(fault.Failed, "The editor %s ended with status %d.", argv[0], exit.Code).
					WithHint("Try again, or name another in VISUAL.")
			}
			if after, _ := s.Data.Read(name); exit.Duration < time.Second && string(after) == string(before) {
				s.Notice("The editor ended at once, with nothing changed. One that opens a window must be told to wait, as in: code --wait")
			}
			return nil
		})
	}), nil
}

// editorCommand is the person's editor, with its program resolved outside the project.
func editorCommand(root string) ([]string, error) {
	for _, variable := range []string{"VISUAL", "EDITOR"} {
		line := strings.TrimSpace(os.Getenv(variable))
		// A path with spaces is often set without quotes.
		if program, err := process.Find(line, root); line != "" && err == nil {
			return []string{program}, nil
		}
		argv, err := shelltext.Words(line, runtime.GOOS == "windows")
		if len(argv) > 0 {
			argv[0], err = process.Find(argv[0], root)
		}
		if err != nil {
			return nil, fault.New(fault.Config, "%s names an editor that cannot be started. %w", variable, err).
				WithHint("Set %s to your editor, such as nano or \"code --wait\".", variable)
		}
		if len(argv) > 0 {
			return argv, nil
		}
	}
	usual := []string{"nano", "vi"}
	if runtime.GOOS == "windows" {
		usual = []string{"notepad"}
	}
	for _, name := range usual {
		if program, err := process.Find(name, root); err == nil {
			return []string{program}, nil
		}
	}
	return nil, fault.New(fault.Config, "No editor was found.").WithHint("Set VISUAL to yours, such as nano or \"code --wait\".")
}

// safeFileName keeps a name's extension. It replaces the characters that a batch
// file would interpret, and adds a prefix so that the name is no Windows device.
func safeFileName(name string) string {
	const longest = 48
	letters := []rune(path.Base(strings.ReplaceAll(name, `\`, "/")))
	return "edit-" + strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".-_", r) {
			return r
		}
		return '_'
	}, string(letters[max(len(letters)-longest, 0):])), ".")
}
