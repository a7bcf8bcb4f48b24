// Package notable picks out the files of a change through which a model could
// make its checks pass without doing the work, or have a program run later.
package notable

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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
			.mocharc* {,gnu}makefile justfile taskfile.{yml,yaml} rakefile .rspec phpunit.xml* go.{mod,work} pom.xml build.gradle{,.kts} cargo.toml
			.cargo/config{,.toml} .config/nextest.toml cmakelists.txt *.runsettings *.{cs,fs}proj directory.build.* psake*.ps1 build.ps1`},
		{"test", "It changes tests", `{test,tests,spec,specs,__tests__,__snapshots__,__mocks__,testdata,fixtures,e2e}/** *.{test,tests}/**
			test_*.* test.* tests.* *_{test,tests,spec,unittest}.* *.{test,tests,spec}.* *{test,tests}.{java,kt,cs,php,swift,scala} *.snap`},
		{"link", "It makes links", ""},
		{"executable", "It adds executables", ""},
	}
}

// KindOf names the kind of a path, or is empty.
func KindOf(name string) string {
	for _, kind := range Kinds() {
		for pattern := range strings.FieldsSeq(kind.patterns) {
			if name != "" && doublestar.MatchUnvalidated("**/"+pattern, strings.ToLower(name)) {
				return kind.Name
			}
		}
	}
	return ""
}

// IsTest reports whether a path is a test's, or its data's.
func IsTest(name string) bool { return KindOf(name) == "test" }

// DecidesTests reports whether a change to a path could make tests pass without mending anything.
func DecidesTests(name string) bool { return IsTest(name) || KindOf(name) == "test_settings" }
