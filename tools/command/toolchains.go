package command

import (
	"os"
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
		var members []string
		// Where a workspace's root is a crate too, Cargo takes only that one unless it is told otherwise.
		manifest := "\n" + c.read(source)
		isBoth := strings.Contains(manifest, "\n[workspace]") && strings.Contains(manifest, "\n[package]")
		if isBoth && strings.Contains(manifest, "\nmembers") && !strings.Contains(manifest, "\ndefault-members") {
			members = []string{"--workspace"}
		}
		for name, verb := range map[string]string{test: "test", lint: "clippy", typecheck: "check", build: "build"} {
			c.offer(name, source, append([]string{"cargo", verb}, members...)...)
		}
		c.offer(formatCheck, source, "cargo", "fmt", "--check")
	}
}

func (c *catalogue) installed(program string) bool {
	_, err := process.Find(program, c.project.Root)
	return err == nil
}
