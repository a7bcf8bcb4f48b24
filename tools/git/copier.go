package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/project"
	"localagent/core/store"
	"localagent/policy"
)

// copier makes the private Git folder of one sandbox.
type copier struct {
	privateArgs
	data   *store.Folder
	source *repository
	// private runs Git in the new folder, with the source's objects on loan. None of the
	// source's settings, grafts or replacements apply there, and nothing can be fetched.
	private *repository
	format  objectFormat
	// head is the commit that is checked out, or "" before the first.
	head string
	refs []ref
	// shallow is the source's own list of commits whose parents it lacks.
	shallow []string
}

// ref is a branch or a tag. Its object is the commit, or an annotated tag of it.
type ref struct{ name, object, commit string }

// treeFile is a version of a file with the path at which it lay.
type treeFile struct {
	version
	path string
}

// file names a file of the private Git folder.
func (c *copier) file(name string) string { return c.into + "/git/" + name }

// readable reports whether the content at a path of the work tree may enter the copy.
func (c *copier) readable(treePath string) bool {
	target, inside := strings.CutPrefix(treePath, c.source.prefix)
	if !inside {
		// Git needs these from the folders above the project, to tell what is ignored and how lines end.
		folder, name := path.Split(treePath)
		return strings.HasPrefix(c.source.prefix, folder) && (name == ".gitignore" || name == ".gitattributes")
	}
	holds := func(credential string) bool { return target == credential || strings.HasPrefix(target, credential+"/") }
	isAlias := slices.ContainsFunc(c.credentials, holds) && !policy.Credential(target)
	return !isAlias && c.source.permit.Covers(policy.Read, target)
}

func (c *copier) copy(ctx context.Context) (record privateRecord, err error) {
	if err := c.source.disableExternalPrograms(ctx); err != nil {
		return record, err
	}
	if err := c.initialise(ctx); err != nil {
		return record, err
	}
	if err := c.readRefs(ctx); err != nil {
		return record, err
	}
	index, err := c.copyIndex(ctx)
	if err != nil {
		return record, err
	}
	shared, err := c.snapshot(ctx, index)
	if err != nil {
		return record, err
	}
	if err := c.complete(ctx, shared, index); err != nil {
		return record, err
	}
	return privateRecord{shared.name, shared.Readable.with(index.readablePaths)}, c.write(map[string]string{
		"objects/info/alternates": mountedObjects + "\n",
		"../git-file":             "gitdir: " + mountedGitFolder + "\n",
	})
}

