package mcp

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"localagent/core/store"
)

func TestEntriesOfOtherProgramsAreTranslatedAndLoseTheirCredentials(t *testing.T) {
	const token = "a1B2c3D4e5F6g7H8i9J0k1L2m3"
	b := newBench(t)
	for entry, want := range map[string]newServer{
		`{"command":"npx","args":["-y","pkg@1.2","--port",80,"${workspaceFolder}"],"env":{"DEBUG":true,"A":"${env:HOME}","B":"${UNSET_HERE:-x}","C":null}}`: {
			&server{Command: []string{"npx", "-y", "pkg@1.2", "--port", "80", b.Project.Root}, Env: map[string]string{"DEBUG": "true", "A": "{env:HOME}", "B": "x", "C": ""}}, nil,
		},
		`{"command":"x","env":{"API_TOKEN":"plain words","ODD":"` + token + `","ASKED_KEY":"${input:My Key}"}}`: {
			&server{Command: []string{"x"}, Env: map[string]string{"API_TOKEN": "{secret:mcp.s.api-token}", "ODD": "{secret:mcp.s.odd}", "ASKED_KEY": "{secret:mcp.s.my-key}"}},
			map[string]string{"mcp.s.api-token": "plain words", "mcp.s.odd": token},
		},
		`{"command":"x","args":["--api-key","one","--token=two","postgres://me:pw@db/x","--no-auth","--key"]}`: {
			&server{Command: []string{"x", "--api-key", "{secret:mcp.s.api-key}", "--token={secret:mcp.s.token}", "{secret:mcp.s.argument}", "--no-auth", "--key"}},
			map[string]string{"mcp.s.api-key": "one", "mcp.s.token": "two", "mcp.s.argument": "postgres://me:pw@db/x"},
		},
		`{"command":"x","args":["--header","Authorization: Bearer ` + token + `"]}`: {
			&server{Command: []string{"x", "--header", "{secret:mcp.s.header}"}}, map[string]string{"mcp.s.header": "Authorization: Bearer " + token},
		},
		`{"type":"http","url":"https://example.com/mcp","headers":{"Authorization":"Bearer short","X-Sets":"issues"}}`: {
			&server{URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer {secret:mcp.s.authorization}", "X-Sets": "issues"}},
			map[string]string{"mcp.s.authorization": "short"},
		},
		`{"serverUrl":"https://example.com?api_key=abc"}`: {
			&server{URL: "https://example.com/{secret:mcp.s.url}"}, map[string]string{"mcp.s.url": "?api_key=abc"},
		},
	} {
		want.Name = "s"
		got, err := convertForeignServer(b.Session, "S", []byte(entry), false)
		if err != nil {
			t.Errorf("%s: %v", entry, err)
		} else if differs := cmp.Diff(want, *got, cmp.AllowUnexported(newServer{}), cmpopts.EquateEmpty()); differs != "" {
			t.Errorf("%s:\n%s", entry, differs)
		}
	}
}

func TestWhatCannotBeImportedIsLeftOutWithItsReason(t *testing.T) {
	b := newBench(t)
	for entry, words := range map[string]string{
		`{"type":"sse","url":"https://example.com/sse"}`: "streamable HTTP",
		`{"command":"x","disabled":true}`:                "disabled",
		`{"command":"x","envFile":".env"}`:               "never read",
		`{"command":["x"]}`:                              "wrong type",
		`{}`:                                             "either a command or a URL",
		`{"url":"https://me:pw@example.com/"}`:           "password",
		`{"url":"http://example.com/","headers":{"Authorization":"Bearer abc"}}`: "unencrypted",
		`{"url":"https://${env:HOST}/mcp"}`:                                      "not one of HTTP",
	} {
		_, err := b.Do(t.Context(), "mcp.import", ImportArgs{Content: `{"mcp":{"servers":{"s":` + entry + `}}}`})
		wantFailure(t, err, words)
	}
	for text, words := range map[string]string{`{"servers": {`: "not JSON, at line", `[]`: "no MCP server", strings.Repeat("[", 1<<20): "too deeply"} {
		_, err := b.Do(t.Context(), "mcp.import", ImportArgs{Content: text})
		wantFailure(t, err, words)
	}
	if files, _ := serverFiles(b.Data); len(files) != 0 {
		t.Errorf("stored: %v", files)
	}
}

func TestABrokenServerFileIsNamedAndSpoilsNoOther(t *testing.T) {
	b := newBench(t)
	b.must("mcp.import", ImportArgs{Content: `{"servers":{"s":{"command":"x"},"t":{"command":"y"}}}`})
	b.edit("command", "comand")
	listed := b.must("mcp.list", nil).(ServerList).Servers
	if !strings.Contains(listed[0].Problem, "s.toml:2") || listed[1].Problem != "" {
		t.Errorf("listed: %+v", listed)
	}
	b.must("mcp.remove", removeArgs{Server: store.TidyName("S")})
}
