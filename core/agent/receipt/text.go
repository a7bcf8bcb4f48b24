package receipt

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/agent/internal/quotation"
	"localagent/core/checklist"
	"localagent/core/effects"
	"localagent/core/fault"
	"localagent/core/present"
)

// Text is the receipt in a few lines.
func (r Receipt) Text() string {
	var rows [][]string
	for _, change := range r.Changes {
		switch files := DescribeFiles(change.Files); {
		case change.Status == "pending":
			rows = append(rows, []string{"Proposed", files + "; apply with: localagent change apply " + change.ID})
		case change.Status != "applied":
		case change.Unattributed:
			undo := "if that was not you: localagent change undo " + change.ID
			rows = append(rows, []string{"Changed", files + ", while the " + change.Command + " command ran; " + undo})
		case change.Command != "":
			rows = append(rows, []string{"Changed", files + ", by the " + change.Command + " command"})
		default:
			rows = append(rows, []string{"Changed", files})
		}
	}
	if unrecorded := r.Unrecorded(); unrecorded != nil {
		for _, what := range unrecorded {
			rows = append(rows, []string{"Changed", what})
		}
	} else if !r.Changed && slices.ContainsFunc(r.MCP, func(call effects.MCPNote) bool { return !call.ReadOnly }) {
		rows = append([][]string{{"Changed", "nothing, apart from what the MCP tools did"}}, rows...)
	} else if !r.Changed {
		rows = append([][]string{{"Changed", "nothing"}}, rows...)
	}
	rows = append(rows, attemptRows(r.Attempts)...)
	for i, command := range r.Commands {
		// A repair's many runs have the line above.
		if r.Attempts != nil && i > 0 && i < len(r.Commands)-1 {
			continue
		}
		ran := fmt.Sprintf("%s: %s (%.1fs)", command.Line(), command.Ending(), command.Seconds)
		rows = append(rows, []string{"Ran", ran})
		// One line speaks for the commands above it.
		if fenced := confinement(command); fenced != "" && (i == len(r.Commands)-1 || fenced != confinement(r.Commands[i+1])) {
			rows = append(rows, []string{"Fence", fenced})
		}
	}
	if r.Sandbox != nil && len(r.Changes) > 0 {
		rows = append(rows, []string{"Verdict", r.Sandbox.Summary()})
	}
	for _, hash := range r.Checkpoints {
		rows = append(rows, []string{"Committed", fmt.Sprintf("%.12s", hash)})
	}
	for _, action := range r.Desktop {
		if action.Failed {
			action.ID += ": failed"
		}
		rows = append(rows, []string{"Desktop", action.ID})
	}
	rows = append(rows, r.webRows()...)
	for _, call := range r.MCP {
		if call.Failed {
			call.Tool += ": failed"
		}
		rows = append(rows, []string{"MCP", call.Tool})
	}
	for _, peer := range r.Peers {
		if peer.Failed {
			peer.Name += ": failed"
		}
		rows = append(rows, []string{"Peer", peer.Name})
	}
	for _, refusal := range r.Refusals {
		why := strings.ReplaceAll(string(refusal.Code), "_", " ")
		if refusal.Code == fault.Denied {
			why += " by " + refusal.Rule
		}
		rows = append(rows, []string{"Not done", fmt.Sprintf("%s %s (%s)", refusal.Kind, refusal.Target, why)})
	}
	rows = slices.Concat(rows, noteRows(r.Notes), todoRows(r.Todo), delegationRows(r.Agents))
	if r.Auto != nil {
		rows = append(rows, []string{"Profile", r.Auto.Profile + ", picked by auto"})
	}
	rows = append(rows, []string{"Model", r.cost()})
	if r.Undo != "" {
		rows = append(rows, []string{"Undo", r.Undo})
	}
	return present.Table(rows)
}

func (r Receipt) cost() string {
	cost := fmt.Sprintf("%s: %d steps, %.1fs", r.Model, r.Steps, r.Seconds)
	if r.Steps == 1 {
		cost = fmt.Sprintf("%s: 1 step, %.1fs", r.Model, r.Seconds)
	}
	if r.PromptTokens+r.ReplyTokens > 0 {
		cost += fmt.Sprintf(", %d tokens in, %d out", r.PromptTokens, r.ReplyTokens)
	}
	if r.CachedTokens > 0 {
		cost += fmt.Sprintf(", %d%% cached", 100*r.CachedTokens/max(r.PromptTokens, r.CachedTokens))
	}
	if r.TokensPerSecond > 0 {
		cost += fmt.Sprintf(", %.1f tokens/s", r.TokensPerSecond)
	}
	return cost
}

// DescribeFiles names the first few files of a change.
func DescribeFiles(files []effects.FileNote) string {
	const mostNamed = 5
	var names []string
	for _, file := range files[:min(len(files), mostNamed)] {
		if file.Status == "modified" {
			names = append(names, fmt.Sprintf("%s (+%d -%d)", file.Path, file.Added, file.Removed))
		} else {
			names = append(names, fmt.Sprintf("%s (%s)", file.Path, file.Status))
		}
	}
	if len(files) > mostNamed {
		names = append(names, fmt.Sprintf("and %d more", len(files)-mostNamed))
	}
	return strings.Join(names, ", ")
}

func confinement(command effects.CommandNote) string {
	if command.Confinement == nil {
		return ""
	}
	return command.Confinement.Brief()
}

// webRows repeats the marks, since a terminal has shown the answer as it was written.
func (r Receipt) webRows() (rows [][]string) {
	for _, note := range r.Web {
		row := []string{"Fetched", note.URL}
		if note.Query != "" {
			row = []string{"Searched", note.Query}
		}
		if note.Failed {
			row[1] += " (failed)"
		}
		rows = append(rows, row)
	}
	if len(r.Hosts) > 0 {
		rows = append(rows, []string{"Network", strings.Join(r.Hosts, ", ")})
	}
	var doubts [][]string
	for _, q := range r.Quotations {
		if q.Status != quotation.Found {
			doubts = append(doubts, []string{"Doubtful", fmt.Sprintf(`"%.100s" %s`, q.Text, q.Mark())})
		}
	}
	if total := len(r.Quotations); total > 0 {
		rows = append(rows, []string{"Quoted", fmt.Sprintf("%d of %d found in the sources", total-len(doubts), total)})
	}
	for _, address := range r.Unfetched {
		doubts = append(doubts, []string{"Not read", address})
	}
	return append(rows, doubts...)
}

func noteRows(notes []NoteUse) [][]string {
	if len(notes) == 0 {
		return nil
	}
	var names []string
	for _, note := range notes {
		names = append(names, note.ID+" ("+note.Scope+")")
	}
	return [][]string{{"Notes", strings.Join(names, ", ")}}
}

func todoRows(list checklist.List) [][]string {
	if len(list) == 0 {
		return nil
	}
	row := fmt.Sprintf("%d of %d marked done", list.Finished(), len(list))
	if next := list.Next(); next > 0 {
		row += "; next: " + list[next-1].Text
	}
	return [][]string{{"To do", row}}
}

func delegationRows(agents []Delegation) (rows [][]string) {
	for _, d := range agents {
		rows = append(rows, []string{"Sub-agent", fmt.Sprintf("%s on %s: %s, %s (%s)",
			d.Agent, d.Model, strings.ReplaceAll(d.Ended, "_", " "), present.Counted(d.Steps, "step"), d.Conversation)})
	}
	return rows
}
