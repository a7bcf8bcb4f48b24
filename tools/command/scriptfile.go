package command

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/text"
	"localagent/policy"
)

// file adds a file of the project, and its Windows twins: ./gradlew is gradlew.bat there.
func (t *tracer) file(name string) (found bool) {
	named := slices.ContainsFunc(t.direct, func(arg string) bool { return strings.ReplaceAll(arg, `\`, "/") == name })
	if t.folder != "" {
		name = path.Join(t.folder, name)
	}
	for _, extension := range []string{"", ".cmd", ".bat", ".exe", ".com", ".js"} {
		target := t.project.Action(policy.Read, name+extension).Target
		if policy.Outside(target) {
			continue
		}
		// What a script builds and then runs would end a grant with every build.
		if !named && (isBuilt(target) || isBuilt(strings.TrimPrefix(target, t.folder+"/"))) {
			return true
		}
		info, err := os.Stat(t.path(target))
		if err != nil || info.IsDir() {
			continue
		}
		found = true
		if !t.firstVisit(target) {
			continue
		}
		raw, err := t.project.Definition(target)
		switch {
		case !named && (fault.Is(err, fault.TooLarge) || text.IsBinary(raw)):
		case err != nil:
			stamp := fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			t.add(script{title: target, shown: "(not shown: it is too large, or may not be read)", content: stamp})
		case text.IsBinary(raw):
			t.add(script{title: target, content: string(raw)})
		default:
			body := text.Plain(raw)
			t.add(script{title: target, shown: body, content: string(raw)})
			first, _, _ := strings.Cut(body, "\n")
			namesShell := strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
			if namesShell || isShellScript(strings.ToLower(path.Ext(target))) {
				t.shellText(body)
			}
		}
	}
	return found
}

func isBuilt(target string) bool {
	folder, _, _ := strings.Cut(target, "/")
	return slices.Contains([]string{"dist", "build", "out", "target"}, folder) && !isShellScript(path.Ext(target))
}

// matching expands a wildcard among the project's files.
func (t *tracer) matching(pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(t.project.Dir()), pattern)
	return matches
}
