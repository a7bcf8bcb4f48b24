package authority

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

type searchArgs struct {
	Words  string `json:"words,omitempty" help:"words that a record must all hold: a path, a rule, an operation, a run"`
	Only   string `json:"only,omitempty" help:"refused, asked, changing or failed"`
	By     string `json:"by,omitempty" help:"who asked: cli, editor, console, workflow, model, mcp, channel or peer"`
	Here   bool   `json:"here,omitempty" help:"only this project's records"`
	Before int64  `json:"before,omitempty" help:"only records with a lower number"`
	Limit  *int   `json:"limit,omitempty" help:"the most records to show; 20 by default"`
}

// SearchPage is the result of audit.search.
type SearchPage struct{ audit.Page }

func (p SearchPage) Text() string {
	if len(p.Records) == 0 {
		return "No record matches."
	}
	page := recordList{Records: p.Records}.Text()
	if p.Before > 0 {
		page += fmt.Sprintf("For older ones, add: --before %d", p.Before)
	}
	return page
}

func searchAudit(_ context.Context, s *core.Session, args searchArgs) (*core.Plan, error) {
	filter := audit.Filter{Words: strings.Fields(args.Words), Origin: args.By, Class: strings.ToLower(args.Only), Before: args.Before}
	limit, classes := *cmp.Or(args.Limit, new(20)), []string{audit.Refused, audit.Asked, audit.Changing, audit.Failed}
	switch {
	case limit < 1 || args.Before < 0:
		return nil, fault.New(fault.Usage, "Cannot show %d records before number %d.", limit, args.Before).WithHint("Use 1 or more for each.")
	case filter.Class != "" && !slices.Contains(classes, filter.Class):
		return nil, fault.New(fault.Usage, "There is no class of record %.40q.", args.Only).WithHint("%s", fault.Suggest(args.Only, classes))
	case args.Here:
		filter.Project = s.Project.Root
	}
	return core.Simple(policy.Status, "audit", func(ctx context.Context, _ core.Permit) (core.Result, error) {
		page, err := logWithProgress(s).Search(ctx, filter, limit)
		if err != nil {
			return nil, err
		}
		if page.Unsealed > 0 {
			s.Notice("Left out: %s altered, or torn by a crash. To learn which: localagent audit verify", present.Counted(page.Unsealed, "line"))
		}
		return SearchPage{page}, nil
	}), nil
}

// logWithProgress opens the log so that a long read reports its progress to the front end.
func logWithProgress(s *core.Session) *audit.Log {
	log := audit.Open(s.Data)
	if s.Watching {
		log.Progress = func(done, total int64) { s.Emit(core.Event{Type: core.EventProgress, Done: done, Total: total}) }
	}
	return log
}
