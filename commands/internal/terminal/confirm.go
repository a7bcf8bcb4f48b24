package terminal

import (
	"context"
	"fmt"
	"strings"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/fault"
	"localagent/policy"
)

// Confirmer asks the pipeline's questions on the terminal.
type Confirmer struct {
	Streams  *Streams
	Progress *Progress
	// Edit opens text in the person's editor, and returns it as they left it.
	Edit func(ctx context.Context, name, content string) (string, error)
}

// option is one line of the menu. Its answer may be empty, to ask again.
type option struct {
	label  string
	answer func() (core.Answer, error)
}

// Confirm shows the preview and waits for a choice.
func (c *Confirmer) Confirm(ctx context.Context, request core.Request) (core.Answer, error) {
	c.Progress.Settle()
	c.Streams.Err.Preview(request.Preview)
	for _, asked := range request.Asked {
		if !strings.HasPrefix(asked.Rule, "builtin:") && asked.Rule != policy.RuleFloor {
			c.Streams.Err.Line(Dim, fmt.Sprintf("  %s: %s (rule %s)", asked.Action, asked.Reason, asked.Rule))
		}
	}
	// The questions that follow from the first keep the keyboard.
	release, err := c.Streams.holdKeyboard(ctx)
	if err != nil {
		return core.Answer{}, err
	}
	defer release()
	options := c.options(ctx, request)
	labels := make([]string, len(options))
	for i, option := range options {
		labels[i] = option.label
	}
	for {
		chosen, err := c.Streams.Select(ctx, request.Preview.Question, labels...)
		if err != nil {
			return core.Answer{}, err
		}
		if answer, err := options[chosen].answer(); err != nil || answer.Choice != "" {
			return answer, err
		}
	}
}

func (c *Confirmer) options(ctx context.Context, request core.Request) []option {
	plainly := func(label string, choice core.Choice) option {
		return option{label, func() (core.Answer, error) { return core.Answer{Choice: choice}, nil }}
	}
	var options []option
	if request.Sandboxable {
		options = append(options, plainly("Go on in a sandbox, and review everything at the end", core.InSandbox),
			plainly("Always use a sandbox in this project", core.AlwaysInSandbox))
	}
	options = append(options, plainly("Yes", core.Once))
	if request.Grantable {
		targets, forRun := request.Asked[0].Action.String(), "Yes, and do not ask again in this run"
		if len(request.Asked) > 1 {
			targets = fmt.Sprintf("these %d files", len(request.Asked))
		}
		if len(request.Preview.Files) > 0 {
			forRun = "Yes, and to all edits in this run"
		}
		if !request.Lasting {
			options = append(options, plainly(forRun, core.ForRun))
		}
		options = append(options, plainly("Always, in this project: "+targets, core.Always))
	}
	if files := request.Preview.Files; request.Pickable {
		if len(files) > 1 || len(files[0].Hunks) > 1 && !files[0].Binary {
			options = append(options, option{"Pick files and hunks", func() (core.Answer, error) { return c.pick(ctx, files) }})
		}
		if request.Preview.Proposed != nil && len(editable(files)) > 0 {
			options = append(options, option{"Edit the result first", func() (core.Answer, error) { return c.edit(ctx, request.Preview) }})
		}
	}
	if request.Preview.Review != nil && request.Origin == core.FromModel {
		sendBack := option{"Say what is wrong, and let the model go on", func() (core.Answer, error) {
			reason, err := c.Streams.Input(ctx, "What is wrong?", "")
			if strings.TrimSpace(reason) == "" {
				return core.Answer{}, err // a no with no reason would drop the work
			}
			return core.Answer{Choice: core.No, Reason: reason}, err
		}}
		return append(options, sendBack, plainly("Keep it for later", core.Unanswered), plainly("No, drop it", core.No))
	}
	options = append(options, plainly("No", core.No))
	if request.Origin == core.FromModel {
		options = append(options, option{"No, and tell the model why", func() (core.Answer, error) {
			reason, err := c.Streams.Input(ctx, "Why not?", "")
			return core.Answer{Choice: core.No, Reason: reason}, err
		}})
	}
	return options
}

func (c *Confirmer) pick(ctx context.Context, files []diff.File) (core.Answer, error) {
	picks := map[string]core.Pick{}
	for _, file := range files {
		choices := []string{"Take it", "Leave it"}
		if len(file.Hunks) > 1 && !file.Binary {
			choices = append(choices, "Pick hunks")
		}
		chosen, err := c.Streams.Select(ctx, fmt.Sprintf("%s (%s, +%d -%d)", file.Path, file.Status, file.Added, file.Removed), choices...)
		if err != nil {
			return core.Answer{}, err
		}
		switch chosen {
		case 0:
			picks[file.Path] = core.Pick{}
		case 2:
			hunks, err := c.pickHunks(ctx, file)
			if err != nil {
				return core.Answer{}, err
			}
			if len(hunks) > 0 {
				picks[file.Path] = core.Pick{Hunks: hunks}
			}
		}
	}
	return core.Answer{Choice: core.Once, Picks: picks}, nil
}

func (c *Confirmer) pickHunks(ctx context.Context, file diff.File) (taken []int, err error) {
	for i := range file.Hunks {
		one := file
		one.Hunks = file.Hunks[i : i+1]
		c.Streams.Err.Diff([]diff.File{one})
		chosen, err := c.Streams.Select(ctx, fmt.Sprintf("Hunk %d of %d", i+1, len(file.Hunks)), "Take it", "Leave it")
		if err != nil {
			return nil, err
		}
		if chosen == 0 {
			taken = append(taken, i)
		}
	}
	return taken, nil
}

func editable(files []diff.File) (paths []string) {
	for _, file := range files {
		if len(file.Hunks) > 0 && !file.Binary && file.Status != diff.Deleted {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// edit opens each file's result in turn, then asks once more: closing an editor is not a yes.
func (c *Confirmer) edit(ctx context.Context, preview core.Preview) (core.Answer, error) {
	picks := map[string]core.Pick{}
	for _, file := range preview.Files {
		picks[file.Path] = core.Pick{}
	}
	for _, path := range editable(preview.Files) {
		proposed, err := preview.Proposed(path)
		edited := proposed
		if err == nil {
			takeBack := c.Streams.lend()
			edited, err = c.Edit(ctx, path, proposed)
			takeBack()
		}
		if fault.Is(err, fault.Cancelled, fault.Stopped) {
			return core.Answer{}, err
		} else if err != nil {
			c.Streams.Err.Failure(err)
			return core.Answer{}, nil
		}
		if edited != proposed {
			picks[path] = core.Pick{Text: &edited}
			c.Streams.Err.Line(Plain, "Your edits to the proposal:")
			c.Streams.Err.Diff([]diff.File{diff.Compare(path, proposed, edited)})
		}
	}
	if chosen, err := c.Streams.Select(ctx, "Apply the change as you left it?", "Yes", "No, go back"); err != nil || chosen != 0 {
		return core.Answer{}, err
	}
	return core.Answer{Choice: core.Once, Picks: picks}, nil
}
