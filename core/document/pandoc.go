package document

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"localagent/core"
	"localagent/core/fault"
	"localagent/core/process"
	"localagent/core/process/fence"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/core/text"
	"localagent/policy"
)

// pandoc turns HTML from content.HTML into a document. It never sees the Markdown, in which a
// picture or raw HTML would have it read a file or an address, even where there is no fence.
func pandoc(ctx context.Context, s *core.Session, p core.Permit, action policy.Action, html, format string) ([]byte, error) {
	program, err := process.Find("pandoc", s.Project.Root)
	if err != nil {
		return nil, fault.New(fault.NotFound, "Writing .%s needs the program pandoc, which is not on PATH.", format).
			WithHint("Install it: %s. Writing .pdf and .xlsx needs no program.", installPandoc())
	}
	empty, err := emptyProject(s.Data)
	if err != nil {
		return nil, err
	}
	defer empty.Close()
	f, err := fence.Around(ctx, s.Data, empty, fence.Needs{Shown: []string{program, project.Real(program)}})
	if err != nil {
		return nil, err
	}
	var out, complaint bytes.Buffer
	exit, err := process.Run(ctx, p, process.Spec{
		Action: action, Dir: empty.Root, Fence: f, Timeout: maxTime,
		Argv: []string{
			program, "+RTS", "-M1g", "-RTS", "--from=html-auto_identifiers", "--to=" + format, "--output=-", "--preserve-tabs", "--slide-level=0",
		},
		Stdin: strings.NewReader(html), Stdout: &out, Stderr: &complaint,
	})
	switch {
	case err != nil:
		return nil, err
	case exit.TimedOut:
		return nil, fault.New(fault.TooLarge, "The document takes pandoc longer than the limit of %v seconds.", maxTime.Seconds()).
			WithHint("Split it.")
	case exit.Code != 0 || Kind(action.Target, out.Bytes()) == "":
		return nil, fault.New(fault.Failed, "pandoc failed, with status %d: %.300s", exit.Code, text.OneLine(text.Plain(complaint.Bytes()))).
			WithHint("Split a very long document, or update pandoc: %s.", installPandoc())
	}
	return out.Bytes(), nil
}

func installPandoc() string {
	switch runtime.GOOS {
	case "windows":
		return "winget install JohnMacFarlane.Pandoc"
	case "darwin":
		return "brew install pandoc"
	}
	return "sudo apt install pandoc, or the same with your package manager"
}

// emptyProject is a folder to put the fence around, so that pandoc cannot write to the user's project.
func emptyProject(data *store.Folder) (*project.Project, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fault.New(fault.Config, "There is no folder for pandoc to run in: %w.", err).WithHint("Set HOME.")
	}
	folder, err := store.At(filepath.Join(cache, "localagent-pandoc"))
	if err == nil && !folder.Exists(".keep") {
		err = folder.WriteUnsynced(".keep", nil)
	}
	if err != nil {
		return nil, err
	}
	return project.At(data, folder.Path(""))
}
