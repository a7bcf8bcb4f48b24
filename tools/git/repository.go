package git

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/store"
	"localagent/policy"
)

const (
	gitTimeout = 5 * time.Minute
	maxOutput  = 64 << 20
)

// repository runs Git for one step of one operation, under that step's permit.
type repository struct {
	session *core.Session
	permit  core.Permit
	action  policy.Action
	root    string
	// prefix is the project's place in the work tree: "" or "web/".
	prefix string
	// settings override every configuration file.
	settings [][2]string
	// index is a temporary index, or "" for the repository's own.
	index string
	// variables are added to Git's environment.
	variables []string
}

// plainIndex are the settings under which an index is one file that lists every path.
var plainIndex = [][2]string{
	{"core.splitIndex", "false"}, {"core.sparseCheckout", "false"}, {"index.sparse", "false"},
	{"core.untrackedCache", "false"}, {"core.ignoreStat", "false"},
}

func open(ctx context.Context, s *core.Session, pm core.Permit, action policy.Action) (*repository, error) {
	r, err := locate(s, pm, action)
	if err != nil {
		return nil, err
	}
	return r, r.disableExternalPrograms(ctx)
}

// locate finds the repository. Git may run in it only after disableExternalPrograms.
func locate(s *core.Session, pm core.Permit, action policy.Action) (*repository, error) {
	r := &repository{session: s, permit: pm, action: action, root: s.Project.Repository()}
	if r.root == "" {
		return nil, fault.New(fault.NotFound, "%s is not in a Git repository.", s.Project.Root).
			WithHint("Start one with: git init. Changes can be undone without one.")
	}
	if relative, err := filepath.Rel(r.root, s.Project.Root); err != nil {
		return nil, err
	} else if relative != "." {
		r.prefix = filepath.ToSlash(relative) + "/"
	}
	return r, nil
}

// git runs one Git command at the top of the work tree and returns its output.
func (r *repository) git(ctx context.Context, input string, args ...string) (string, error) {
	out, complaints := &limitedBuffer{room: maxOutput}, &limitedBuffer{room: maxOutput}
	// --work-tree keeps core.worktree from pointing Git at another folder.
	argv := slices.Concat([]string{"git", "--no-pager", "-C", r.root, "--work-tree=" + r.root}, args)
	exit, err := process.Run(ctx, r.permit, process.Spec{
		Action: r.action, Argv: argv, Dir: r.session.Project.Root, Env: r.environment(), Withhold: redirectsGit,
		Timeout: gitTimeout, Stdin: strings.NewReader(input), Stdout: out, Stderr: complaints,
	})
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fault.New(fault.Failed, "git %s did not finish in five minutes.", args[0]).WithHint("See whether git status works there.")
	case exit.Code != 0:
		said := r.session.Mask.Text(strings.TrimSpace(complaints.String()))
		said = strings.ToValidUTF8(said[max(0, len(said)-1000):], "")
		return "", fault.New(fault.Failed, "git %s failed: %s", args[0], cmp.Or(said, "it gave no reason.")).
			WithHint("See whether git status works there.")
	}
	return out.String(), nil
}

// line is git for a command that prints one line.
func (r *repository) line(ctx context.Context, input string, args ...string) (string, error) {
	out, err := r.git(ctx, input, args...)
	return strings.TrimSpace(out), err
}

// withScratchIndex returns the repository with an empty index of its own in the data folder.
func (r *repository) withScratchIndex() (temporary *repository, remove func(), err error) {
	data, folder := r.session.Data, r.session.Project.Stored("index-"+store.NewID(4))
	other := *r
	other.index = data.Path(folder + "/index")
	other.settings = slices.Concat(r.settings, plainIndex)
	// Git makes the index, but not its folder.
	return &other, func() { _ = data.RemoveFolder(folder) }, data.WriteUnsynced(folder+"/in-use", nil)
}

// pathspec turns a target in the project, which may be ".", into a path in the work tree.
func (r *repository) pathspec(target string) string { return path.Clean(r.prefix + target) }

// target turns a path in the work tree into one in the project.
func (r *repository) target(path string) (target string, inside bool) {
	if len(path) > len(r.prefix) && strings.EqualFold(path[:len(r.prefix)], r.prefix) {
		return path[len(r.prefix):], true
	}
	return path, false
}

type limitedBuffer struct {
	bytes.Buffer
	room int
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.Len()+len(p) > b.room {
		return 0, store.TooLarge("Git's answer", maxOutput).WithHint("Add generated folders to .gitignore.")
	}
	return b.Buffer.Write(p)
}

// splitNUL splits the output of a command that was given -z.
func splitNUL(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
