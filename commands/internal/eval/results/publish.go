package results

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"localagent/core/fault"
	"localagent/core/store"
)

// Publish writes the page to a file that a person has named. It replaces an
// earlier report, and nothing else.
func (r *Report) Publish(path string) error {
	const largestPage = 256 << 20
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		if earlier, err := store.ReadLimited(path, largestPage); err != nil || !strings.HasPrefix(string(earlier), pageStart) {
			return fault.New(fault.Conflict, "%s exists and is no earlier report, so it was left alone.", path).
				WithHint("Name another file, or use - for standard output.")
		}
	}
	if err := os.WriteFile(path, []byte(r.HTML()), 0o600); err != nil {
		return fault.New(fault.Failed, "The page was not written: %w.", err).WithHint("Name a file in a folder that you can write to.")
	}
	return nil
}
