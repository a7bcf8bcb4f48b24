package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

const (
	// Past either limit a sandbox gets a shallow history of HEAD.
	maxCopiedCommits = 10_000
	maxCopiedSize    = 512 << 20
	// mostPacks is how often a snapshot is extended before it is made anew.
	mostPacks = 20
)

// snapshot is packs of a repository's history, without the withheld blobs. Sandboxes share it, and it never changes:
// a later one has hard links to its packs, and one more.
type snapshot struct {
	// name is its folder in the data folder.
	name string
	// Tips are the commits from which all of it is reachable, down to those in Shallow.
	Tips, Shallow []string
	// SourceShallow is the source's own list at the time.
	SourceShallow []string
	// Cut is set when a limit was met, and only HEAD's history is there.
	Cut            bool
	Commits, Packs int
	Size           int64
	// Readable and Unreadable are the policy's verdicts on every path. With other verdicts the snapshot is of no use.
	Readable, Unreadable pathList
	// Withheld blobs lay at an unreadable path at some time. Missing ones were never fetched into a partial clone.
	Withheld, Missing []string
	// Files are the sizes of the packs and their indexes, by which damage is noticed.
	Files map[string]int64
}

var errUnfit = errors.New("the snapshot cannot be extended")

// snapshot finds or makes the snapshot of the repository as it is now, and leaves its list of shallow commits in the private folder.
func (c *copier) snapshot(ctx context.Context, index screened) (*snapshot, error) {
	cache := snapshotCache{c.data, c.source.session.Project.Stored("git-objects")}
	unlock, err := c.data.Lock(ctx, cache.name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	made, err := c.extendAny(ctx, cache, index)
	if err != nil {
		return nil, err
	}
	if err := cache.use(made, c.into); err != nil {
		return nil, err
	}
	cache.prune()
	return made, nil
}

func (c *copier) extendAny(ctx context.Context, cache snapshotCache, index screened) (made *snapshot, err error) {
	unreadable := func(path string) bool { return !c.readable(path) }
	for base := range cache.intact {
		if slices.Equal(base.SourceShallow, c.shallow) && base.Readable.all(c.readable) && base.Unreadable.all(unreadable) {
			if made, err := c.extend(ctx, cache, base, index, 2*maxCopiedCommits); err == nil {
				return made, nil
			}
		}
	}
	made, err = c.extend(ctx, cache, &snapshot{Shallow: c.shallow}, index, maxCopiedCommits)
	// Any failure is worth a try with less: a partial clone may lack old trees.
	for commits := maxCopiedCommits; err != nil && commits > 0 && c.head != "" && ctx.Err() == nil; commits /= 10 {
		var boundary []string
		boundary, err = c.boundary(ctx, commits)
		if err == nil {
			made, err = c.extend(ctx, cache, &snapshot{Shallow: boundary, Cut: true}, index, commits)
		}
	}
	return made, err
}

// boundary is the list of shallow commits that leaves HEAD at most so many commits.
func (c *copier) boundary(ctx context.Context, commits int) ([]string, error) {
	if err := c.setShallow(c.shallow); err != nil {
		return nil, err
	}
	out, err := c.private.git(ctx, "", "rev-list", "--parents", fmt.Sprint("--max-count=", commits), c.head, "--")
	parents := map[string][]string{}
	for line := range strings.Lines(out) {
		family := strings.Fields(line)
		parents[family[0]] = family[1:]
	}
	var boundary []string
	isShallow := setOf(c.shallow)
	for commit, own := range parents {
		if isShallow[commit] || slices.ContainsFunc(own, func(parent string) bool { return parents[parent] == nil }) {
			boundary = append(boundary, commit)
		}
	}
	return boundary, err
}

func (c *copier) setShallow(commits []string) error {
	if len(commits) == 0 {
		return c.data.Remove(c.file("shallow"))
	}
	return c.write(map[string]string{"shallow": inputLines("", commits)})
}

func (c *copier) tips(headOnly bool) []string {
	tips := strings.Fields(c.head)
	if !headOnly {
		for _, r := range c.refs {
			tips = append(tips, r.commit)
		}
	}
	return sortedSet(tips)
}

// within runs Git with only the objects of a snapshot.
func (c *copier) within(s *snapshot) *repository {
	return c.borrowing(c.data.Path(s.name + "/objects"))
}

// extend returns base with the commits that are new since. It fails if base holds anything that must now stay out.
func (c *copier) extend(ctx context.Context, cache snapshotCache, base *snapshot, index screened, maxCommits int) (*snapshot, error) {
	if err := c.setShallow(base.Shallow); err != nil {
		return nil, err
	}
	tips := c.tips(base.Cut)
	added, err := c.commitsSince(ctx, base, tips, maxCommits-base.Commits)
	if err != nil {
		return nil, err
	}
	files, err := c.private.filesIntroduced(ctx, added)
	if err != nil {
		return nil, err
	}
	history, known := c.screen(files), setOf(base.Withheld)
	newlyWithheld := slices.DeleteFunc(slices.Concat(history.withheldBlobs, index.withheldBlobs), func(b string) bool { return known[b] })
	if base.name != "" {
		if len(added)+len(newlyWithheld) == 0 {
			return base, nil
		}
		held, _, err := c.within(base).lookUp(ctx, newlyWithheld)
		if err != nil || len(held) > 0 || base.Packs >= mostPacks {
			return nil, errUnfit
		}
	}
	next := &snapshot{
		Tips: tips, Shallow: base.Shallow, SourceShallow: c.shallow, Cut: base.Cut,
		Commits: base.Commits + len(added), Packs: base.Packs + 1, Size: base.Size,
		Readable:   base.Readable.with(history.readablePaths),
		Unreadable: base.Unreadable.with(slices.Concat(history.withheldPaths, index.withheldPaths)),
		Withheld:   sortedSet(base.Withheld, newlyWithheld),
	}
	if err := c.packHistory(ctx, base, next, history.readable); err != nil {
		return nil, err
	}
	return next, cache.add(next, base, c.file("objects/pack"))
}

// commitsSince lists the commits that base lacks. It fails if base has one that was since amended or dropped.
func (c *copier) commitsSince(ctx context.Context, base *snapshot, tips []string, limit int) ([]string, error) {
	if slices.Equal(tips, base.Tips) {
		return nil, nil
	}
	if len(base.Tips) > 0 {
		dropped, err := c.private.line(ctx, revisions(base.Tips, tips), "rev-list", "--max-count=1", "--stdin")
		if err != nil || dropped != "" {
			return nil, errUnfit
		}
	}
	out, err := c.private.git(ctx, revisions(tips, base.Tips), "rev-list", fmt.Sprint("--max-count=", limit+1), "--stdin")
	commits := strings.Fields(out)
	if len(commits) > limit {
		return nil, fault.New(fault.TooLarge, "The history has more than %d commits.", limit).WithHint("Check out a branch that has commits.")
	}
	return commits, err
}

// packHistory packs the commits and trees that next adds to base, and those of the blobs that it does not withhold.
func (c *copier) packHistory(ctx context.Context, base, next *snapshot, files []treeFile) error {
	out, err := c.private.git(ctx, revisions(next.Tips, base.Tips),
		"rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--stdin")
	if err != nil {
		return err
	}
	objects, withheld := strings.Fields(out), setOf(next.Withheld)
	for _, file := range files {
		if !withheld[file.object] {
			objects = append(objects, file.object)
		}
	}
	sizes, missing, err := c.private.lookUp(ctx, objects)
	if err != nil {
		return err
	}
	next.Missing = sortedSet(base.Missing, missing)
	for _, size := range sizes {
		next.Size += size
	}
	if next.Size > maxCopiedSize {
		return store.TooLarge("What Git stores of the last commit", maxCopiedSize).WithHint("Keep large files in Git LFS.")
	}
	return c.pack(ctx, sizes)
}

// pack writes exactly these objects to the private folder. Git keeps a stored delta only if its base is among them.
func (c *copier) pack(ctx context.Context, objects map[string]int64) error {
	if len(objects) == 0 {
		return nil
	}
	_, err := c.private.git(ctx, inputLines("", slices.Sorted(maps.Keys(objects))),
		"pack-objects", "--quiet", "--window=0", "--delta-base-offset", c.data.Path(c.file("objects/pack/pack")))
	return err
}

// lookUp returns the size on disk of each object that the repository has, and the names of the others.
func (r *repository) lookUp(ctx context.Context, objects []string) (sizes map[string]int64, missing []string, err error) {
	if len(objects) == 0 {
		return nil, nil, nil
	}
	out, err := r.git(ctx, inputLines("", sortedSet(objects)), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize:disk)")
	sizes = map[string]int64{}
	for line := range strings.Lines(out) {
		object, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.ParseInt(answer, 10, 64); err == nil {
			sizes[object] = size
		} else {
			missing = append(missing, object)
		}
	}
	return sizes, missing, err
}

// filesIntroduced lists each file that differs from all parents of its commit. Over a whole history that is every version at every path.
func (r *repository) filesIntroduced(ctx context.Context, commits []string) ([]treeFile, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	out, err := r.git(ctx, inputLines("", commits), "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "--raw", "-z",
		"--no-abbrev", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	changes, err := parseRaw(out)
	var files []treeFile
	for _, change := range changes {
		if change.after.exists() {
			files = append(files, treeFile{change.after, change.path})
		}
	}
	return files, err
}

// rawChange is one record of Git's raw diff format. In a merge, before is the first parent's.
type rawChange struct {
	path          string
	before, after version
}

// parseRaw reads the output of --raw -z --no-renames. A record has a colon for each parent, then the modes, the objects and a status.
func parseRaw(out string) (changes []rawChange, err error) {
	for record := range slices.Chunk(splitNUL(out), 2) {
		about := strings.TrimLeft(record[0], ":")
		parents, f := len(record[0])-len(about), strings.Fields(about)
		if len(record) != 2 || parents == 0 || len(f) != 2*parents+3 {
			return nil, fault.New(fault.Failed, "Git's list of changed files cannot be read.").WithHint("Please report it, with git --version.")
		}
		changes = append(changes, rawChange{record[1], version{f[0], f[parents+1]}, version{f[parents], f[2*parents+1]}})
	}
	return changes, nil
}

// revisions is the input of rev-list --stdin for what is reachable from some commits, but not from others.
func revisions(from, notFrom []string) string { return inputLines("", from) + inputLines("^", notFrom) }

func inputLines(prefix string, items []string) string {
	var input strings.Builder
	for _, item := range items {
		input.WriteString(prefix + item + "\n")
	}
	return input.String()
}
