package golden

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const actFlag = "--act"

// init makes the test binary a project command that is the same on every system.
// It does the steps in a file, one a line.
func init() {
	if len(os.Args) != 3 || os.Args[1] != actFlag {
		return
	}
	script, err := os.ReadFile(os.Args[2])
	for step := range strings.Lines(string(script)) {
		if err == nil {
			err = act(".", strings.TrimSuffix(step, "\n"))
		}
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// act does one step, "VERB PATH [VALUE]", below a folder.
func act(root, step string) error {
	verb, rest, _ := strings.Cut(step, " ")
	name, value, _ := strings.Cut(rest, " ")
	path := filepath.Join(root, filepath.FromSlash(name))
	switch verb {
	case "write":
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(value), 0o644)
	case "append":
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.WriteString(value)
		return err
	case "resize":
		size, _ := strconv.ParseInt(value, 10, 64)
		return os.Truncate(path, size)
	case "remove":
		return os.RemoveAll(path)
	case "rename":
		return os.Rename(path, filepath.Join(root, filepath.FromSlash(value)))
	case "mkdir":
		return os.MkdirAll(path, 0o755)
	case "link":
		return os.Symlink(value, path)
	case "chmod":
		mode, _ := strconv.ParseUint(value, 8, 32)
		return os.Chmod(path, fs.FileMode(mode))
	case "date":
		seconds, _ := strconv.ParseInt(value, 10, 64)
		return os.Chtimes(path, time.Time{}, time.Unix(seconds, 0))
	case "pause":
		return pause(path)
	}
	return fmt.Errorf("%s: failed as told", step)
}

// pause says so in a folder outside the project, and waits there to be let go on.
func pause(gate string) error {
	if err := os.WriteFile(filepath.Join(gate, "paused"), nil, 0o644); err != nil {
		return err
	}
	return await(filepath.Join(gate, "open"))
}

func await(file string) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err = os.Stat(file); err == nil {
			break
		}
	}
	return err
}
