//go:build !windows

package golden

import (
	"bytes"
	"testing"
)

func TestATranscriptIsReadAndCorrectedBeforeItIsSent(t *testing.T) {
	d := newDesk(t, map[string]string{"task.wav": recording()})
	d.env = []string{"EDITOR=sed -i.bak s/hello/goodbye/"}
	d.run("project", "approve", ".", "--yes")
	server := d.model("say Farewell.")
	d.run("config", "set", "transcription_provider", "openai")
	s := d.start("dictate", "task.wav")
	s.expect("Yes, please say hello.")
	s.waitFor("> Yes")
	s.press(keyDown)
	s.waitFor("> Correct it first")
	s.press(keyEnter)
	s.expect("Yes, please say goodbye.")
	s.waitFor("> Yes")
	if len(server.Requests()) > 0 {
		t.Error("the model was asked before the transcript was accepted")
	}
	s.press(keyEnter)
	s.exits(0)
	if sent := server.Requests()[0]; !bytes.Contains(sent, []byte("say goodbye")) || bytes.Contains(sent, []byte("say hello")) {
		t.Errorf("%s", sent)
	}
}
