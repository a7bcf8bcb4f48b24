package todo

import (
	"strings"
	"testing"

	"localagent/core/agent/window"
	"localagent/core/checklist"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/model"
)

func TestCompactionSparesTheLatestToDoList(t *testing.T) {
	list := forModel(checklist.List{{Text: strings.Repeat("long ", 100)}})
	result := model.Message{Role: model.Tool, ToolName: Tool, Content: list}
	conversation := &history.Conversation{Messages: []model.Message{
		result, result, {Role: model.Tool, ToolName: Tool, Content: "Error: There is no step 9."}, {Role: model.Assistant},
	}}
	compactor := window.Compactor{Window: new(window.New(4096, 0)), Conversation: conversation, Keep: Latest}
	_, err := compactor.Fit(t.Context(), func() int { return window.MessageTokens(conversation.Context()) })
	if messages := conversation.Context(); err != nil || !strings.HasPrefix(messages[0].Content, "[Removed") || messages[1].Content != list {
		t.Errorf("%v: %+v", err, messages)
	}
}

func TestAToDoListThatIsSentAgainKeepsWhatIsDone(t *testing.T) {
	before := checklist.List{{Text: "Test", Done: true}, {Text: "Fix"}}
	list, err := revised(before, todoArgs{Steps: []string{"Test", " ", "[x] 2. Fix", "Test", "Tell\nthem"}}, strings.Clone)
	if want := "[x] 1. Test\n[x] 2. Fix\n[ ] 3. Test\n[ ] 4. Tell them"; err != nil || list.Text() != want {
		t.Errorf("%s, %v", list.Text(), err)
	}
	if _, err := revised(nil, todoArgs{Steps: make([]string, maxSteps+1)}, strings.Clone); !fault.Is(err, fault.TooLarge) {
		t.Error(err)
	}
}
