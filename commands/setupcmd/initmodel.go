package setupcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"localagent/commands/internal/terminal"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/present"
	"localagent/providers"
	"localagent/providers/choose"
)

// findServers finds the servers on this machine, and says what it found.
func (w *wizard) findServers(ctx context.Context) (err error) {
	w.servers, err = w.Chooser(ctx).Discover(ctx, w.Session)
	switch {
	case fault.Is(err, fault.Cancelled, fault.Stopped):
		return err
	case err != nil:
		w.Streams.Err.Failure(err)
	case len(w.servers) == 0 && w.configured.Provider == "":
		w.Streams.Err.Block(terminal.Yellow, choose.NoServer().Message)
	}
	for _, server := range w.servers {
		models := present.Counted(len(server.Models), "model")
		w.Streams.Err.Line(terminal.Green, fmt.Sprintf("Found %s at %s, with %s.", server.Client.Label, server.Client.Address, models))
	}
	return nil
}

// offer is one line of the menu of models. Taking it may leave the model empty, to ask again.
type offer struct {
	label string
	take  func() (choose.Choice, error)
}

func (w *wizard) pickModel(ctx context.Context, given choose.Choice) (choose.Choice, error) {
	if given.Provider+given.BaseURL != "" {
		return w.pickOn(ctx, given)
	}
	for {
		if len(w.servers) == 0 && w.configured.Provider == "" {
			install, _, _ := strings.Cut(choose.NoServer().Hint, "\n")
			w.Streams.Err.Block(terminal.Plain, install)
		}
		offers := w.offers(ctx, given)
		labels := make([]string, len(offers))
		for i, offer := range offers {
			labels[i] = offer.label
		}
		chosen, err := w.Streams.Select(ctx, "Which model?", labels...)
		if err != nil {
			return given, err
		}
		switch choice, err := offers[chosen].take(); {
		case fault.Is(err, fault.Cancelled, fault.Stopped), err == nil && choice.Model != "", chosen == len(offers)-1:
			return choice, err
		case err != nil:
			w.Progress.Settle()
			w.Streams.Err.Failure(err)
		}
	}
}

func (w *wizard) offers(ctx context.Context, given choose.Choice) (offers []offer) {
	add := func(label string, take func() (choose.Choice, error)) { offers = append(offers, offer{label, take}) }
	if w.configured.Provider != "" {
		if client, err := w.Chooser(ctx).Client(ctx, w.Session, w.configured, given.Overrides()); err == nil && client.Model != "" {
			kept := given
			kept.Model = client.Model
			add(fmt.Sprintf("Keep %s on %s", client.Model, client.Label), func() (choose.Choice, error) { return kept, nil })
		}
	}
	for _, server := range w.servers {
		there := given
		there.Provider, there.BaseURL = server.Client.Label, server.Client.Address
		names := bestFirst(server.Models)
		for _, name := range names {
			add(fmt.Sprintf("%s on %s", name, there.Provider), func() (choose.Choice, error) { there.Model = name; return there, nil })
		}
		if _, pulls := server.Client.Provider.(providers.Puller); pulls && !slices.Contains(names, choose.SuggestedModel) {
			add("Download "+choose.SuggestedModel+" with Ollama (about 5 GB)", func() (choose.Choice, error) {
				there.Model = choose.SuggestedModel
				_, err := w.Session.Do(ctx, "model.pull", there)
				return there, err
			})
		}
	}
	add("Look again", func() (choose.Choice, error) { return given, w.findServers(ctx) })
	add("Another server or provider", func() (choose.Choice, error) { return w.pickProvider(ctx, given) })
	add("Decide later", func() (choose.Choice, error) {
		return given, fault.New(fault.Config, "No model was chosen. Your other answers are stored.").
			WithHint("When you are ready: localagent init")
	})
	return offers
}

func bestFirst(models []model.Info) (names []string) {
	if len(models) > 0 {
		names = []string{choose.Best(models).Name}
	}
	for _, info := range models {
		if info.Name != names[0] {
			names = append(names, info.Name)
		}
	}
	return names
}

func (w *wizard) pickProvider(ctx context.Context, choice choose.Choice) (choose.Choice, error) {
	presets := slices.DeleteFunc(providers.Presets(), func(p providers.Preset) bool { return p.Name == "mock" })
	var labels []string
	for _, preset := range presets {
		labels = append(labels, preset.Title)
	}
	presets = append(presets, providers.Preset{})
	chosen, err := w.Streams.Select(ctx, "Which provider?", append(labels, "Any other Chat Completions server")...)
	if err != nil {
		return choice, err
	}
	preset := presets[chosen]
	choice.Provider = preset.Name
	if !preset.NeedsKey || preset.BaseURL == "" {
		usual := w.configured.Providers[preset.Name].BaseURL
		if usual == "" {
			usual = preset.BaseURL
		}
		choice.BaseURL, err = w.Streams.Input(ctx, "Its address:", usual)
		if err != nil || choice.BaseURL == "" {
			return choice, err
		}
	}
	return w.pickOn(ctx, choice)
}

// pickOn asks for a model of one server, and for its key if it has none.
func (w *wizard) pickOn(ctx context.Context, choice choose.Choice) (choose.Choice, error) {
	result, err := w.Session.Do(ctx, "model.list", choice)
	if errors.Is(err, model.ErrBadKey) {
		w.Streams.Err.Block(terminal.Yellow, fault.From(err).Message)
		if err = w.askKey(ctx, choice); err == nil {
			result, err = w.Session.Do(ctx, "model.list", choice)
		}
	}
	if err != nil && !fault.Is(err, fault.ModelRequestFailed) {
		return choice, err
	}
	listing, _ := result.(choose.Listing)
	if names := bestFirst(listing.Models); len(names) > 0 {
		chosen, err := w.Streams.Select(ctx, "Which model on "+listing.Provider+"?", append(names, "Another, by name")...)
		if err != nil {
			return choice, err
		}
		if chosen < len(names) {
			choice.Model = names[chosen]
			return choice, nil
		}
	}
	choice.Model, err = w.Streams.Input(ctx, "The model's name:", "")
	return choice, err
}

func (w *wizard) askKey(ctx context.Context, choice choose.Choice) error {
	name := strings.ToLower(choice.Provider)
	if _, named := w.configured.Providers[name]; name == "" {
		name, _ = choose.Named(w.configured, choice.BaseURL)
	} else if preset, known := providers.Lookup(name); known && !named {
		name = preset.Name
	}
	if preset, _ := providers.Lookup(name); os.Getenv(preset.KeyEnv) != "" {
		return fault.New(fault.Config, "The key comes from %s, which wins over a stored one.", preset.KeyEnv).
			WithHint("Correct or remove that variable.")
	}
	_, err := storeKey(ctx, w.Call, name)
	return err
}
