package fence_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"localagent/core/process/fence"
	"localagent/core/store"
	"localagent/core/testbed"
)

func serve(t *testing.T, content files) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, found := content[r.URL.Path]; found {
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "SERVER", "http://"+r.Host))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func goModules(names ...string) files {
	content := files{}
	for _, name := range names {
		module := "example.test/" + name
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		for file, text := range (files{"go.mod": "module " + module, "a.go": "package " + name + "\nconst Word = `original`"}) {
			part, _ := w.Create(module + "@v1.0.0/" + file)
			_, _ = io.WriteString(part, text)
		}
		_ = w.Close()
		at := "/" + module + "/@v/v1.0.0"
		content[at+".zip"], content[at+".mod"], content[at+".info"] = archive.String(), "module "+module, `{"Version":"v1.0.0"}`
	}
	return content
}

func crates(names ...string) files {
	content := files{"/config.json": `{"dl": "SERVER/dl"}`}
	for _, name := range names {
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		w := tar.NewWriter(zipped)
		for file, text := range (files{"Cargo.toml": "[package]\nname = '" + name + "'\nversion = '1.0.0'", "src/lib.rs": "// original"}) {
			_ = w.WriteHeader(&tar.Header{Name: name + "-1.0.0/" + file, Size: int64(len(text)), Mode: 0o644})
			_, _ = io.WriteString(w, text)
		}
		_, _ = w.Close(), zipped.Close()
		content["/dl/"+name+"/1.0.0/download"] = archive.String()
		content["/3/"+name[:1]+"/"+name] = fmt.Sprintf(`{"name":%q,"vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`,
			name, sha256.Sum256(archive.Bytes()))
	}
	return content
}

// withGo gives the site a home of its own, and the build cache that the tests were built with.
func (s site) withGo() {
	testbed.Program(s.T, "go")
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	s.newHome(nil)
	s.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	s.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -modcacherw")
	s.Setenv("GOSUMDB", "off")
	s.Setenv("GOTOOLCHAIN", "local")
}

func TestGoModulesAreSharedForReadingOnly(t *testing.T) {
	inEach(t, func(s site) {
		s.withGo()
		proxy := serve(s.T, goModules("old", "new"))
		s.Setenv("GOPROXY", proxy.URL)
		testbed.WriteFiles(s.T, s.root, files{"go.mod": "module a\ngo 1.24", "a.go": "package a\nimport _ `example.test/old`"})
		s.outside("go get example.test/old@v1.0.0")
		s.expect(map[string]bool{"GOPROXY=off go build .": true})

		s.needs.Network = true
		s.expect(map[string]bool{"go get example.test/new@v1.0.0": true})
		proxy.Close()
		s.needs.Network = false
		s.expect(map[string]bool{"go build . example.test/new": true})

		s.run("sh", "-c", "for f in ~/go/pkg/mod/*/old*/a.go $(go list -f {{.Dir}} example.test/old)/a.go; do "+
			"chmod u+w $f; echo bad >$f; done")
		s.outside("grep original ~/go/pkg/mod/example.test/old@v1.0.0/a.go; test ! -e ~/go/pkg/mod/example.test/new@v1.0.0")
		data, _ := store.At(s.top + "/data")
		if fence.ClearCaches(data) == 0 {
			s.Error("there was nothing to clear")
		}
		s.expect(map[string]bool{"go build .": true, "go build example.test/new": false})
	})
}

func TestSharedGoModulesNeedNoServerEvenWithTheNetworkOpen(t *testing.T) {
	inEach(t, func(s site) {
		s.withGo()
		proxy := serve(s.T, goModules("public", "private"))
		s.Setenv("GOPROXY", proxy.URL)
		testbed.WriteFiles(s.T, s.root, files{"go.mod": "module a\ngo 1.24"})
		s.outside("go get example.test/public@v1.0.0 example.test/private@v1.0.0")
		proxy.Close()
		s.Setenv("GOPRIVATE", "example.test/priv*")
		s.needs.Network = true
		s.expect(map[string]bool{"GOVCS=*:off go build example.test/public example.test/private": true})
	})
}

