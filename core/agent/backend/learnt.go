package backend

import (
	"context"
	"slices"
	"strconv"
	"time"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/store"
)

// learntFile remembers the models that turned out not to take tools, although
// their servers did not say so.
const learntFile = "models.toml"

// learntFor is how long that is believed, since a server or a model's template may be updated.
const learntFor = 7 * 24 * time.Hour

type learntModels struct {
	Models []learntModel `toml:"model"`
}

type learntModel struct {
	Server   string          `toml:"server"`
	Name     string          `toml:"name"`
	ToolMode dialect.Dialect `toml:"tool_mode"`
	// Learnt is missing from an entry that was written by hand, which never expires.
	Learnt time.Time `toml:"learnt,omitempty"`
}

func (m *Model) isModel(entry learntModel) bool {
	return entry.Server == m.Client.Address && entry.Name == m.Client.Model
}

func (m *Model) learntDialect(s *core.Session) dialect.Dialect {
	var learnt learntModels
	// Without the file the same is found out again, at the cost of one request.
	_, _ = store.LoadTOML(s.Data.Path(learntFile), &learnt)
	if at := slices.IndexFunc(learnt.Models, m.isModel); at >= 0 && learnt.Models[at].ToolMode == dialect.JSON {
		if since := learnt.Models[at].Learnt; since.IsZero() || s.Now().Sub(since).Abs() < learntFor {
			return dialect.JSON
		}
	}
	return ""
}

// UseJSON gives up native calls for a model that does not take them, and remembers that.
func (m *Model) UseJSON(ctx context.Context, s *core.Session) {
	m.Dialect = dialect.JSON
	s.Notice("%s does not take tools, so its replies are held to a JSON schema instead.", m.Client.Model)
	var learnt learntModels
	err := s.Data.UpdateTOML(ctx, learntFile, &learnt, func(source *store.Source) (string, error) {
		if at := slices.IndexFunc(learnt.Models, m.isModel); at >= 0 {
			source.Text = source.Remove("model." + strconv.Itoa(at))
		}
		entry := learntModel{m.Client.Address, m.Client.Model, m.Dialect, s.Now().UTC().Truncate(time.Second)}
		block, err := store.EncodeTOML(learntModels{[]learntModel{entry}})
		return source.Append(block), err
	})
	if err != nil {
		s.Notice("That could not be remembered: %v", err)
	}
}
