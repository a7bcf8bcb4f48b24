// Package backend is the model behind a run: what it can do, asking it, and
// moving to a fallback when its server fails.
package backend

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/agent/dialect"
	"localagent/core/agent/window"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/settings"
	"localagent/policy"
)

const (
	// A window that the client sets costs memory whether or not it is filled.
	chosenWindow = 16 << 10
	// When a server does not say, an overflow corrects these guesses.
	guessedLocalWindow  = 32 << 10
	guessedRemoteWindow = 128 << 10
	// Below this many parameters, a model's own tool calls seldom get a task done.
	smallModel = 3_500_000_000
)

// Model is a model with its settings, and what is known of it.
type Model struct {
	Client   *model.Client
	Settings settings.Settings
	// Bare turns the harness's help off, to measure it: native calls only,
	// with no repair, correction, list of files or attached files.
	Bare bool
	// Next, if set, opens the model to use when this one's server has failed.
	Next func(ctx context.Context, s *core.Session, failure error) (*Model, error)

	// These are zero until Learn.
	Window     window.Window
	Dialect    dialect.Dialect
	Small      bool
	setsWindow bool
}

// Learn finds out the model's window and how it can call tools, once.
func (m *Model) Learn(ctx context.Context, s *core.Session) error {
	if m.Window.Size > 0 {
		return nil
	}
	info, err := m.Client.Describe(ctx, s)
	if err != nil {
		return err
	}
	size := cmp.Or(m.Settings.Context, info.Window, guessedRemoteWindow)
	switch {
	case m.Settings.Context > info.Window && info.Window > 0:
		s.Notice("%s holds %d tokens, so that is the context, and not %d.", m.Client.Model, info.Window, size)
		size = info.Window
	case m.Settings.Context > 0:
	case info.SetsWindow:
		size = min(size, chosenWindow)
	case info.Window == 0 && policy.OnThisMachine(m.Client.Provider.Host()):
		size = guessedLocalWindow
	}
	parameters := cmp.Or(info.Parameters, parametersIn(m.Client.Model))
	m.setsWindow, m.Small = info.SetsWindow, parameters > 0 && parameters < smallModel
	m.Window, m.Dialect = window.New(size, m.Settings.MaxTokens), dialect.Dialect(m.Settings.ToolMode)
	switch {
	case m.Bare:
		m.Dialect = dialect.Native
	case !m.ChoosesDialect():
	case m.Small:
		m.Dialect = dialect.JSON
	case info.Tools == nil || *info.Tools:
		m.Dialect = cmp.Or(m.learntDialect(s), dialect.Native)
	default:
		m.Dialect = dialect.JSON
	}
	return nil
}

// parametersIn reads a size from a name such as qwen3-1.7b, for servers that give
// none. The first counts, since a mixture such as 30b-a3b names its whole size first.
func parametersIn(name string) int64 {
	name = strings.ToLower(name[strings.LastIndexAny(name, `/\`)+1:])
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-:_ @", r) }) {
		if number, billions := strings.CutSuffix(strings.TrimSuffix(part, ".gguf"), "b"); billions {
			if size, err := strconv.ParseFloat(number, 64); err == nil && size < 1e6 {
				return int64(size * 1e9)
			}
		}
	}
	return 0
}

// ChoosesDialect reports whether the person has left the dialect open.
func (m *Model) ChoosesDialect() bool {
	return !m.Bare && (m.Settings.ToolMode == "" || m.Settings.ToolMode == "auto")
}

// Rename switches to another model on the same server.
func (m *Model) Rename(name string) {
	if name != "" && name != m.Client.Model {
		client := *m.Client
		client.Model = name
		m.Client, m.Window = &client, window.Window{}
	}
}

// Request is an empty request with the model's settings.
func (m *Model) Request() model.Request {
	request := model.Request{MaxTokens: m.Window.Reply, Temperature: m.Settings.Temperature}
	if m.setsWindow {
		request.Window = m.Window.Size
	}
	return request
}

// ServerFailed reports whether an error is a model server's, so that another
// server might do better.
func ServerFailed(err error) bool {
	return fault.Is(err, fault.ModelUnavailable, fault.ModelMisconfigured, fault.ModelTimeout, fault.ModelAborted, fault.ModelRequestFailed)
}
