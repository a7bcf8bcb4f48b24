// Package notable picks out the files of a change through which a model could
// make its checks pass without doing the work, or have a program run later.
package notable

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"localagent/core/effects"
	"localagent/tools/changes/internal/archive"
)

// Kind is a class of file.
type Kind struct {
	Name, Heading string
	// patterns match a path in lower case, at any depth.
	patterns string
}

// Kinds lists them all. A file is of the first that it matches.
func Kinds() []Kind {
	return []Kind{
		{"ci", "It changes CI files", `.github/{workflows,actions}/** .gitlab-ci.yml .gitlab/ci/** .circleci/** .buildkite/** .travis.yml
			azure-pipelines*.{yml,yaml} {,.}appveyor.yml jenkinsfile* bitbucket-pipelines.yml .drone.yml .woodpecker{.yml,/**} {,.}ci/**
			.{gitea,forgejo}/workflows/** .husky/** .githooks/** .pre-commit-config.yaml .vscode/tasks.json`},
		{"lock_file", "It changes lock files", `*.{lock,lockb,lockfile} *-lock.{json,yaml} *.lock.{json,hcl} npm-shrinkwrap.json go.{sum,work.sum}
			pylock*.toml package.resolved requirements*.txt`},
		{"test_settings", "It changes what tests run, or how", `conftest.py pytest.{ini,toml} .pytest.ini tox.{ini,toml} noxfile.py setup.{cfg,py}
			pyproject.toml sitecustomize.py .coveragerc package.json {jest,vitest,vite,karma,playwright,cypress,ava}.{config,conf,setup,workspace}.*
			.mocharc* {,gnu}makefile justfile taskfile.{yml,yaml} rakefile .rspec phpunit.xml* pom.xml build.gradle{,.kts} cargo.toml
			.cargo/config{,.toml} .config/nextest.toml cmakelists.txt *.runsettings *.{cs,fs}proj directory.build.* psake*.ps1 build.ps1`},
		{"test", "It changes tests", `{test,tests,spec,specs,__tests__,__snapshots__,__mocks__,testdata,fixtures,e2e}/** *.{test,tests}/**
			test_*.* test.* tests.* *_{test,tests,spec,unittest}.* *.{test,tests,spec}.* *{test,tests}.{java,kt,cs,php,swift,scala} *.snap`},
		{"link", "It makes links", ""},
		{"executable", "It adds executables", ""},
	}
}

// In lists the notable files.
func In(files []archive.File) (found []effects.Notable) {
	for _, f := range files {
		note := func(kind string) { found = append(found, effects.Notable{Path: string(f.Path), Kind: kind}) }
		if kind := cmp.Or(kindOf(string(f.Path)), kindOf(string(f.From))); kind != "" {
			note(kind)
		}
		switch {
		case f.After == nil:
		case f.After.IsOpaque() && f.After.Opaque.Link != "":
			note("link")
		case isProgram(string(f.Path), f.After) && !isProgram(string(f.Source()), f.Before):
			note("executable")
		}
	}
	return found
}

func kindOf(name string) string {
	for _, kind := range Kinds() {
		for pattern := range strings.FieldsSeq(kind.patterns) {
			if name != "" && doublestar.MatchUnvalidated("**/"+pattern, strings.ToLower(name)) {
				return kind.Name
			}
		}
	}
	return ""
}

// isProgram goes by the extension too, since Windows has no mode for it.
func isProgram(name string, v *archive.Version) bool {
	extension := strings.ToLower(path.Ext(name))
	return v != nil && (v.Mode&0o111 != 0 || extension != "" && slices.Contains(strings.Fields(programExtensions), extension))
}

const programExtensions = ".exe .com .dll .so .dylib .bat .cmd .ps1 .vbs .msi .jar"
