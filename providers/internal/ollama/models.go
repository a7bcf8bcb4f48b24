package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/policy"
	"localagent/providers/internal/transport"
)

// entry is what /api/show and /api/tags say about a model.
type entry struct {
	Name         string   `json:"name"`
	Model        string   `json:"model"`
	Size         int64    `json:"size"`
	RemoteHost   string   `json:"remote_host"`
	RemoteModel  string   `json:"remote_model"`
	Capabilities []string `json:"capabilities"`
	Details      struct {
		Family string `json:"family"`
	} `json:"details"`
	Facts map[string]json.RawMessage `json:"model_info"`
	// Parameters are the Modelfile's, as a name and a value on each line.
	Parameters string `json:"parameters"`
}

func (e entry) remote() bool { return e.RemoteHost != "" || e.RemoteModel != "" }

func (e entry) embedsOnly() bool {
	if len(e.Capabilities) == 0 {
		return strings.HasSuffix(e.Details.Family, "bert")
	}
	return slices.Contains(e.Capabilities, "embedding") && !slices.Contains(e.Capabilities, "completion")
}

func (e entry) info(name string) model.Info {
	info := model.Info{Name: name, SetsWindow: true, Continues: true, Size: e.Size}
	if len(e.Capabilities) > 0 {
		info.Tools = new(slices.Contains(e.Capabilities, "tools"))
		info.Thinks = new(slices.Contains(e.Capabilities, "thinking"))
		info.Vision = new(slices.Contains(e.Capabilities, "vision"))
	}
	for line := range strings.Lines(e.Parameters) {
		name, value, _ := strings.Cut(line, " ")
		// A large number is printed like 1e+06, and a negative one means no limit.
		number, _ := strconv.ParseFloat(strings.TrimSpace(value), 64)
		switch tokens := int(min(max(number, 0), 1<<30)); name {
		case "num_ctx":
			info.Own.Window = tokens
		case "num_predict":
			info.Own.MaxTokens = tokens
		case "temperature":
			info.Own.Temperature = true
		}
	}
	// A fact that is missing, or of another type, stays zero.
	var architecture string
	_ = json.Unmarshal(e.Facts["general.architecture"], &architecture)
	_ = json.Unmarshal(e.Facts["general.parameter_count"], &info.Parameters)
	for key, value := range e.Facts {
		ofAnyArchitecture := strings.Count(key, ".") == 1 && strings.HasSuffix(key, ".context_length")
		if key == architecture+".context_length" || architecture == "" && ofAnyArchitecture {
			_ = json.Unmarshal(value, &info.Window)
		}
	}
	return info
}

// stops are the Modelfile's stop strings.
func (e entry) stops() (stops []string) {
	for line := range strings.Lines(e.Parameters) {
		quoted, isStop := strings.CutPrefix(line, "stop ")
		if stop, err := strconv.Unquote(strings.TrimSpace(quoted)); isStop && err == nil {
			stops = append(stops, stop)
		}
	}
	return stops
}

// description is what is kept of a model that is known to be local.
type description struct {
	model.Info
	stops []string
}

// Describe asks about a model once, and refuses one that is not local.
func (o *Provider) Describe(ctx context.Context, p core.Permit, name string) (model.Info, error) {
	described, err := o.describe(ctx, p, name, nil)
	return described.Info, err
}

func (o *Provider) describe(ctx context.Context, p core.Permit, name string, notify func(model.Delta)) (description, error) {
	if err := cmp.Or(p.Require(policy.Model, o.Host()), checkName(name)); err != nil {
		return description{}, err
	}
	if known, ok := o.shown.Load(name); ok {
		return known.(description), nil
	}
	var shown entry
	request := transport.Request{Path: "/api/show", Body: named{name}, Model: name, Retry: transport.WhilePassing, Notify: notify}
	if err := o.client.Fetch(ctx, p, request, &shown); err != nil {
		return description{}, err
	}
	if shown.remote() {
		return description{}, cloudRefusal(name)
	}
	described := description{shown.info(name), shown.stops()}
	// The server does not tell its own setting, but on this machine the variable that holds it may be ours too.
	configured, err := strconv.ParseUint(strings.Trim(os.Getenv("OLLAMA_CONTEXT_LENGTH"), ` "'`), 10, 30)
	if err == nil && policy.OnThisMachine(o.Host()) {
		described.Own.Window = cmp.Or(described.Own.Window, int(configured))
	}
	o.shown.Store(name, described)
	return described, nil
}

// Models lists the local models that can hold a conversation.
func (o *Provider) Models(ctx context.Context, p core.Permit) ([]model.Info, error) {
	var listing struct {
		Models json.RawMessage `json:"models"`
	}
	if err := o.client.Fetch(ctx, p, transport.Request{Path: "/api/tags"}, &listing); err != nil {
		return nil, err
	}
	var entries []entry
	if json.Unmarshal(listing.Models, &entries) != nil {
		return nil, o.client.WrongServerError()
	}
	var models []model.Info
	for _, listed := range entries {
		if name := cmp.Or(listed.Name, listed.Model); checkName(name) == nil && !listed.remote() && !listed.embedsOnly() {
			models = append(models, listed.info(name))
		}
	}
	return models, nil
}

type named struct {
	Model string `json:"model"`
}

// checkName refuses a cloud model before the server hears of it, since the
// server passes even a question about such a name on to the cloud.
func checkName(name string) error {
	plain := strings.ToLower(strings.TrimSpace(name))
	if plain == "" {
		return fault.New(fault.ModelMisconfigured, "No model is chosen.").WithHint("See what there is with: localagent model list")
	}
	plain, _, _ = strings.Cut(plain, "@")
	if strings.HasSuffix(plain, ":cloud") || strings.HasSuffix(plain, "-cloud") {
		return cloudRefusal(name)
	}
	return nil
}

func cloudRefusal(name string) error {
	return fault.New(fault.ModelMisconfigured,
		"The model %q runs in Ollama's cloud, and the ollama provider is local only. No prompt was sent.", name).
		WithHint("Pick a local model from: localagent model list")
}
