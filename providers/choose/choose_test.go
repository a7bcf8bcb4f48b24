package choose

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/secret"
	"localagent/core/settings"
	"localagent/core/testbed"
	"localagent/policy"
	"localagent/providers"
)

// lister is a server that lists models in both wire formats, and notes the key that it is sent.
type lister struct {
	*httptest.Server
	key atomic.Value
}

func listing(t *testing.T, names ...string) *lister {
	var entries []string
	for _, name := range names {
		entries = append(entries, fmt.Sprintf(`{"id": %q, "name": %q}`, name, name))
	}
	l := &lister{}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.key.Store(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"data": [%s], "models": [%[1]s]}`, strings.Join(entries, ","))
	}))
	t.Cleanup(l.Close)
	return l
}

// among is a chooser that looks only at the given servers, as Ollama.
func among(addresses ...string) Chooser {
	c := Chooser{candidates: []providers.Config{}}
	for _, address := range addresses {
		c.candidates = append(c.candidates, providers.Config{Name: "ollama", Kind: "ollama", BaseURL: address})
	}
	return c
}

func configuredSession(t *testing.T, c Chooser, toml string) *core.Session {
	t.Helper()
	for _, name := range []string{"OPENAI_API_KEY", "LLAMA_API_KEY", "OLLAMA_HOST"} {
		t.Setenv(name, "")
	}
	t.Setenv("LOCALAGENT_KEYRING", "file")
	t.Setenv("LOCALAGENT_KEYRING_PASSPHRASE", "a long passphrase")
	s, _ := testbed.Session(t, append(model.Operations(), Operations(func(context.Context) Chooser { return c })...), nil)
	if err := s.Data.WriteUnsynced(settings.File, []byte(toml)); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFlagsBeatTheSettingsAndAModelStaysWithItsProvider(t *testing.T) {
	const toml = `provider = "Work"
model = "usual"
context = 4096
[providers.work]
kind = "openai"
base_url = "127.0.0.1:1/v1"
model = "shadowed"
[providers.llamacpp]
model = "its-own"
context = 8192`
	s := configuredSession(t, among(), toml)
	for _, test := range []struct {
		overrides agent.Overrides
		want      string
	}{
		{agent.Overrides{}, "work usual http://127.0.0.1:1 4096"},
		{agent.Overrides{Model: "other", BaseURL: "127.0.0.1:2"}, "work other http://127.0.0.1:2 4096"},
		{agent.Overrides{Provider: "llama.cpp"}, "llamacpp its-own http://127.0.0.1:8080 8192"},
		{agent.Overrides{Provider: "llamacpp", Tuning: settings.Tuning{Context: 2048}}, "llamacpp its-own http://127.0.0.1:8080 2048"},
		{agent.Overrides{Provider: "wrok"}, `Did you mean "work"?`},
	} {
		got := ""
		if worker, err := among().Open(t.Context(), s, test.overrides); err != nil {
			got = fault.From(err).Hint
		} else {
			got = fmt.Sprint(worker.Client.Label, " ", worker.Client.Model, " ", worker.Client.Address, " ", worker.Settings.Context)
		}
		if got != test.want {
			t.Errorf("%+v gave %q, want %q", test.overrides, got, test.want)
		}
	}
}

func TestAKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	home, elsewhere := listing(t, "m"), listing(t, "m")
	s := configuredSession(t, among(), strings.ReplaceAll(`
providers.openai = { base_url = "HOME" }
providers.ollama = { base_url = "HOME" }
providers.lookalike = { kind = "openai", base_url = "HOME" }
providers.stored = { kind = "openai", base_url = "HOME" }
providers.both = { kind = "openai", base_url = "HOME", key_env = "BOTH_KEY" }`, "HOME", home.URL))
	t.Setenv("OPENAI_API_KEY", "from-the-makers-variable")
	t.Setenv("BOTH_KEY", "from-its-variable")
	for _, name := range []string{"stored", "both", "ollama"} {
		if err := secret.Open(s.Data, nil).Set(t.Context(), testbed.Permit(t, policy.Action{Kind: policy.SecretWrite, Target: name}), name, "from-the-keyring"); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		provider string
		server   *lister
		want     string
	}{
		{"openai", home, "from-the-makers-variable"}, {"stored", home, "from-the-keyring"}, {"both", home, "from-its-variable"},
		{"lookalike", home, ""}, {"ollama", home, ""}, {"openai", elsewhere, ""}, {"stored", elsewhere, ""}, {"", elsewhere, ""},
	} {
		test.server.key.Store("no request")
		_, err := s.Do(t.Context(), "model.list", Choice{Provider: test.provider, BaseURL: test.server.URL})
		if got := test.server.key.Load(); err != nil || got != test.want {
			t.Errorf("%q sent %q, want %q: %v", test.provider, got, test.want, err)
		}
	}
}

func TestAServerOnThisMachineGetsAMakersKeyOnlyWhenItsProviderIsNamed(t *testing.T) {
	server := listing(t, "m")
	s := configuredSession(t, among(), "")
	t.Setenv("OPENAI_API_KEY", "the-makers-key")
	for provider, want := range map[string]string{"": "", "openai": "the-makers-key"} {
		_, err := among().Open(t.Context(), s, agent.Overrides{Provider: provider, BaseURL: server.URL})
		if got := server.key.Load(); err != nil || got != want {
			t.Errorf("%q sent %q, want %q: %v", provider, got, want, err)
		}
	}
}

func TestDiscoveryPassesOverWhatIsNoModelServer(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer web.Close()
	empty, first, second := listing(t), listing(t, "nomic-embed-text", "chat", "a-coder"), listing(t, "wanted:latest")
	c := among(web.URL, empty.URL, first.URL, second.URL)
	s := configuredSession(t, c, "")
	for wanted, want := range map[string]string{"": "a-coder at " + first.URL, "wanted": "wanted at " + second.URL} {
		worker, err := c.Open(t.Context(), s, agent.Overrides{Model: wanted})
		if err != nil || worker.Client.Model+" at "+worker.Client.Address != want {
			t.Errorf("got %+v, %v; want %s", worker, err, want)
		}
	}
	for c, hint := range map[*Chooser]string{new(among(web.URL)): "https://ollama.com/download", new(among(empty.URL)): "model pull " + SuggestedModel} {
		if _, err := c.Open(t.Context(), s, agent.Overrides{}); err == nil || !strings.Contains(fault.From(err).Hint, hint) {
			t.Errorf("got %v, want a hint with %s", err, hint)
		}
	}
}

func TestUsingAFoundServerStoresWhereItWas(t *testing.T) {
	server := listing(t, "m")
	s := configuredSession(t, among(server.URL), "# mine\n")
	if _, err := s.Do(t.Context(), "model.use", Choice{}); err != nil {
		t.Fatal(err)
	}
	stored, _ := s.Data.Read(settings.File)
	if want := fmt.Sprintf("provider = \"ollama\"\nmodel = \"m\"\n# mine\n\n[providers.ollama]\nbase_url = %q\n", server.URL); string(stored) != want {
		t.Errorf("stored:\n%s", stored)
	}
}

func TestABareAddressNeverTakesOverAnotherProvidersName(t *testing.T) {
	configured := settings.Settings{Provider: "openai", Providers: map[string]settings.Provider{"local": {Kind: "openai", BaseURL: "127.0.0.1:1"}}}
	for address, want := range map[string]string{
		"https://api.openai.com/v1": "openai", "https://api.anthropic.com": "anthropic", "http://127.0.0.1:1/v1": "local",
		"127.0.0.1:2": "local-2", "https://LLM.example.com/v1": "llm-example-com", "http://box:11434/": "ollama",
	} {
		if got, _ := Named(configured, address); got != want {
			t.Errorf("%s is named %s, want %s", address, got, want)
		}
	}
}
