package command

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

func (c *catalogue) detectMaven() {
	source := c.has("pom.xml")
	if source == "" {
		return
	}
	maven, found := c.wrapperOr("mvnw", "mvn")
	if !found && c.gradleBuild() != "" {
		return
	}
	offer := func(name string, goals ...string) {
		c.offer(name, source, slices.Concat(maven, []string{"--batch-mode", "--no-transfer-progress"}, goals)...)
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

func (c *catalogue) gradleBuild() string {
	return c.has("build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle", "gradlew")
}

func (c *catalogue) detectGradle() {
	source := c.gradleBuild()
	// One build tool is enough, where a project keeps files for both.
	if d := c.defined[typecheck]; source == "" || d != nil && d.source == c.has("pom.xml") {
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
	if runtime.GOOS == "windows" {
		if batch := c.has(wrapper+".cmd", wrapper+".bat"); batch != "" {
			return []string{"./" + batch}, true
		}
	} else if info, err := os.Stat(c.path(wrapper)); err == nil && info.Mode()&0o100 == 0 {
		return []string{"sh", "./" + wrapper}, true // it was committed on Windows, or came in a ZIP file
	} else if err == nil {
		return []string{"./" + wrapper}, true
	}
	return []string{program}, c.installed(program)
}
