package agent

import (
	"context"
	"strings"
	"testing"

	"localagent/core/history"
)

func TestAMessageSentDuringTheLastReplyIsStillAnswered(t *testing.T) {
	var waiting []string
	played := &playedModel{host: "localhost", script: []string{"First.", "Second."}}
	played.before = func(context.Context) error {
		if len(played.requests) == 0 {
			waiting = []string{"One more thing."}
		}
		return nil
	}
	a, s, _ := team(t, played, nil)
	outcome, err := a.Run(t.Context(), s, history.New(s.Now()), Task{Text: "Work.", Inbox: func() (sent []string) {
		sent, waiting = waiting, nil
		return sent
	}})
	if err != nil || outcome.Answer != "Second." {
		t.Fatal(outcome, err)
	}
	if messages := played.requests[1].Messages; !strings.Contains(messages[len(messages)-1].Content, "One more thing.") {
		t.Error(messages)
	}
}
