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
	"localagent/policy"
)

const (
	defaultLogged = 20
	maxLogged     = 1000
	// modelMessage and modelFiles are how much of one commit a model gets, in bytes and in names.
	modelMessage = 1000
	modelFiles   = 10
)

type logArgs struct {
	Path   string `json:"path,omitempty" is:"path" help:"a file or folder"`
	Search string `json:"search,omitempty" help:"only commits whose message has this text"`
	Base   string `json:"base,omitempty" help:"only commits that this branch or tag lacks"`
	Limit  *int   `json:"limit,omitempty" help:"how many commits; 20 by default"`
}

type logResult struct {
	Commits []loggedCommit `json:"commits"`
	// Truncated is set when there are older commits.
	Truncated bool `json:"truncated"`
}

type loggedCommit struct {
	commitInfo
	Files []string `json:"files"`
}

type commitInfo struct {
	Commit string `json:"commit"`
	Author string `json:"author"`
	// Date is the author's, in RFC 3339.
	Date    string `json:"date"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

// describeRead is the plan of an operation that reads the repository at or below a path, which is "." for the whole project.
func describeRead(s *core.Session, path string, read func(context.Context, *repository, string) (core.Result, error)) *core.Plan {
	actions, target := []policy.Action{readAction()}, "."
	if action := s.Project.Action(policy.Read, path); action.Target != "." {
		actions, target = append(actions, action), action.Target
	}
	return &core.Plan{Actions: actions, Execute: func(ctx context.Context, pm core.Permit) (core.Result, error) {
		r, err := open(ctx, s, pm, readAction())
		if err != nil {
			return nil, err
		}
		return read(ctx, r, target)
	}}
}

func describeLog(_ context.Context, s *core.Session, args logArgs) (*core.Plan, error) {
	limit := *cmp.Or(args.Limit, new(defaultLogged))
	if limit < 1 || limit > maxLogged {
		return nil, fault.New(fault.Usage, "The limit cannot be %d.", limit).WithHint("Use 1 to %d.", maxLogged)
	}
	return describeRead(s, args.Path, func(ctx context.Context, r *repository, target string) (core.Result, error) {
		options := []string{fmt.Sprint("--max-count=", limit+1), "--name-only"}
		if args.Search != "" {
			options = append(options, "--fixed-strings", "--regexp-ignore-case", "--grep="+args.Search)
		}
		if args.Base != "" {
			base, err := r.resolve(ctx, args.Base)
			if err != nil {
				return nil, err
			}
			options = append(options, "^"+base)
		}
		commits, err := r.history(ctx, target, options...)
		if err != nil {
			return nil, err
		}
		if len(commits) == 0 && len(options) == 2 && target != "." {
			if _, err := r.session.Project.Stat(r.permit, target); err != nil {
				return nil, err
			}
		}
		return logResult{commits[:min(len(commits), limit)], len(commits) > limit}, nil
	}), nil
}

// resolve finds the commit that a branch, a tag or another revision names.
func (r *repository) resolve(ctx context.Context, revision string) (string, error) {
	commit, err := r.line(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if fault.Is(err, fault.Failed) || strings.HasPrefix(commit, "^") {
		return "", fault.New(fault.NotFound, "There is no branch, tag or commit %.100q.", revision).
			WithHint("Name one such as main, origin/main or HEAD~3.")
	}
	return commit, err
}

// history lists the commits of HEAD that touch a target, the newest first.
func (r *repository) history(ctx context.Context, target string, options ...string) ([]loggedCommit, error) {
	if _, err := r.resolve(ctx, "HEAD"); fault.Is(err, fault.NotFound) {
		return []loggedCommit{}, nil
	}
	options = slices.Concat(options, []string{"HEAD", "--"})
	// Any path would hide the merges and the empty commits.
	if r.pathspec(target) != "." {
		options = append(options, r.pathspec(target))
	}
	if info, err := r.session.Project.Stat(r.permit, target); err == nil && !info.IsDir() {
		// Following a file through its moves takes old contents, which a partial clone lacks.
		if commits, err := r.log(ctx, "", append([]string{"--follow"}, options...)...); err == nil {
			return commits, nil
		}
	}
	return r.log(ctx, "", options...)
}

// log runs git log, which is never asked for a patch or a signature.
func (r *repository) log(ctx context.Context, input string, options ...string) ([]loggedCommit, error) {
	out, err := r.git(ctx, input, append([]string{"log", "-z", "--format=%x00%H%x00%aN%x00%aI%x00%B", "--encoding=UTF-8", "--no-color",
		"--no-show-signature", "--no-notes", "--no-follow", "--root", "--no-renames", "--no-relative"}, options...)...)
	commits := parseLog(out)
	for i := range commits {
		for j, file := range commits[i].Files {
			commits[i].Files[j], _ = r.target(file)
		}
	}
	return commits, err
}

// parseLog reads records of an empty field, four more, and any number of file names, which are never empty.
func parseLog(out string) []loggedCommit {
	commits := []loggedCommit{}
	for fields := splitNUL(out); len(fields) >= 5; {
		subject, body, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(fields[4], "\r\n", "\n")), "\n")
		commit := loggedCommit{commitInfo{fields[1], fields[2], fields[3], subject, strings.TrimSpace(body)}, []string{}}
		for fields = fields[5:]; len(fields) > 0 && fields[0] != ""; fields = fields[1:] {
			commit.Files = append(commit.Files, fields[0])
		}
		if len(commit.Files) > 0 {
			commit.Files[0] = strings.TrimPrefix(commit.Files[0], "\n")
		}
		commits = append(commits, commit)
	}
	return commits
}

func (c commitInfo) row() []string {
	day, _, _ := strings.Cut(c.Date, "T")
	return []string{short(c.Commit), day, c.Author, c.Subject}
}

// forModel is the commit's line, with the start of its body indented below it.
func (c commitInfo) forModel() string {
	body := text.Head(c.Body, modelMessage)
	if len(body) < len(c.Body) {
		body += " [...]"
	}
	entry := text.Head(strings.Join(c.row(), " "), modelMessage) + "\n"
	for line := range strings.Lines(body) {
		if strings.TrimSpace(line) != "" {
			entry += "  " + strings.TrimSuffix(line, "\n") + "\n"
		}
	}
	return entry
}

func (l logResult) Text() string {
	if len(l.Commits) == 0 {
		return "There are no such commits."
	}
	var rows [][]string
	for _, commit := range l.Commits {
		rows = append(rows, commit.row())
	}
	if l.Truncated {
		return present.Table(rows) + "There are older commits. See more with --limit."
	}
	return strings.TrimSuffix(present.Table(rows), "\n")
}

func (l logResult) ForModel() string {
	if len(l.Commits) == 0 {
		return l.Text()
	}
	const more = "[There are older commits. Narrow them down with path or search.]"
	var out strings.Builder
	for _, commit := range l.Commits {
		if out.Len() > modelBudget {
			return out.String() + more
		}
		out.WriteString(commit.forModel())
		if len(commit.Files) > 0 {
			out.WriteString("  Files: " + firstNames(commit.Files, modelFiles) + "\n")
		}
	}
	if l.Truncated {
		out.WriteString(more)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func firstNames(paths []string, most int) string {
	named := text.EscapeLine(strings.Join(paths[:min(len(paths), most)], ", "))
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", named, len(paths)-most)
	}
	return named
}
