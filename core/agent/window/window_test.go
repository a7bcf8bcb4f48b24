package window

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"localagent/core/history"
	"localagent/core/model"
)

func TestClippedTextFitsAndKeepsBothEnds(t *testing.T) {
	for _, line := range []string{"plain line\n", "日本語の行\n", "no line breaks "} {
		got := Clip("FIRST "+strings.Repeat(line, 5000)+" LAST", 300)
		if Tokens(got) > 310 || !utf8.ValidString(got) || !strings.HasPrefix(got, "FIRST") || !strings.HasSuffix(got, "LAST") || !strings.Contains(got, "Truncated") {
			t.Errorf("%d tokens: %q", Tokens(got), got)
		}
	}
}

func TestShortResultsLeaveTheirRoomToLongOnes(t *testing.T) {
	for want, sizes := range map[int][]int{980: {5000, 10, 10}, 495: {600, 10, 5000}, 1000: {1001}, math.MaxInt: {10, 990}} {
		if got := Share(1000, sizes); got != want {
			t.Errorf("%v may have %d each, want %d", sizes, got, want)
		}
	}
}

func TestACompactedConversationFitsAndKeepsItsTaskAndNewestStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	for range 100 {
		w, conversation := New(2048, 0), &history.Conversation{}
		conversation.Add(model.Message{Role: model.User, Content: "Fix it."})
		for range 4 + random.IntN(20) {
			conversation.Add(model.Message{Role: model.Assistant, Calls: []model.Call{{Name: "read_file", Arguments: "{}"}}})
			conversation.Add(model.Message{Role: model.Tool, Content: strings.Repeat("a line\n", 200+random.IntN(2000)) + "END"})
		}
		size := func() int { return MessageTokens(conversation.Context()) }
		older, err := Compactor{
			Window: &w, Conversation: conversation, Task: "Fix it.", Keep: func([]model.Message) int { return -1 }, Reminder: func() string { return "" },
			Ask: func(context.Context, string, string, int) (string, error) { return "It read files.", nil },
		}.Fit(t.Context(), size)
		now := conversation.Context()
		kept := strings.HasSuffix(now[0].Content, "Fix it.") && strings.HasSuffix(now[len(now)-1].Content, "END")
		if err != nil || !older || size() > w.Room() || !kept {
			t.Fatalf("%v: %d tokens in %+v", err, size(), now)
		}
	}
}

func TestImagesCountAndOnlyThoseOfThePresentTaskSurviveCompaction(t *testing.T) {
	w, conversation := New(4096, 0), &history.Conversation{}
	for _, task := range []string{"earlier", "present"} {
		conversation.Add(model.Message{Role: model.User, Content: task, Images: []model.Image{{Name: task, Width: 1500, Height: 800}}})
		conversation.Add(model.Message{Role: model.Assistant, Content: "Looking."})
	}
	size := func() int { return MessageTokens(conversation.Context()) }
	if size() <= w.Room() {
		t.Fatalf("two images count as %d tokens", size())
	}
	_, err := Compactor{
		Window: &w, Conversation: conversation, Task: "present", Keep: func([]model.Message) int { return -1 }, Reminder: func() string { return "" },
		Ask: func(context.Context, string, string, int) (string, error) { return "It looked.", nil },
	}.Fit(t.Context(), size)
	kept := conversation.Context()[0].Images
	if err != nil || size() > w.Room() || len(kept) != 1 || kept[0].Name != "present" || len(conversation.Messages[0].Images) != 1 {
		t.Fatalf("%v: %+v", err, conversation)
	}
}
