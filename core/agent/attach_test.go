package agent

import (
	"context"
	"testing"

	"localagent/core/history"
	"localagent/core/testbed"
)

func TestAMessageSentDuringARunBringsItsImage(t *testing.T) {
	var waiting []string
	played := &playedModel{host: "localhost", script: []string{"First.", "Second."}}
	played.before = func(context.Context) error {
		if len(played.requests) == 0 {
			waiting = []string{"Like @dot.gif"}
		}
		return nil
	}
	a, s, _ := team(t, played, nil)
	a.Profile = nil // the team has no read_file, so its profile withholds every file
	testbed.WriteFiles(t, s.Project.Root, map[string]string{
		"dot.gif": "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;",
	})
	_, err := a.Run(t.Context(), s, history.New(s.Now()), Task{Text: "Work.", Inbox: func() (sent []string) {
		sent, waiting = waiting, nil
		return sent
	}})
	if err != nil {
		t.Fatal(err)
	}
	if messages := played.requests[1].Messages; len(messages[len(messages)-1].Images) != 1 {
		t.Error(messages)
	}
}
