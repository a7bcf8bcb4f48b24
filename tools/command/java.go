package command

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

func (c *catalogue) detectMaven() {
	source := c.has("pom.xml")
	if source == "" {
		return
	}
	reactor := c.mavenReactor()
	maven, found := reactor.wrapperOr("mvnw", "mvn")
	if !found && c.gradleBuild() != "" {
		return
	}
	maven = append(maven, "--batch-mode", "--no-transfer-progress")
	if reactor != c {
		// In its own folder, a module would be built against installed copies of its siblings, or none.
		maven = append(maven, "--projects=./"+strings.TrimPrefix(c.folder, reactor.folder+"/"), "--also-make")
	}
	offer := func(name string, goals ...string) {
		c.offer(name, source, slices.Concat(maven, goals)...).dir = reactor.folder
	}
	offer(test, "test")
	offer(typecheck, "test-compile")
	offer(build, "package", "-DskipTests")
	pom := c.read(source)
	if strings.Contains(pom, "maven-checkstyle-plugin") {
		offer(lint, "checkstyle:check")
	}
	if strings.Contains(pom, "spotless-maven-plugin") {
		offer(formatCheck, "spotless:check")
	}
}

// mavenReactor is the outermost build that has this folder among its modules, or else the folder itself.
func (c *catalogue) mavenReactor() *catalogue {
	reactor := c
	for _, above := range c.upwards()[1:] {
		module := regexp.QuoteMeta(strings.TrimPrefix(reactor.folder, above.folder+"/"))
		pom := above.read("pom.xml")
		if pom != "" && regexp.MustCompile(`<(module|subproject)>\s*(\./)?`+module+`(/|/pom\.xml)?\s*</`).MatchString(pom) {
			reactor = above
		}
	}
	return reactor
}

func (c *catalogue) gradleBuild() string {
	return c.has("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle", "gradlew")
}

func (c *catalogue) detectGradle() {
	source := c.gradleBuild()
	// One build tool is enough, where a project keeps files for both.
	if d := c.defined[typecheck]; source == "" || d != nil && d.source == c.join(c.has("pom.xml")) {
		return
	}
	gradle, _ := c.wrapperOr("gradlew", "gradle")
	// A daemon would be ended with the command, and one that runs already is outside the fence.
	offer := func(name string, tasks ...string) {
		c.offer(name, source, slices.Concat(gradle, []string{"--no-daemon", "--console=plain"}, tasks)...)
	}
	offer(test, "test")
	offer(lint, "check", "--exclude-task", "test")
	offer(typecheck, "testClasses")
	offer(build, "assemble")
	if strings.Contains(c.read(source), "spotless") {
		offer(formatCheck, "spotlessCheck")
	}
}

// wrapperOr prefers the script by which a project pins its build tool's version.
func (c *catalogue) wrapperOr(wrapper, program string) (argv []string, found bool) {
	holder, way := c.nearest(wrapper, wrapper+".cmd", wrapper+".bat")
	if runtime.GOOS == "windows" {
		if batch := holder.has(wrapper+".cmd", wrapper+".bat"); batch != "" {
			return []string{way + batch}, true
		}
	} else if info, err := os.Stat(holder.path(wrapper)); err == nil && info.Mode()&0o100 == 0 {
		return []string{"sh", way + wrapper}, true // it was committed on Windows, or came in a ZIP file
	} else if err == nil {
		return []string{way + wrapper}, true
	}
	return []string{program}, c.installed(program)
}
