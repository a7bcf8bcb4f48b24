package diff

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Status is what happens to a file.
type Status string

// The statuses. Scripts read them, so a spelling never changes.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Moved    Status = "moved"
)

// A File is the difference between two versions of one file.
type File struct {
	Path string `json:"path"`
	// OldPath is where a moved file was.
	OldPath string `json:"old_path,omitempty"`
	Status  Status `json:"status"`
	// Binary comes with hunks only for a document. They are of its text, and cannot be applied.
	Binary bool `json:"binary,omitempty"`
	// Note tells a person what the hunks cannot show.
	Note    string `json:"note,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Hunks   []Hunk `json:"hunks,omitempty"`
}

// Compare describes a modified file. The caller sets any other status.
func Compare(path, before, after string) File {
	file := File{Path: path, Status: Modified, Hunks: Hunks(before, after)}
	for _, h := range file.Hunks {
		for _, line := range h.Lines {
			switch line[0] {
			case '+':
				file.Added++
			case '-':
				file.Removed++
			}
		}
	}
	return file
}

// Unified writes the files as Git does. It leaves out notes, and modified text
// files without hunks, which `git apply` would refuse.
func Unified(files []File) string {
	var out strings.Builder
	for _, file := range files {
		oldPath := cmp.Or(file.OldPath, file.Path)
		from, to := quote("a/"+oldPath), quote("b/"+file.Path)
		header := "diff --git " + from + " " + to + "\n"
		switch {
		case file.Status == Added:
			header, from = header+"new file mode 100644\n", "/dev/null"
		case file.Status == Deleted:
			header, to = header+"deleted file mode 100644\n", "/dev/null"
		case oldPath != file.Path:
			header += "rename from " + quote(oldPath) + "\nrename to " + quote(file.Path) + "\n"
		case len(file.Hunks) == 0 && !file.Binary:
			continue
		}
		out.WriteString(header)
		if file.Binary {
			fmt.Fprintf(&out, "Binary files %s and %s differ\n", from, to)
		} else if len(file.Hunks) > 0 {
			fmt.Fprintf(&out, "--- %s\n+++ %s\n", terminateName(from), terminateName(to))
		}
		for _, h := range file.Hunks {
			out.WriteString(h.Header() + "\n")
			for _, line := range h.Lines {
				out.WriteString(line)
				out.WriteByte('\n')
			}
		}
	}
	return out.String()
}

// terminateName marks the end of a name that has spaces, as `patch` expects.
func terminateName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote writes a name as Git reads it: in C's notation, if it needs escapes.
func quote(name string) string {
	var escaped []byte
	legible := utf8.ValidString(name)
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			escaped = append(escaped, '\\', b)
		case b < ' ' || b == 0x7F || b > 0x7F && !legible:
			escaped = fmt.Appendf(escaped, `\%03o`, b)
		default:
			escaped = append(escaped, b)
		}
	}
	if len(escaped) == len(name) {
		return name
	}
	return `"` + string(escaped) + `"`
}
