package mcpserve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"localagent/core"
	"localagent/core/changeset"
	"localagent/core/fault"
	"localagent/core/text"
)

// maxResultLength is in bytes, and is twice what a read can give.
const maxResultLength = 512 << 10

// structuredResult is the structured content of a failure or a change. It repeats the text,
// since some clients show their model nothing else.
type structuredResult struct {
	OK     bool               `json:"ok"`
	Code   fault.Code         `json:"code,omitempty"`
	Text   string             `json:"text"`
	Change *changeset.Summary `json:"change,omitempty"`
}

// report words how a call ended, for the client's model.
func (c *call) report(result core.Result, err error) *mcp.CallToolResult {
	said := structuredResult{OK: err == nil}
	change, _ := result.(*changeset.Outcome)
	if change != nil {
		said.Change = &change.Summary
	}
	if err != nil {
		said.Code = fault.From(err).Code
	}
	switch {
	case said.Code == fault.NeedsConfirmation && c.unasked != "":
		said.Text = c.unconfirmed(change)
	case err != nil && (said.Code != fault.CommandFailed || result == nil):
		said.Text = failureText(fault.From(err))
	case change != nil:
		said.Text = c.changeText(change)
	default:
		said.Text = resultText(result)
	}
	said.Text = c.session.Mask.Text(said.Text)
	if len(said.Text) > maxResultLength {
		said.Text = fmt.Sprintf("%s\n[Cut: %d more bytes.]", text.Head(said.Text, maxResultLength), len(said.Text)-maxResultLength)
	}
	c.session.Seen.Shown(said.Text)
	reported := &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: said.Text}}}
	if err != nil || change != nil {
		reported.StructuredContent = said
	}
	return reported
}

func resultText(result core.Result) string {
	if worded, ok := result.(core.ModelResult); ok {
		return cmp.Or(worded.ForModel(), "Done.")
	}
	return cmp.Or(result.Text(), "Done.")
}

func failureText(failure *fault.Error) string {
	switch {
	case failure.Hint == "", failure.Code == fault.Declined:
		return failure.Message
	case failure.Code == fault.Denied, failure.Code == fault.Stopped, failure.Code == fault.Config:
		// These hints say how to widen authority, and the client may have a shell.
		return failure.Message + "\nFor the user, and not for you to do: " + failure.Hint
	}
	return failure.Message + "\n" + failure.Hint
}

func (c *call) changeText(change *changeset.Outcome) string {
	switch {
	case c.tool.name == "change_show":
		return strings.TrimSpace(change.Text() + "\n" + change.Diff)
	case change.Already:
		return change.Message
	case change.Status == "undone":
		return strings.Join(append([]string{"Undone: change " + strings.Join(change.Changes, ", ") + "."}, change.Notes...), "\n")
	case change.Status == "pending":
		return fmt.Sprintf("%s\nIt is change %s. Call change_apply, or leave it to the user.", change.ForModel(), change.ID)
	case change.Rest != "":
		return fmt.Sprintf("%s\nIt is change %s. The rest is change %s.", change.ForModel(), change.ID, change.Rest)
	}
	return fmt.Sprintf("%s\nIt is change %s.", change.ForModel(), change.ID)
}

// unconfirmed says why nobody said yes, and how the person can go on.
func (c *call) unconfirmed(kept *changeset.Outcome) string {
	why := fmt.Sprintf("Not done: this needs the user's confirmation, and %s.\n", c.unasked)
	if kept != nil {
		return fmt.Sprintf(
			"%sIt is kept as the pending change %s. Ask the user to apply it in their editor, or with: localagent change apply %[2]s\n"+
				"Do not do that yourself. Call change_show to learn what became of it.", why, kept.ID)
	}
	return why + "Tell the user what you wanted to do. They can do it in a terminal, or start this server with --allow."
}
