//go:build !windows

package golden

import (
	"os"
	"strings"
	"testing"
)

func TestInitAsksWhatNoFlagAnswersAndSuggestsEarlierAnswers(t *testing.T) {
	d := newDesk(t, nil)
	server := d.model(`call read_file {"path": "notes.txt"}`)
	d.check(os.Remove(d.path("../data/settings.toml")))
	for _, name := range []string{"Ada", ""} {
		s := d.start("init", "--provider", "ollama", "--base-url", server.URL, "--language", "Welsh")
		s.answerAlone("Your name", name)
		s.answerAlone("The assistant's name", "")
		s.waitFor("> scripted")
		s.press(keyEnter)
		s.exits(0)
		s.waitFor("It made the test tool call.")
		want := "version = 1\n\nuser_name = \"Ada\"\nlanguage = \"Welsh\"\nprovider = \"ollama\"\nmodel = \"scripted\"\n\n[providers.ollama]\nbase_url = \"" + server.URL + "\"\n"
		if got := d.read("../data/settings.toml"); got != want {
			t.Fatalf("the settings are:\n%s", got)
		}
	}
}

func TestATypedKeyIsNeverShownAndReachesItsProvider(t *testing.T) {
	const key, passphrase = "plain-words-as-a-key", "a long passphrase"
	d := newDesk(t, nil)
	server := d.model(`call read_file {"path": "notes.txt"}`)
	s := d.start("secret", "set", "openai")
	s.waitFor("> Yes")
	s.press(keyEnter)
	s.answerAlone("Key:", key)
	s.answerAlone("Choose a passphrase", passphrase)
	s.answerAlone("again", passphrase)
	s.exits(0)
	if strings.Contains(s.raw(), "plain") || strings.Contains(s.raw(), passphrase) {
		t.Errorf("the terminal was sent:\n%q", s.raw())
	}

	s = d.start("doctor")
	s.answerAlone("Passphrase", passphrase)
	s.exits(0)
	if got := server.Headers()[0].Get("Authorization"); got != "Bearer "+key {
		t.Errorf("the server got %q", got)
	}
}
