package skills

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

//go:embed starter.md
var starter string

type newArgs struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty" help:"what it does and when to use it, which is all that a model sees at first"`
	Project     bool   `json:"project,omitempty" help:"put it in this project, and not in the data folder"`
}

type created struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

func (c created) Text() string {
	return fmt.Sprintf("Wrote %s. Edit it, then check it with: localagent skill show %s", c.Path, c.Name)
}

func create(_ context.Context, s *core.Session, args newArgs) (*core.Plan, error) {
	name := strings.ToLower(strings.TrimSpace(args.Name))
	if store.CheckName(name) != nil || strings.Contains(name, "_") || strings.Contains(name+"-", "--") {
		return nil, fault.New(fault.Usage, "%.80q cannot be a skill's name.", name).
			WithHint("Use up to %d letters and digits, with single hyphens between them, and no name of a Windows device.", maxName)
	}
	description := cmp.Or(text.OneLine(args.Description), "Say what this skill does, and when to use it.")
	if utf8.RuneCountInString(description) > maxDescription {
		return nil, fault.New(fault.Usage, "The description is longer than %d characters.", maxDescription).
			WithHint("Put the rest in the instructions.")
	}
	content := strings.NewReplacer("{{name}}", name, "{{description}}", strconv.Quote(description)).Replace(starter)
	made := folder{name: name, place: personalFolder + "/" + name, inProject: args.Project}
	if args.Project {
		made.place = projectFolder + "/" + name
	}
	return core.Simple(policy.StateWrite, "skill "+name, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		if err := made.write(ctx, s, content); err != nil {
			return nil, err
		}
		return created{name, filepath.Join(made.path(s), mainFile)}, nil
	}), nil
}

func (f folder) write(ctx context.Context, s *core.Session, content string) error {
	if !f.inProject {
		unlock, err := s.Data.Lock(ctx, personalFolder)
		if err != nil {
			return err
		}
		defer unlock()
	}
	for _, other := range folders(s) {
		if other.name == f.name && (f.inProject || !other.inProject) {
			return fault.New(fault.Conflict, "%s exists already, and was left alone.", other.path(s)).WithHint("Edit it, or use another name.")
		}
	}
	if !f.inProject {
		return s.Data.Write(f.place+"/"+mainFile, []byte(content))
	}
	// In the project it is a change like any other: shown, confirmed, and open to undo.
	writer := *s
	if s.Yes == "skill.new" {
		writer.Yes = "write_file"
	}
	_, err := writer.Do(ctx, "write_file", map[string]any{"path": f.place + "/" + mainFile, "content": content})
	return err
}
