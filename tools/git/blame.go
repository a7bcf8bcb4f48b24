package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/text"
)

type blameArgs struct {
	Path      string `json:"path" is:"path" help:"the file"`
	StartLine int    `json:"start_line,omitempty" help:"the first line, from 1"`
	EndLine   int    `json:"end_line,omitempty" help:"the last line"`
}

type blameResult struct {
	Path    string       `json:"path"`
	Lines   []blamedLine `json:"lines"`
	Commits []commitInfo `json:"commits"`
}

type blamedLine struct {
	Line int `json:"line"`
	// Commit is "" for a line that is not committed.
	Commit string `json:"commit"`
	Text   string `json:"text"`
}

func describeBlame(_ context.Context, s *core.Session, args blameArgs) (*core.Plan, error) {
	if args.StartLine < 0 || args.EndLine < 0 || args.EndLine > 0 && args.EndLine < args.StartLine {
		return nil, fault.New(fault.Usage, "Lines %d to %d are no range.", args.StartLine, args.EndLine).
			WithHint("Lines count from 1, and the last cannot come before the first.")
	}
	return describeRead(s, args.Path, func(ctx context.Context, r *repository, target string) (core.Result, error) {
		return r.blame(ctx, target, max(args.StartLine, 1), args.EndLine)
	}), nil
}

// blame takes only commits from Git. The lines are those of the file as it is now, read as the read tools read it.
func (r *repository) blame(ctx context.Context, target string, first, last int) (core.Result, error) {
	raw, _, err := r.session.Project.ReadFile(r.permit, target, maxDiffedSize)
	if err != nil {
		return nil, err
	}
	if text.IsBinary(raw) {
		return nil, fault.New(fault.Invalid, "%s is not text.", target).WithHint("See its commits with: localagent git log PATH")
	}
	lines := slices.Collect(strings.Lines(r.maskedText(target, raw)))
	if first > len(lines) {
		return nil, fault.New(fault.Invalid, "%s has %s.", target, present.Counted(len(lines), "line")).WithHint("Name lines that it has.")
	}
	last = min(cmp.Or(last, len(lines)), len(lines))
	// A list of revisions to ignore may be any file, and Git quotes it when it complains.
	out, err := r.git(ctx, string(raw), "blame", "--incremental", "--no-textconv", "--no-ignore-revs-file",
		fmt.Sprintf("-L%d,%d", first, last), "--contents=-", "--", r.prefix+target)
	if err != nil && (strings.Contains(err.Error(), "no such path") || strings.Contains(err.Error(), "no such ref")) {
		return nil, fault.New(fault.NotFound, "%s has never been committed.", target).WithHint("See it with: localagent git diff")
	} else if err != nil {
		return nil, err
	}
	result := blameResult{Path: target, Commits: []commitInfo{}}
	var commits []string
	for i, commit := range parseBlame(out, first, last) {
		result.Lines = append(result.Lines, blamedLine{first + i, commit, strings.TrimRight(lines[first+i-1], "\r\n")})
		if commit != "" {
			commits = append(commits, commit)
		}
	}
	if len(commits) == 0 {
		return result, nil
	}
	logged, err := r.log(ctx, inputLines("", sortedSet(commits)), "--no-walk", "--stdin")
	if err != nil {
		return nil, err
	}
	for _, commit := range logged {
		result.Commits = append(result.Commits, commit.commitInfo)
	}
	return result, nil
}

// parseBlame gives the commit of each line from first to last. A record of --incremental starts with a line of
// the commit, the old and the new line number and a count, and ends with a line that names the file.
func parseBlame(out string, first, last int) []string {
	commits, atStart := make([]string, last-first+1), true
	for line := range strings.Lines(out) {
		var commit string
		var old, start, count int
		if atStart {
			_, _ = fmt.Sscan(line, &commit, &old, &start, &count) // what is no such line counts no lines
		}
		for n := max(start, first); n <= last && n-start < count && strings.Trim(commit, "0") != ""; n++ {
			commits[n-first] = commit
		}
		atStart = strings.HasPrefix(line, "filename ")
	}
	return commits
}

func (b blameResult) byHash() map[string]commitInfo {
	commits := map[string]commitInfo{}
	for _, commit := range b.Commits {
		commits[commit.Commit] = commit
	}
	return commits
}

func (b blameResult) Text() string {
	commits := b.byHash()
	var rows [][]string
	for _, line := range b.Lines {
		row := []string{"uncommitted", "", ""}
		if line.Commit != "" {
			row = commits[line.Commit].row()[:3]
		}
		rows = append(rows, append(row, fmt.Sprint(line.Line), strings.ReplaceAll(line.Text, "\t", "    ")))
	}
	return strings.TrimSuffix(present.Table(rows), "\n")
}

// ForModel heads each run of lines with its commit, whose message is given the first time.
func (b blameResult) ForModel() string {
	commits, told := b.byHash(), map[string]bool{}
	var out strings.Builder
	for i, line := range b.Lines {
		if out.Len() > modelBudget {
			return out.String() + fmt.Sprintf("[Cut. Go on with start_line %d.]", line.Line)
		}
		switch {
		case i > 0 && line.Commit == b.Lines[i-1].Commit:
		case line.Commit == "":
			out.WriteString("Not committed:\n")
		case told[line.Commit]:
			out.WriteString("Commit " + short(line.Commit) + "\n")
		default:
			out.WriteString("Commit " + commits[line.Commit].forModel())
			told[line.Commit] = true
		}
		fmt.Fprintf(&out, "%d| %s\n", line.Line, text.Head(line.Text, modelMessage))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
