// Package conversations has the history operations: it lists, shows, rewinds and deletes a
// project's conversations and runs, and keeps what was typed in its chats.
package conversations

import (
	"context"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/history"
	"localagent/core/present"
	"localagent/core/trail"
	"localagent/policy"
)

// Operations returns the package's operations. None is a model's tool.
func Operations() []core.Operation {
	return []core.Operation{
		core.Define(core.Spec{Name: "history.list", Summary: "List this project's conversations."}, listConversations),
		core.Define(core.Spec{Name: "history.show", Summary: "Show a conversation, by default the latest."}, showConversation),
		core.Define(core.Spec{Name: "history.runs", Summary: "List this project's runs, the one last active first."}, listRuns),
		core.Define(core.Spec{Name: "history.explain", Summary: "Tell a run's story: each turn, call, decision and answer."}, explainRun),
		core.Define(core.Spec{Name: "history.rewind", Summary: "Take a conversation and its files back to before a turn."}, rewind),
		core.Define(core.Spec{Name: "history.delete", Summary: "Delete a conversation, or all of this project's."}, deleteConversations),
		core.Define(core.Spec{Name: typedOperation, Internal: true}, listTyped),
		core.Define(core.Spec{Name: rememberOperation, Internal: true}, rememberTyped),
	}
}

const historyTarget = "history"

type conversationSummary struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
	Model   string    `json:"model"`
	Turns   int       `json:"turns"`
}

// Listing is the result of history.list.
type Listing struct {
	Conversations []conversationSummary `json:"conversations"`
}

func (l Listing) Text() string {
	if len(l.Conversations) == 0 {
		return "This project has no conversation yet. Start one with: localagent chat"
	}
	var rows [][]string
	for _, c := range l.Conversations {
		rows = append(rows, []string{c.ID, present.Minute(c.Updated), present.Counted(c.Turns, "turn"), c.Title})
	}
	return present.Table(rows)
}

func listConversations(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		ids, err := history.IDs(s)
		if err != nil {
			return nil, err
		}
		list := Listing{[]conversationSummary{}}
		for _, id := range ids {
			if c, err := history.LoadHeader(s, id); err != nil {
				s.Notice("The conversation %s was passed over. %v", id, err)
			} else {
				list.Conversations = append(list.Conversations, conversationSummary{id, c.Title, c.Updated, c.Model, len(c.Runs)})
			}
		}
		return list, nil
	}), nil
}

type showArgs struct {
	ID   string `json:"id,omitempty" help:"the conversation, or the start of its id"`
	Full bool   `json:"full,omitempty" help:"include attached files and what the tools returned"`
}

func showConversation(_ context.Context, s *core.Session, args showArgs) (*core.Plan, error) {
	return core.Simple(policy.StateRead, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		id, err := history.Resolve(s, args.ID)
		if err != nil {
			return nil, err
		}
		conversation, err := history.Load(s, id)
		if err != nil {
			return nil, err
		}
		return transcriptOf(conversation, args.Full), nil
	}), nil
}

type deleteArgs struct {
	ID  string `json:"id,omitempty" help:"the conversation, or a run to delete only its trail; the start of an id will do"`
	All bool   `json:"all,omitempty" help:"delete every conversation of this project"`
}

type deleted struct {
	IDs   []string `json:"deleted"`
	isRun bool
}

func (d deleted) Text() string {
	if d.isRun {
		return "Deleted the trail of the run " + d.IDs[0] + "."
	}
	return "Deleted " + present.Counted(len(d.IDs), "conversation") + "."
}

func deleteConversations(_ context.Context, s *core.Session, args deleteArgs) (*core.Plan, error) {
	if args.All == (args.ID != "") {
		return nil, fault.New(fault.Usage, "Give either a conversation's id or --all.").WithHint("See them with: localagent history list")
	}
	if strings.HasPrefix(strings.ToLower(args.ID), "r") {
		return deleteRun(s, args.ID)
	}
	ids, err := history.IDs(s)
	if !args.All {
		ids = []string{""}
		ids[0], err = history.Resolve(s, args.ID)
	}
	if err != nil {
		return nil, err
	}
	plan := core.Simple(policy.StateWrite, historyTarget, func(ctx context.Context, _ core.Permit) (core.Result, error) {
		result := deleted{IDs: []string{}}
		if args.All {
			// A run that was killed has a trail and no conversation.
			if err := trail.Delete(s, "", ""); err != nil {
				return result, err
			}
		}
		for _, id := range ids {
			if err := history.Delete(s, id); err != nil {
				return result, err
			}
			result.IDs = append(result.IDs, id)
		}
		if args.All {
			return result, s.Data.Remove(typedFile(s))
		}
		return result, forgetTyped(ctx, s, ids[0])
	})
	if !args.All {
		return plan, nil
	}
	plan.Actions[0].Bulk = true
	return plan.Asking("Delete all of this project's history, "+present.Counted(len(ids), "conversation")+"?",
		"The trails of its runs, and what was typed, go too. This cannot be undone."), nil
}

func deleteRun(s *core.Session, id string) (*core.Plan, error) {
	run, err := trail.Find(s, id)
	if err != nil {
		return nil, err
	}
	return core.Simple(policy.StateWrite, historyTarget, func(context.Context, core.Permit) (core.Result, error) {
		if err := trail.Delete(s, run.ID, ""); err != nil {
			return nil, err
		}
		return deleted{IDs: []string{run.ID}, isRun: true}, nil
	}), nil
}
