package command

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// dotnetFile is the folder's solution or else its project, since dotnet refuses to choose between files.
func (c *catalogue) dotnetFile() string {
	for _, extension := range []string{".sln", ".slnx", ".csproj", ".fsproj", ".vbproj"} {
		if at := slices.IndexFunc(c.entries, func(entry string) bool { return strings.EqualFold(path.Ext(entry), extension) }); at >= 0 {
			return c.entries[at]
		}
	}
	return ""
}

func (c *catalogue) detectDotnet() {
	source := c.dotnetFile()
	if source == "" {
		return
	}
	file := source
	if strings.ContainsAny(file[:1], "-@") {
		file = "./" + file // or it would be taken for an option
	}
	isProject := strings.HasSuffix(strings.ToLower(source), "proj")
	switch {
	case isProject && c.folder != "" && !regexp.MustCompile(`(?i)tests?\b|[xnt]unit|IsTestProject`).MatchString(source+" "+c.read(source)):
		// Testing a library passes without running anything.
	case !c.usesTestingPlatform():
		c.offer(test, source, "dotnet", "test", file, "--nologo")
	case isProject:
		c.offer(test, source, "dotnet", "test", "--project", file)
	default:
		c.offer(test, source, "dotnet", "test", "--solution", file)
	}
	c.offer(lint, source, "dotnet", "format", "analyzers", file, "--verify-no-changes")
	c.offer(typecheck, source, "dotnet", "build", file, "--nologo")
	c.offer(build, source, "dotnet", "build", file, "--nologo")
	c.offer(formatCheck, source, "dotnet", "format", "whitespace", file, "--verify-no-changes")
}

// usesTestingPlatform reports whether global.json picks Microsoft.Testing.Platform. Under it, dotnet test hands
// the arguments that it does not know to the test program, which then runs no test.
func (c *catalogue) usesTestingPlatform() bool {
	holder, _ := c.nearest("global.json")
	// The file may have comments.
	return regexp.MustCompile(`(?im)^[^/\n]*"runner"\s*:\s*"Microsoft\.Testing\.Platform"`).MatchString(holder.read("global.json"))
}

func narrowDotnet(argv, own []string, f filter) ([]string, []string, error) {
	if slices.Contains(argv, "--solution") || slices.Contains(argv, "--project") {
		// Microsoft.Testing.Platform fails each project that has no such test. The count finds out if none has.
		argv = append(argv, "--ignore-exit-code", "8")
	}
	return byClass(dotnetArguments)(argv, own, f)
}

func dotnetArguments(class, name string) []string {
	var conditions []string
	for _, part := range []string{class, name} {
		if part != "" {
			conditions = append(conditions, "FullyQualifiedName~"+part)
		}
	}
	return []string{"--filter", strings.Join(conditions, "&")}
}

func countDotnet(output string) int {
	count := counted(`Failed: +(\d+), Passed: +(\d+)|failed: (\d+)\s+succeeded: (\d+)`)(output)
	if count < 0 && strings.Contains(output, "No test matches the given testcase filter") {
		return 0
	}
	return count
}
