package conversations

import (
	"context"
	"encoding/json"
	"slices"

	"localagent/core"
	"localagent/core/present"
	"localagent/core/store"
	"localagent/policy"
)

const (
	typedOperation    = "history.typed"
	rememberOperation = "history.remember"

	maxTypedLines  = 500
	maxTypedLength = 8 << 10
)

// TypedLines lists what was typed in this project's chats, oldest first.
func TypedLines(ctx context.Context, s *core.Session) (lines []string, err error) {
	kept, err := core.Do[typed](ctx, s, typedOperation, struct{}{})
	if err != nil {
		return nil, err
	}
	for _, line := range kept.Lines {
		lines = append(lines, line.Text)
	}
	return lines, nil
}

// KeepTyped keeps a line for TypedLines, until its conversation is deleted.
func KeepTyped(ctx context.Context, s *core.Session, conversation, line string) error {
	_, err := s.Do(ctx, rememberOperation, typedLine{line, conversation})
	return err
}

type typedLine struct {
	Text         string `json:"text"`
	Conversation string `json:"conversation"`
}

type typed struct {
	Version int         `json:"version"`
	Lines   []typedLine `json:"lines"`
}

func (t typed) Text() string { return present.Counted(len(t.Lines), "line") }

func typedFile(s *core.Session) string { return s.Project.Stored("typed.json") }

func listTyped(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		var kept typed
		_, err := s.Data.LoadJSON(typedFile(s), &kept)
		return kept, err
	}), nil
}

func rememberTyped(_ context.Context, s *core.Session, line typedLine) (*core.Plan, error) {
	return core.Simple(policy.StateWrite, historyTarget, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		if len(line.Text) > maxTypedLength {
			return core.Done{Message: "It is too long to keep."}, nil
		}
		line.Text = s.Mask.Text(line.Text)
		return core.Done{Message: "Kept."}, updateTyped(ctx, s, func(lines []typedLine) []typedLine {
			lines = append(slices.DeleteFunc(lines, func(old typedLine) bool { return old.Text == line.Text }), line)
			return lines[max(len(lines)-maxTypedLines, 0):]
		})
	}), nil
}

func forgetTyped(ctx context.Context, s *core.Session, conversation string) error {
	if !s.Data.Exists(typedFile(s)) {
		return nil
	}
	return updateTyped(ctx, s, func(lines []typedLine) []typedLine {
		return slices.DeleteFunc(lines, func(line typedLine) bool { return line.Conversation == conversation })
	})
}

func updateTyped(ctx context.Context, s *core.Session, change func([]typedLine) []typedLine) error {
	unlock, err := s.Data.Lock(ctx, typedFile(s))
	if err != nil {
		return err
	}
	defer unlock()
	var kept typed
	if _, err := s.Data.LoadJSON(typedFile(s), &kept); err != nil {
		return err
	}
	raw, err := json.Marshal(typed{store.Version, change(kept.Lines)})
	if err != nil {
		return err
	}
	return s.Data.WriteUnsynced(typedFile(s), append(raw, '\n'))
}
