package command

import (
	"runtime"
	"slices"
	"strings"

	"localagent/core/text"
)

// detectCMake uses ctest --build-and-test, the one command that configures, builds and tests.
func (c *catalogue) detectCMake() {
	source := c.has("CMakeLists.txt")
	if source == "" {
		return
	}
	folder, cache := c.cmakeBuildFolder()
	generator := cacheValue(cache, "CMAKE_GENERATOR")
	switch {
	case generator != "":
	case c.installed("ninja"):
		generator = "Ninja"
	case runtime.GOOS != "windows":
		generator = "Unix Makefiles"
	default:
		return // only CMake knows which Visual Studio there is
	}
	ctest := []string{"ctest"}
	if configurations := cacheValue(cache, "CMAKE_CONFIGURATION_TYPES"); configurations != "" {
		first, _, _ := strings.Cut(configurations, ";")
		ctest = append(ctest, "-C", first)
	}
	building := slices.Concat(ctest, []string{"--build-and-test", ".", folder, "--build-generator", generator, "--build-noclean"})
	c.offer(build, source, building...)
	c.offer(test, source, slices.Concat(building, []string{"--test-command"}, ctest, []string{"--output-on-failure", "--no-tests=error"})...)
}

// cmakeBuildFolder finds the folder that is configured, with its CMakeCache.txt, or else names one that is free.
func (c *catalogue) cmakeBuildFolder() (folder, cache string) {
	candidates := []string{"build", "cmake-build", "cmake-build-debug", "cmake-build-release", "_build"}
	// Presets and Visual Studio make a folder for each configuration.
	for _, parent := range []string{"build", "out/build"} {
		for _, name := range c.list(parent) {
			candidates = append(candidates, parent+"/"+name)
		}
	}
	for _, folder := range candidates {
		if raw, err := c.project.Definition(c.join(folder + "/CMakeCache.txt")); err == nil {
			return folder, text.Plain(raw)
		}
	}
	if len(c.list("build")) > 0 {
		return "cmake-build", ""
	}
	return "build", ""
}

// cacheValue reads a line such as KEY:TYPE=VALUE.
func cacheValue(cache, key string) string {
	for line := range strings.Lines(cache) {
		if strings.HasPrefix(line, key+":") {
			_, value, _ := strings.Cut(line, "=")
			return strings.TrimSpace(value)
		}
	}
	return ""
}
