package changes

import (
	"context"

	"localagent/core"
	"localagent/core/fault"
	"localagent/policy"
)

// joined is the operation that makes one change of all the edits of a reply.
const joined = "change.make"

type editArgs struct {
	Path string `json:"path" is:"path"`
	Old  string `json:"old" help:"exact text, occurring once"`
	New  string `json:"new"`
	// ReplaceAll lets Old occur any number of times.
	ReplaceAll bool `json:"replace_all,omitempty" for:"large"`
}

type writeArgs struct {
	Path    string `json:"path" is:"path"`
	Content string `json:"content"`
}

type deleteArgs struct {
	Path string `json:"path" is:"path"`
}

type moveArgs struct {
	From string `json:"from" is:"path"`
	To   string `json:"to" is:"path"`
}

func tools() []core.Operation {
	return []core.Operation{
		tool[editArgs]("edit_file", "Replace old with new in a file.", core.DefaultTool, policy.Write),
		tool[writeArgs]("write_file", "Create a file, or replace all of it.", core.DefaultTool, policy.Write),
		tool[deleteArgs]("delete_file", "Delete a file.", core.OptionalTool, policy.Delete),
		tool[moveArgs]("move_file", "Move or rename a file.", core.OptionalTool, policy.Delete),
	}
}

// An asker is arguments that ask for an edit.
type asker interface {
	request(*core.Session) (request, error)
}

func tool[A asker](name, summary string, use core.ToolUse, kind policy.Kind) core.Operation {
	spec := core.Spec{Name: name, Summary: summary, Tool: use, Kind: kind, JoinedBy: joined}
	return core.Define(spec, func(_ context.Context, s *core.Session, args A) (*core.Plan, error) {
		asked, err := args.request(s)
		if err != nil {
			return nil, err
		}
		return planChange(s, []request{asked})
	})
}

func describeBatch(_ context.Context, s *core.Session, batch core.Batch) (*core.Plan, error) {
	if err := checkCount(len(batch.Calls)); err != nil {
		return nil, err
	}
	requests := make([]request, len(batch.Calls))
	for i, call := range batch.Calls {
		var err error
		if requests[i], err = requestOf(s, call); err != nil {
			return nil, failedEdit(i, len(requests), err)
		}
	}
	return planChange(s, requests)
}

func requestOf(s *core.Session, call core.Call) (request, error) {
	operation, err := s.Registry.Find(call.Name)
	if err != nil {
		return request{}, err
	}
	var args asker
	switch call.Name {
	case "edit_file":
		args = &editArgs{}
	case "write_file":
		args = &writeArgs{}
	case "delete_file":
		args = &deleteArgs{}
	case "move_file":
		args = &moveArgs{}
	default:
		return request{}, fault.New(fault.Usage, "%s is not an edit, so it cannot be part of a change.", call.Name).WithHint("Call it by itself.")
	}
	if err := operation.Decode(call.Args, args); err != nil {
		return request{}, err
	}
	return args.request(s)
}

// failedEdit says which of several edits failed, and what became of the others.
func failedEdit(index, count int, err error) error {
	if count == 1 {
		return err
	}
	return fault.Within(err, "Edit %d of %d failed, so none of them was applied.", index+1, count)
}

func checkCount(count int) error {
	if count == 0 {
		return fault.New(fault.Usage, "There is no edit to make.").WithHint("Give at least one.")
	}
	if count > maxChangeFiles {
		return fault.New(fault.TooLarge, "This change has %d edits, and the limit is %d.", count, maxChangeFiles).WithHint("Split it.")
	}
	return nil
}
