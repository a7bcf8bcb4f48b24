package authority

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/audit"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/policy"
)

type recordList struct {
	Records []audit.Record `json:"records"`

	inFull bool
}

func (l recordList) Text() string {
	if len(l.Records) == 0 {
		return "The audit log is empty."
	}
	if l.inFull {
		var pages []string
		for _, record := range l.Records {
			pages = append(pages, inFull(record))
		}
		return strings.Join(pages, "\n")
	}
	rows := [][]string{{"#", "TIME", "BY", "OPERATION", "RESULT", "ANSWER", "RULE", "ACTION"}}
	for _, record := range l.Records {
		deciding := record.Deciding()
		what := string(deciding.Kind) + " " + record.Subject()
		rows = append(rows, []string{strconv.FormatInt(record.Seq, 10), record.Time.Local().
			Format(time.DateTime), strings.TrimSuffix(record.Origin+":"+record.Agent, ":"),
			record.Operation, cmp.Or(record.Outcome, string(record.Phase)), record.Answer, deciding.Rule, what})
	}
	return present.Table(rows)
}

func inFull(record audit.Record) string {
	rows := [][]string{{"Record", fmt.Sprintf("%d (%s), %s", record.Seq, record.Phase, record.Time.Local().Format(time.DateTime))}}
	for _, row := range [][]string{
		{"Operation", record.Operation}, {"Asked by", record.Origin},
		{"Sub-agent", record.Agent}, {"Project", record.Project}, {"Run", record.Run},
		{"Change", record.Change}, {"Answer", record.Answer}, {"Outcome", record.Outcome},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	for _, action := range record.Actions {
		rows = append(rows, []string{"Action", fmt.Sprintf("%s %s: %s by rule %s", action.Kind, action.Target, action.Effect, action.Rule)})
	}
	return present.Table(append(rows, []string{"Hash", record.Hash}))
}

type tailArgs struct {
	Lines *int `json:"lines,omitempty" help:"how many records; 20 by default"`
}

func tailAudit(_ context.Context, s *core.Session, args tailArgs) (*core.Plan, error) {
	lines := *cmp.Or(args.Lines, new(20))
	if lines < 1 {
		return nil, fault.New(fault.Usage, "Cannot show %d records.", lines).WithHint("Ask for 1 or more.")
	}
	return core.Simple(policy.Status, "audit", func(ctx context.Context, _ core.Permit) (core.Result, error) {
		records, err := audit.Open(s.Data).Records(ctx, audit.Query{Newest: lines})
		if err != nil {
			return nil, err
		}
		return recordList{Records: records}, nil
	}), nil
}

type showArgs struct {
	ID string `json:"id,omitempty" help:"a record's number, or a run's or a change's id; the newest 20 records by default"`
}

func showAudit(_ context.Context, s *core.Session, args showArgs) (*core.Plan, error) {
	id := strings.ToLower(args.ID)
	queries := []audit.Query{{Change: id}}
	if seq, err := strconv.ParseInt(id, 10, 64); err == nil && seq > 0 {
		// A change's id may be all digits too.
		queries = []audit.Query{{Seq: seq}, {Change: id}}
	} else if strings.HasPrefix(id, "r") {
		queries = []audit.Query{{Run: id}}
	} else if id == "" {
		queries = []audit.Query{{Newest: 20}}
	}
	return core.Simple(policy.Status, "audit", func(ctx context.Context, _ core.Permit) (core.Result, error) {
		for _, query := range queries {
			records, err := audit.Open(s.Data).Records(ctx, query)
			if err != nil {
				return nil, err
			}
			if len(records) > 0 || id == "" {
				return recordList{records, true}, nil
			}
		}
		return nil, fault.New(fault.NotFound, "The audit log has no record, run or change %q.", args.ID).
			WithHint("See the newest with: localagent audit tail")
	}), nil
}

// Verification is the result of audit.verify.
type Verification struct{ audit.Report }

func (v Verification) Text() string {
	if !v.Intact {
		return fmt.Sprintf("Records that verify: %d.", v.Records)
	}
	page := fmt.Sprintf("The audit log is intact. Records: %d.", v.Records)
	if v.Torn > 0 {
		page += fmt.Sprintf("\nLines torn by a crash, which is no tampering: %d.", v.Torn)
	}
	if v.Hash != "" {
		page += "\nNewest hash: " + v.Hash
	}
	return page
}

func verifyAudit(_ context.Context, s *core.Session, _ struct{}) (*core.Plan, error) {
	return core.Simple(policy.Status, "audit", func(ctx context.Context, _ core.Permit) (core.Result, error) {
		report, err := logWithProgress(s).Verify(ctx)
		return Verification{report}, err
	}), nil
}
