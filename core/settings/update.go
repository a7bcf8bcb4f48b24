package settings

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"localagent/core/fault"
	"localagent/core/internal/permit"
	"localagent/core/mask"
	"localagent/core/store"
	"localagent/policy"
)

// Target is what a permit to change the settings names.
const Target = "settings"

const maxValueLength = 2048

// Change gives a key a value as it was typed. The empty value unsets it.
type Change struct{ Key, Value string }

// Check refuses a change that could never be stored. It does not repeat a value
// that looks like a key.
func (c Change) Check(secrets *mask.Masker) error {
	if len(c.Key)+len(c.Value) > maxValueLength {
		return fault.New(fault.Usage, "A setting is at most %d bytes long.", maxValueLength).
			WithHint("Put longer instructions in the project's AGENTS.md.")
	}
	if secrets.Contains(c.Key) || secrets.Contains(c.Value) {
		return fault.New(fault.Usage, "That looks like a key or a password, and the settings never hold one.").
			WithHint("Store it with: localagent secret set PROVIDER")
	}
	entry, err := Settings{}.Find(c.Key)
	value := strings.TrimSpace(c.Value)
	switch {
	case err != nil || value == "":
		return err
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return fault.New(fault.Usage, "%s takes one line of text.", entry.Key).WithHint("Leave out line breaks and control characters.")
	case strings.HasSuffix(entry.Key, ".key_env") && strings.Trim(strings.ToUpper(value), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "":
		return fault.New(fault.Usage, "%s takes a variable's name, such as WORK_API_KEY.", entry.Key).
			WithHint("Store the key itself with: localagent secret set PROVIDER")
	}
	alone, err := c.applied(&store.Source{})
	if err != nil {
		return err
	}
	if _, err := Parse(File, []byte(alone)); err != nil {
		// Drop the file and line from the error, since nothing has been stored yet.
		_, cause, _ := strings.Cut(err.Error(), ": ")
		return fault.New(fault.Usage, "%s", cause).WithHint("%s", fault.From(err).Hint)
	}
	return nil
}

func (c Change) applied(source *store.Source) (string, error) {
	entry, err := Settings{}.Find(c.Key)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(c.Value) == "" {
		return source.Remove(entry.Key), nil
	}
	literal, err := entry.literal(strings.TrimSpace(c.Value))
	return source.Set(entry.Key, literal), err
}

// Update stores checked changes, all or none, and keeps the file's comments and encoding. vet may be
// nil. It checks the new settings only if it accepted the old ones.
func Update(
	ctx context.Context, p permit.Permit, data *store.Folder, vet func(Settings) error, changes ...Change,
) (after Settings, err error) {
	if err := p.Require(policy.StateWrite, Target); err != nil {
		return after, err
	}
	err = data.UpdateTOML(ctx, File, &Settings{}, func(source *store.Source) (_ string, err error) {
		edited := &store.Source{Text: source.Text}
		for _, change := range changes {
			edited.Text, err = change.applied(edited)
			if err != nil {
				return "", err
			}
		}
		before, wasWrong := Parse(source.Path, []byte(source.Text))
		after, err = Parse(source.Path, []byte(edited.Text))
		if err != nil && wasWrong != nil {
			return "", wasWrong
		}
		if err != nil || !after.lacks(changes) {
			return "", fault.New(fault.Config, "Nothing was changed, since %s writes that table inline or with dotted keys.", source.Path).
				WithHint("Change it by hand: localagent config edit")
		}
		if vet != nil && vet(before) == nil {
			err = vet(after)
		}
		return edited.Text, err
	})
	return after, err
}

// lacks reports whether every key that the changes unset is gone.
func (s Settings) lacks(changes []Change) bool {
	for _, change := range changes {
		if entry, _ := s.Find(change.Key); strings.TrimSpace(change.Value) == "" && entry.Value != nil {
			return false
		}
	}
	return true
}