func (c *copier) write(files map[string]string) error {
	for name, content := range files {
		if err := c.data.WriteUnsynced(c.file(name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// initialise writes an empty repository, with the few settings that decide whether a file counts as changed.
func (c *copier) initialise(ctx context.Context) error {
	listed, err := c.source.git(ctx, "", "config", "--list", "--show-scope", "-z")
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir()
	excludes := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	// A fork has other inodes than the project, and the same sizes and times.
	config := "[user]\nname = Sandbox\nemail = sandbox@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n" +
		"[core]\ncheckStat = minimal\ntrustctime = false\n"
	for setting := range slices.Chunk(splitNUL(listed), 2) {
		key, value, _ := strings.Cut(setting[len(setting)-1], "\n")
		switch key {
		case "core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks", "core.precomposeunicode":
			config += fmt.Sprintf("%s = %q\n", strings.TrimPrefix(key, "core."), cmp.Or(value, "true"))
		case "core.excludesfile":
			// A repository's own setting could name any file.
			if setting[0] == "global" {
				excludes = strings.Replace(value, "~/", home+"/", 1)
			}
		case "extensions.objectformat":
			c.format = objectFormat(value)
		}
	}
	if c.format == sha256Format {
		config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	common := commonFolder(gitFolder(c.source.root))
	personal, _ := store.ReadLimited(excludes, 1<<20)
	c.shallow = strings.Fields(readPlain(filepath.Join(common, "shallow")))
	c.private = c.borrowing(filepath.Join(common, "objects"))
	return c.write(map[string]string{
		"config": config, "refs/.keep": "", "objects/info/alternates": "",
		"info/exclude":    string(personal) + "\n" + readPlain(filepath.Join(common, "info", "exclude")),
		"info/attributes": readPlain(filepath.Join(common, "info", "attributes")),
	})
}

// readPlain reads a small file of the source, unless it is a link, which could lead to a withheld one.
func readPlain(file string) string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	raw, _ := store.ReadLimited(file, maxOutput)
	return string(raw)
}

// borrowing runs Git in the private folder, with the objects of another folder on loan.
func (c *copier) borrowing(objects string) *repository {
	r := *c.source
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(project.Real(objects)) + `"`
	r.variables = []string{"GIT_DIR=" + c.data.Path(c.file("")), "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted}
	r.settings = slices.Concat(r.settings, plainIndex)
	return &r
}

// readRefs finds HEAD, the branches and the tags. Stashes, notes and other refs are left behind.
func (c *copier) readRefs(ctx context.Context) error {
	out, err := c.source.git(ctx, "", "for-each-ref", "--format=%(refname) %(objecttype) %(objectname) %(type) %(object)",
		"refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		switch f := strings.Split(strings.TrimSuffix(line, "\n"), " "); {
		case len(f) != 5:
		case f[1] == "commit":
			c.refs = append(c.refs, ref{f[0], f[2], f[2]})
		case f[3] == "commit":
			c.refs = append(c.refs, ref{f[0], f[2], f[4]})
		}
	}
	branch, err := c.source.line(ctx, "", "branch", "--show-current")
	if err != nil {
		return err
	}
	if branch == "" {
		c.head, err = c.source.line(ctx, "", "rev-parse", "--verify", "HEAD")
		return errors.Join(err, c.write(map[string]string{"HEAD": c.head + "\n"}))
	}
	if at := slices.IndexFunc(c.refs, func(r ref) bool { return r.name == "refs/heads/"+branch }); at >= 0 {
		c.head = c.refs[at].commit
	}
	return c.write(map[string]string{"HEAD": "ref: refs/heads/" + branch + "\n"})
}

// screened is versions of files, sorted by whether their paths may be read.
type screened struct {
	readable                     []treeFile
	readablePaths, withheldPaths []string
	withheldBlobs                []string
}

func (c *copier) screen(files []treeFile) (s screened) {
	empty, verdicts := c.format.blobName(nil), map[string]bool{}
	for _, file := range files {
		readable, known := verdicts[file.path]
		if !known {
			readable = c.readable(file.path)
			verdicts[file.path] = readable
			if readable {
				s.readablePaths = append(s.readablePaths, file.path)
			} else {
				s.withheldPaths = append(s.withheldPaths, file.path)
			}
		}
		switch {
		case file.mode == gitlink:
		case readable || file.object == empty:
			s.readable = append(s.readable, file)
		default:
			s.withheldBlobs = append(s.withheldBlobs, file.object)
		}
	}
	return s
}

// copyIndex copies the index with its sizes and times, so that the first git status reads no file.
func (c *copier) copyIndex(ctx context.Context) (screened, error) {
	folder := gitFolder(c.source.root)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return screened{}, err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == "index" || strings.HasPrefix(name, "sharedindex.") {
			if err := c.data.Adopt(c.file(name), filepath.Join(folder, name), false); err != nil {
				return screened{}, err
			}
		}
	}
	out, err := c.private.git(ctx, "", "ls-files", "--stage", "-z")
	if err != nil {
		return screened{}, err
	}
	var files []treeFile
	for _, line := range splitNUL(out) {
		about, treePath, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 3 {
			files = append(files, treeFile{version{f[0], f[1]}, treePath})
		}
	}
	index := c.screen(files)
	return index, c.skipWithheld(ctx, files, setOf(index.withheldPaths))
}

// skipWithheld makes withheld files and submodules look unchanged, though in the sandbox they are empty or have no repository.
// What is staged of a withheld file is dropped, since git stash could not take it back.
func (c *copier) skipWithheld(ctx context.Context, files []treeFile, withheld map[string]bool) error {
	skipped := map[string]version{}
	for _, file := range files {
		if withheld[file.path] || file.mode == gitlink {
			skipped[file.path] = file.version
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	if c.head != "" {
		out, err := c.private.git(ctx, "", "diff-index", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", c.head, "--")
		if err != nil {
			return err
		}
		staged, err := parseRaw(out)
		if err != nil {
			return err
		}
		for _, change := range staged {
			if withheld[change.path] {
				skipped[change.path] = change.before
			}
		}
	}
	var entries, names strings.Builder
	for _, treePath := range slices.Sorted(maps.Keys(skipped)) {
		entries.WriteString(indexLine(skipped[treePath], treePath))
		if skipped[treePath].exists() {
			names.WriteString(treePath + "\x00")
		}
	}
	if err := c.private.setEntries(ctx, entries.String()); err != nil {
		return err
	}
	_, err := c.private.git(ctx, names.String(), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// complete adds what the shared snapshot lacks: staged content, annotated tags, placeholders and refs.
func (c *copier) complete(ctx context.Context, shared *snapshot, index screened) error {
	withheld := setOf(shared.Withheld)
	blobs := slices.Clone(shared.Missing)
	for _, file := range index.readable {
		blobs = append(blobs, file.object)
		if withheld[file.object] && c.inPlainSight(file) {
			delete(withheld, file.object)
		}
	}
	blobs = slices.DeleteFunc(blobs, func(object string) bool { return withheld[object] })
	_, lacking, err := c.within(shared).lookUp(ctx, slices.Concat(blobs, c.tips(false)))
	if err != nil {
		return err
	}
	isLacking := setOf(lacking)
	wanted := slices.DeleteFunc(blobs, func(object string) bool { return !isLacking[object] })
	var refs strings.Builder
	for _, r := range c.refs {
		if isLacking[r.commit] {
			continue // it lies beyond the limit
		}
		refs.WriteString(r.object + " " + r.name + "\n")
		if r.object != r.commit {
			wanted = append(wanted, r.object)
		}
	}
	available, missing, err := c.private.lookUp(ctx, wanted)
	if err != nil {
		return err
	}
	if err := c.pack(ctx, available); err != nil {
		return err
	}
	files := c.format.placeholders(slices.Sorted(maps.Keys(withheld)), missing)
	files["packed-refs"] = refs.String() + files["packed-refs"]
	return c.write(files)
}

// inPlainSight reports whether a readable file of the work tree has this very content, as when .env began
// as a copy of .env.example. To withhold it would hide nothing, and git checkout would spoil the file.
func (c *copier) inPlainSight(file treeFile) bool {
	target, inside := strings.CutPrefix(file.path, c.source.prefix)
	if !inside {
		return false
	}
	raw, _, err := c.source.session.Project.ReadFile(c.source.permit, target, maxOutput)
	if err != nil {
		return false
	}
	return c.format.blobName(raw) == file.object || c.format.blobName(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n"))) == file.object
}

func setOf(members []string) map[string]bool {
	set := make(map[string]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}
