package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// checkout is a private clone, so that the repository that was given is only read.
type checkout struct{ folder string }

func clone(repository, folder string) (checkout, error) {
	_, err := git(".", "clone", "--quiet", "--shared", "--no-checkout", repository, folder)
	return checkout{folder}, err
}

// moveBefore checks out a commit's parent, and lists its files.
func (c checkout) moveBefore(commit string) ([]string, error) {
	if _, err := git(c.folder, "checkout", "--quiet", "--force", "--detach", commit+"^"); err != nil {
		return nil, err
	}
	names, err := git(c.folder, "ls-files", "-z")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

// date gives each file the time of the last among the latest commits that changed it, as in the
// folder of someone who pulls often. The other files get one older time, as in a new clone.
func (c checkout) date(files []string, commits int) error {
	log, err := git(c.folder, "log", "--first-parent", "--name-only", "--no-renames", "--format=/%ct", "--max-count="+strconv.Itoa(commits))
	if err != nil {
		return err
	}
	changed, seconds := map[string]int64{}, int64(0)
	for name := range strings.SplitSeq(log, "\n") {
		if stamp, isTime := strings.CutPrefix(name, "/"); isTime {
			seconds, _ = strconv.ParseInt(stamp, 10, 64)
		} else if changed[name] == 0 {
			changed[name] = seconds
		}
	}
	const longAgo = 1e9
	for _, name := range files {
		file, at := filepath.Join(c.folder, name), time.Unix(max(changed[name], longAgo), 0)
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && !info.ModTime().Equal(at) {
			if err := os.Chtimes(file, at, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c checkout) lines(name string) []string {
	raw, _ := os.ReadFile(filepath.Join(c.folder, name)) // A file that is not there has no lines.
	return strings.Split(strings.ReplaceAll(string(raw), "\r\n", "\n"), "\n")
}
