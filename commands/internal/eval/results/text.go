package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"localagent/core/present"
)

func (r *Report) overall() [][]string {
	overall := [][]string{{"Model", "Passed", "Rate (95% interval)", "Steps", "Tokens in", "Tokens out", "Seconds"}}
	for _, s := range r.Models {
		rate := s.interval()
		if r.unranked(s) {
			rate = "incomplete"
		}
		overall = append(overall, []string{s.Model, s.count(), rate,
			fmt.Sprintf("%.1f", s.Steps), fmt.Sprintf("%.0f", s.PromptTokens), fmt.Sprintf("%.0f", s.ReplyTokens), fmt.Sprintf("%.1f", s.Seconds)})
	}
	return overall
}

// Text is the report as tables.
func (r *Report) Text() string {
	parts := []string{r.Name + ": " + r.heading() + ".\n", present.Table(r.overall())}
	for _, table := range [][][]string{
		r.groupTable("Split", func(s Summary) []Group { return s.Splits }, func(g Group) string { return g.count() + "  " + g.interval() }),
		r.groupTable("Kind", func(s Summary) []Group { return s.Kinds }, Group.count),
	} {
		if len(table) > 2 {
			parts = append(parts, present.Table(table))
		}
	}
	if failures := r.failureTable(); len(failures) > 1 {
		parts = append(parts, present.Table(failures), present.Table(r.failedTasks()))
	}
	if notes := r.notes(); notes != nil {
		parts = append(parts, strings.Join(notes, "\n")+"\n")
	}
	return strings.Join(parts, "\n")
}

func (r *Report) header(first string) [][]string {
	return [][]string{slices.Concat([]string{first}, r.Setup.Models)}
}

func (r *Report) groupTable(title string, groups func(Summary) []Group, cell func(Group) string) [][]string {
	rows := r.header(title)
	for m, s := range r.Models {
		for i, group := range groups(s) {
			if m == 0 {
				rows = append(rows, []string{group.Name})
			}
			shown := cell(group)
			if r.unranked(s) {
				shown = group.count()
			}
			rows[i+1] = append(rows[i+1], shown)
		}
	}
	return rows
}

func (r *Report) failureTable() [][]string {
	all := Summary{Failures: map[Failure]int{}}
	for _, s := range r.Models {
		for failure, count := range s.Failures {
			all.Failures[failure] += count
		}
	}
	rows := r.header("Failure")
	for _, failure := range all.failuresByCount() {
		row := []string{words(failure)}
		for _, s := range r.Models {
			row = append(row, fmt.Sprint(s.Failures[failure]))
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Report) failedTasks() [][]string {
	rows := r.header("Failed task")
	for _, task := range r.Tasks {
		if !slices.ContainsFunc(task.Attempts, func(b Brief) bool { return b.Status == Failed }) {
			continue
		}
		row := []string{task.Name}
		for _, model := range r.Setup.Models {
			row = append(row, task.distinctVerdicts(model))
		}
		rows = append(rows, row)
	}
	return rows
}

// distinctVerdicts lists the different outcomes of a model's attempts at the task.
func (r Row) distinctVerdicts(model string) string {
	var order []string
	counts := map[string]int{}
	for _, b := range r.Attempts {
		if verdict := b.verdict(); b.Model == model {
			counts[verdict]++
			if counts[verdict] == 1 {
				order = append(order, verdict)
			}
		}
	}
	for i, verdict := range order {
		if counts[verdict] > 1 {
			order[i] = fmt.Sprintf("%s x%d", verdict, counts[verdict])
		}
	}
	if order == nil {
		return "-"
	}
	return strings.Join(order, ", ")
}

func (b Brief) verdict() string { return (&Attempt{Status: b.Status, Failure: b.Failure}).Verdict() }

// notes say what the figures leave out.
func (r *Report) notes() (notes []string) {
	skipped := map[string]int{}
	for _, task := range r.Tasks {
		if at := slices.IndexFunc(task.Attempts, func(b Brief) bool { return b.Status == Skipped }); at >= 0 {
			skipped[task.Attempts[at].Why]++
		}
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		notes = append(notes, fmt.Sprintf("Skipped, and not counted: %s, since %s.", present.Counted(skipped[why], "task"), why))
	}
	open := 0
	for _, s := range r.Models {
		if s.Unfinished > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s passed, and then ran into a limit.", s.Model, present.Counted(s.Unfinished, "attempt")))
		}
		if s.ServerErrors > 0 {
			notes = append(notes, fmt.Sprintf("%s: the server failed in %s, not counted.", s.Model, present.Counted(s.ServerErrors, "attempt")))
		}
		open += s.ServerErrors + s.Pending
	}
	if open > 0 {
		notes = append(notes, fmt.Sprintf("%s to go: localagent eval run --resume --name %s", present.Counted(open, "attempt"), r.Name))
	}
	return notes
}
