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
)

// Below this many parameters, a model's own tool calls seldom get a task done.
const smallModel = 3_500_000_000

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
	Window   window.Window
	Dialect  dialect.Dialect
	Small    bool
	info     model.Info
	thinking thinking
	// toldLimits is set once the person knows that a limit of theirs had to be lowered.
	toldLimits bool
	// toldNoVision names the model of which the person knows that it gets no images.
	toldNoVision string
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
	parameters := cmp.Or(info.Parameters, parametersIn(m.Client.Model))
	m.info, m.Small, m.Dialect = info, parameters > 0 && parameters < smallModel, dialect.Dialect(m.Settings.ToolMode)
	if err := m.learnThinking(); err != nil {
		return err
	}
	if err := m.learnWindow(s); err != nil {
		return err
	}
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

// parametersIn reads a size from a name such as qwen3-1.7b or SmolLM2-360M, for servers that give
// none. The first counts, since a mixture such as 30b-a3b names its whole size first.
func parametersIn(name string) int64 {
	// A name with fewer millions, such as glm-4-chat-1m, gives the length of its window.
	const leastMillions = 20
	name = strings.ToLower(name[strings.LastIndexAny(name, `/\`)+1:])
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-:_ @", r) }) {
		rest := strings.TrimLeft(part, "0123456789.")
		size, err := strconv.ParseFloat(strings.TrimSuffix(part, rest), 64)
		switch unit, _, _ := strings.Cut(rest, "."); {
		case err != nil, size >= 1e6:
		case unit == "b":
			return int64(size * 1e9)
		case unit == "m" && size >= leastMillions:
			return int64(size * 1e6)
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
	if m.info.SetsWindow {
		request.Window = m.Window.Size
	}
	return request
}

// ServerFailed reports whether an error is a model server's, so that another
// server might do better.
func ServerFailed(err error) bool {
	return fault.Is(err, fault.ModelUnavailable, fault.ModelMisconfigured, fault.ModelTimeout, fault.ModelAborted, fault.ModelRequestFailed)
}
