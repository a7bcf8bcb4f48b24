package command

import (
	"os"
	"path"
	"slices"
	"strings"

	"localagent/core/process"
)

func (c *catalogue) detectGo() {
	source := c.has("go.mod", "go.work")
	if source == "" {
		return
	}
	packages := "./..."
	if c.has("go.mod") == "" {
		packages = "work"
	}
	c.offer(test, source, "go", "test", packages)
	config := c.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
	if config != "" && c.installed("golangci-lint") {
		c.offer(lint, config, "golangci-lint", "run")
	}
	c.offer(lint, source, "go", "vet", packages)
	c.offer(typecheck, source, "go", "build", "-o", os.DevNull, packages)
	c.offer(build, source, "go", "build", packages)
	c.offer(formatCheck, source, "gofmt", "-l", ".")
}

func (c *catalogue) detectCargo() {
	if source := c.has("Cargo.toml"); source != "" {
		c.offer(test, source, "cargo", "test")
		c.offer(lint, source, "cargo", "clippy")
		c.offer(typecheck, source, "cargo", "check")
		c.offer(build, source, "cargo", "build")
		c.offer(formatCheck, source, "cargo", "fmt", "--check")
	}
}

// detectDotnet names the solution, since dotnet refuses to choose between files.
func (c *catalogue) detectDotnet() {
	for _, extension := range []string{".sln", ".slnx", ".csproj", ".fsproj", ".vbproj"} {
		at := slices.IndexFunc(c.entries, func(entry string) bool { return strings.EqualFold(path.Ext(entry), extension) })
		if at < 0 {
			continue
		}
		source := c.entries[at]
		file := source
		if strings.ContainsAny(file[:1], "-@") {
			file = "./" + file // or it would be taken for an option
		}
		c.offer(test, source, "dotnet", "test", file, "--nologo")
		c.offer(lint, source, "dotnet", "format", "analyzers", file, "--verify-no-changes")
		c.offer(typecheck, source, "dotnet", "build", file, "--nologo")
		c.offer(build, source, "dotnet", "build", file, "--nologo")
		c.offer(formatCheck, source, "dotnet", "format", "whitespace", file, "--verify-no-changes")
		return
	}
}

func (c *catalogue) installed(program string) bool {
	_, err := process.Find(program, c.project.Root)
	return err == nil
}
