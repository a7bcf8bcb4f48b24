package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
)

// readFilters finds the files that Git stores through a filter, such as LFS or
// git-crypt. With filters off, what Git sees of them is not what it would store.
func (r *repository) readFilters(ctx context.Context, found *state) error {
	if len(found.entries) == 0 {
		return nil
	}
	byPath := map[string]*entry{}
	for _, e := range found.entries {
		byPath[e.path] = e
	}
	// The staged attributes count too, so that an edit to .gitattributes cannot
	// make a file's raw content fit to commit.
	for _, source := range []string{"--cached", "--no-cached"} {
		out, err := r.git(ctx, paths(found.entries), "check-attr", source, "-z", "--stdin", "filter", "diff")
		if err != nil {
			return err
		}
		for answer := range slices.Chunk(splitNUL(out), 3) {
			switch e := byPath[answer[0]]; {
			case e == nil || len(answer) < 3:
			case answer[1] == "diff":
				e.binary = answer[2] == "unset"
			case answer[2] != "unspecified" && answer[2] != "unset" && answer[2] != "set":
				e.filter = answer[2]
			}
		}
	}
	if err := r.dropUnchangedLFS(ctx, found); err != nil {
		return err
	}
	for _, e := range found.entries {
		if e.filter != "" && e.leftOut == "" {
			e.leftOut = fmt.Sprintf("it needs the %s filter, which is not run", e.filter)
		}
	}
	return nil
}

// dropUnchangedLFS does the filter's comparison itself. Otherwise a file that
// was merely touched would differ from its pointer.
func (r *repository) dropUnchangedLFS(ctx context.Context, found *state) error {
	const longestPointer = 1024
	var doubted []*entry
	var objects []string
	for _, e := range found.entries {
		if e.filter == "lfs" && e.unstaged == 'M' && e.index.mode == e.workMode {
			doubted, objects = append(doubted, e), append(objects, e.index.object)
		}
	}
	pointers, err := r.blobs(ctx, objects, longestPointer)
	if err != nil {
		return err
	}
	for _, e := range doubted {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if r.isPointedAt(e, string(pointers[e.index.object])) {
			e.unstaged = '.'
		}
	}
	found.entries = slices.DeleteFunc(found.entries, func(e *entry) bool { return e.staged == '.' && e.unstaged == '.' && !e.untracked })
	return nil
}

func (r *repository) isPointedAt(e *entry, pointer string) bool {
	file, info, err := r.session.Project.Open(r.permit, e.target)
	if err != nil {
		return false
	}
	defer file.Close()
	if !strings.Contains(pointer, fmt.Sprintf("\nsize %d\n", info.Size())) {
		return false
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return err == nil && strings.Contains(pointer, fmt.Sprintf("\noid sha256:%x\n", sum.Sum(nil)))
}