func TestGoBuildsStayWarmAndOutOfTheSharedCache(t *testing.T) {
	inEach(t, func(s site) {
		s.withGo()
		s.Setenv("GOCACHE", s.top+"/home/built")
		testbed.WriteFiles(s.T, s.root, files{"go.mod": "module a\ngo 1.24", "one/a.go": "package one", "two/a.go": "package two"})
		const listing = "find ~/built -type f -printf '%p %s %T@\\n' | sort"
		s.outside("go build ./one; " + listing + " >../before")
		for _, want := range []string{"a/two\n", ""} {
			if passed, compiled := s.run("go", "build", "-v", "./..."); !passed || compiled != want {
				s.Errorf("it compiled %q, not %q", compiled, want)
			}
		}
		s.outside(listing + " | cmp - ../before")
	})
}

func TestCratesAreSharedForReadingOnly(t *testing.T) {
	testbed.Program(t, "cargo")
	actual, _ := os.UserHomeDir()
	if os.Getenv("RUSTUP_HOME") == "" {
		t.Setenv("RUSTUP_HOME", filepath.Join(actual, ".rustup"))
	}
	inEach(t, func(s site) {
		registry := serve(s.T, crates("old", "new"))
		settings := "source.crates-io.replace-with = 'own'\nsource.own.registry = 'sparse+" + registry.URL + "/'"
		s.newHome(files{".cargo/config.toml": settings})
		const manifest = "[package]\nname = 'a'\nversion = '0.1.0'\n[dependencies]\nold = '1'\n"
		testbed.WriteFiles(s.T, s.root, files{"Cargo.toml": manifest, "src/lib.rs": ""})
		s.outside("cargo build")
		if passed, output := s.run("cargo", "build", "--offline"); !passed || strings.Contains(output, "Compiling") {
			s.Errorf("it is not incremental: %s", output)
		}

		testbed.WriteFiles(s.T, s.root, files{"Cargo.toml": manifest + "new = '1'"})
		s.needs.Network = true
		if passed, output := s.run("cargo", "build"); !passed || strings.Contains(output, "Downloaded old") {
			s.Error(output)
		}
		registry.Close()
		s.needs.Network = false
		s.expect(map[string]bool{"cargo build --offline": true})
		s.run("sh", "-c", "echo bad | tee ~/.cargo/registry/src/*/old-1.0.0/src/lib.rs")
		s.outside("grep original ~/.cargo/registry/src/*/old-1.0.0/src/lib.rs; ! ls ~/.cargo/registry/cache/*/new-*")
	})
}

func TestTwoCommandsAtOnceShareWhatTheProjectHasCached(t *testing.T) {
	inEach(t, func(s site) {
		s.newHome(files{".cache/uv/shared": ""})
		const cache = "cd ${UV_CACHE_DIR:-~/.cache/uv} && "
		s.expect(map[string]bool{cache + "touch earlier": true})
		data, _ := store.At(s.top + "/data")
		second := onOutput(func([]byte) {
			fence.ClearCaches(data) // it leaves what is in use
			s.expect(map[string]bool{cache + "test -e earlier && touch second": true})
			_ = os.WriteFile(s.root+"/go", nil, 0o644)
		})
		const first = "echo up; until [ -e go ]; do sleep 0.02; done; " + cache + "touch first"
		if exit, err := s.start(s.Context(), s.fence(), second, "sh", "-c", first); err != nil || exit.Code != 0 {
			s.Error(exit, err)
		}
		s.expect(map[string]bool{cache + "ls earlier first second": true})
		s.outside("test $(ls ~/.cache/uv) = shared")
		s.root = s.top + "/another"
		testbed.WriteFiles(s.T, s.root, files{"file": ""})
		s.expect(map[string]bool{cache + "test ! -e first": true})
	})
}

// The script does what SDK 10 was seen to do before it builds anything.
func TestDotnetHasAHomeToWriteAndStillFindsItsPackages(t *testing.T) {
	const dotnet = `#!/bin/sh
set -e
home=${DOTNET_CLI_HOME:-$HOME}
mkdir -p "$home/.dotnet"
touch "$home/.dotnet/first-use"
cat "${NUGET_PACKAGES:-$home/.nuget/packages}/xunit/name"
cat "$home/.nuget/NuGet/NuGet.Config" || true
`
	for settings, shown := range map[string]bool{"<feed/>": true, "<ClearTextPassword/>": false} {
		inEach(t, func(s site) {
			home := s.newHome(files{"bin/dotnet": dotnet, ".nuget/packages/xunit/name": "xunit", ".nuget/NuGet/NuGet.Config": settings})
			s.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
			if passed, output := s.run("dotnet"); !passed || strings.Contains(output, settings) != shown {
				s.Errorf("with %s: %s", settings, output)
			}
			s.outside("! test -e ~/.dotnet")
		})
	}
}
