package golden

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// sandboxDesk is an approved project whose model runs shell commands, and then answers.
func sandboxDesk(t *testing.T, files map[string]string, rule string, commands ...modelserver.Reply) (*desk, *modelserver.Server) {
	needBubblewrap(t)
	d := newDesk(t, files)
	commands[0].Window = 100_000
	server := modelserver.Start(append(commands, answers()))
	t.Cleanup(server.Close)
	d.check(useServer(d.path("../data"), "openai", server.URL))
	d.run("project", "approve", ".", "--yes")
	if rule != "" {
		d.run(append([]string{"policy", "add", "--yes"}, strings.Fields(rule)...)...)
	}
	return d, server
}

func wantTold(t *testing.T, server *modelserver.Server, call int, words ...string) {
	t.Helper()
	for _, word := range words {
		if said := lastSaid(server.Requests()[call]); !strings.Contains(said, word) {
			t.Errorf("%q is not in the result of call %d: %s", word, call, said)
		}
	}
}

// Each program finds its mirror and its certificate in a settings file that also holds a
// token, and the mirror lies behind the person's own proxy.
func TestPackageManagersInstallInASandboxWithNoSetUp(t *testing.T) {
	t.Parallel()
	const mirror = "https://me:hunter2@" + mirrorAddress
	home, _ := os.UserHomeDir()
	for program, test := range map[string]struct{ file, settings, command string }{
		"npm": {
			".npmrc", "registry=" + mirror + "/npm/\n//" + mirrorAddress + "/npm/:_authToken=hunter2\ncafile=CERTIFICATE\nhttps-proxy=PROXY\n",
			"echo {} > package.json && npm install --no-audit greet && cat node_modules/greet/index.js",
		},
		"pip": {
			".config/pip/pip.conf", "[global]\nindex-url = " + mirror + "/pip\ncert = CERTIFICATE\nproxy = PROXY\n",
			"pip install --disable-pip-version-check --target lib greet && cat lib/greet.py",
		},
		"go": {
			".config/go/env", "GOPROXY=" + mirror + "/go\nGONOSUMDB=example.com\n",
			"go mod init a && go mod download example.com/greet@v1.0.0 && cat $(go env GOMODCACHE)/example.com/greet@v1.0.0/greet.go",
		},
		"cargo": {
			".cargo/config.toml", "source.crates-io.replace-with = 'mine'\nhttp = { cainfo = 'CERTIFICATE', proxy = 'PROXY' }\n" +
				"registries.mine = { index = 'sparse+https://" + mirrorAddress + "/cargo/', token = 'hunter2' }\n",
			"cargo init --vcs none --name a && echo \"greet = '1'\" >> Cargo.toml && cargo fetch && cat ~/.cargo/registry/src/*/greet-1.0.0/src/lib.rs",
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testbed.Program(t, program)
			d, server := sandboxDesk(t, map[string]string{"a.txt": "a\n"}, "confirm web "+mirrorAddress,
				shell(test.command+" && cat ~/"+test.file+" && env | grep -i proxy"))
			t.Cleanup(func() { openSandboxFolders(d.path("../data")) })
			proxy, certificate := companyNetwork(t)
			settings := strings.NewReplacer("CERTIFICATE", d.path("../home/ca.pem"), "PROXY\n", proxy+"\n", "'PROXY'", "'"+proxy+"'").Replace(test.settings)
			testbed.WriteFiles(t, d.path("../home"), map[string]string{"ca.pem": certificate, test.file: settings})
			d.env = []string{"HTTPS_PROXY=" + proxy, "RUSTUP_HOME=" + filepath.Join(home, ".rustup")}
			if program == "go" {
				d.env = append(d.env, "SSL_CERT_FILE="+d.path("../home/ca.pem"))
			}
			output, _ := d.command([]string{"run", "Install.", "--sandbox", "--allow", "web:" + mirrorAddress, "--json"}).Output()
			var run struct {
				Result struct{ Receipt struct{ Hosts []string } }
			}
			if err := json.Unmarshal(output, &run); err != nil || fmt.Sprint(run.Result.Receipt.Hosts) != "["+mirrorAddress+"]" {
				t.Fatalf("%v: %s\n%s", err, output, lastSaid(server.Requests()[1]))
			}
			wantTold(t, server, 1, "shell passed", "hello from "+program)
			if said := lastSaid(server.Requests()[1]); strings.Contains(said, "hunter2") || strings.Contains(said, "[secret") {
				t.Errorf("a token was in view: %s", said)
			}
		})
	}
}

func TestThisMachinesServersNeedARuleAndTheSandboxsOwnDoNot(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "curl")
	testbed.Program(t, "python3")
	registry := httptest.NewServer(registries())
	t.Cleanup(registry.Close)
	for rule, want := range map[string]string{"allow web *": "localhost is the sandbox's own", "allow web 127.0.0.1": "dist-tags"} {
		d, server := sandboxDesk(t, map[string]string{"a.txt": "served inside\n"}, rule,
			shell("curl -sS "+registry.URL+"/npm/greet"),
			shell("python3 -m http.server -b 127.0.0.1 31281 & until curl -s 127.0.0.1:31281/a.txt; do sleep 0.1; done"),
			shell("curl -sS https://127.0.0.2:1/"))
		output := d.run("run", "Fetch.", "--sandbox")
		wantTold(t, server, 1, want)
		wantTold(t, server, 2, "served inside")
		wantTold(t, server, 3, "Denied: web 127.0.0.2")
		if !strings.Contains(output, "policy add confirm web 127.0.0.2") || strings.Contains(lastSaid(server.Requests()[3]), "policy add") {
			t.Errorf("the way to allow it is not told to the person alone: %s", output)
		}
	}
}

func TestAHostIsAskedAboutOnceOnATerminalAndTheStopEndsItsConnections(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "curl")
	var hanging, ended atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			hanging.Store(true)
			<-r.Context().Done()
			ended.Store(true)
		}
		fmt.Fprintln(w, "fetched")
	}))
	t.Cleanup(site.Close)
	fetch := "curl -sS --noproxy '' " + site.URL
	d, server := sandboxDesk(t, map[string]string{"a.txt": "a\n"}, "confirm web 127.0.0.1",
		shell(fetch+" & "+fetch+"; wait"), shell(fetch), shell(fetch+"/hang"))
	s := d.start("run", "Fetch.", "--sandbox")
	s.expect("Let the sandbox connect to 127.0.0.1, port ")
	s.waitFor("> Yes")
	s.press(keyEnter)
	s.waitUntil("the last request", hanging.Load)
	d.run("stop")
	s.waitUntil("the end of its connection", ended.Load)
	s.exits(6)
	wantTold(t, server, 1, "fetched\nfetched")
	wantTold(t, server, 2, "fetched")
	s.waitFor("Network")
	if log := d.run("audit", "show", "--json"); !strings.Contains(log, "network.connect") {
		t.Errorf("the audit log holds: %s", log)
	}
}
