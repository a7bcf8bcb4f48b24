package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"localagent/commands/internal/console"
	"localagent/core"
	"localagent/core/audit"
	"localagent/core/changeset"
	"localagent/core/diff"
	"localagent/core/engine"
	"localagent/core/stop"
	"localagent/core/testbed"
	"localagent/memory"
	"localagent/tools/authority"
	"localagent/tools/changes"
	"localagent/tools/conversations"
	"localagent/workflows"
)

type served struct {
	t           *testing.T
	session     *core.Session
	base, token string
}

func serve(t *testing.T, files map[string]string) served { return serveWith(t, files, false) }

func serveWith(t *testing.T, files map[string]string, hasConsole bool) served {
	operations := slices.Concat(authority.Operations(), changes.Operations(), conversations.Operations(), memory.Operations(nil), workflows.Operations(nil, nil))
	s, _ := testbed.Session(t, operations, files)
	ctx, cancel := context.WithCancel(t.Context())
	var options Options
	if hasConsole {
		options.Console = console.New(ctx, &engine.Engine{}, engine.RunSpec{Session: s})
	}
	links, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(links)
		ended <- Serve(ctx, s, options, func(link string) { links <- link })
	}()
	t.Cleanup(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	base, token, _ := strings.Cut(strings.TrimSuffix(<-links, "#/chat"), "/?token=")
	return served{t, s, base, token}
}

// ask sends the token, unless the headers, which are names and values in turn, say otherwise.
func (s served) ask(method, path string, headers ...string) (int, http.Header, string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.base+path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(body)
}

func (s served) view(link string) string {
	_, _, body := s.ask("GET", "/api/view?link="+url.QueryEscape(link))
	return body
}

func (s served) propose(path, content string) string {
	result, err := s.session.Do(s.t.Context(), "change.propose", arguments{"path": path, "content": content})
	if err != nil {
		s.t.Fatal(err)
	}
	return result.(*changeset.Outcome).ID
}

func TestOnlyThePageItselfWithItsTokenIsAnswered(t *testing.T) {
	s := serve(t, nil)
	port := strings.TrimPrefix(s.base, "http://127.0.0.1:")
	for _, test := range []struct {
		status       int
		method, path string
		headers      []string
	}{
		{200, "GET", "/?token=" + s.token, nil},
		{200, "GET", "/api/view?link=/runs", []string{"Host", "localhost:" + port, "Origin", "http://localhost:" + port}},
		{401, "GET", "/", nil},
		{401, "GET", "/?token=" + s.token[1:], nil},
		{401, "GET", "/api/view?link=/runs&token=" + s.token, []string{"Authorization", ""}},
		{401, "GET", "/api/wait", []string{"Authorization", "Bearer "}},
		{401, "POST", "/api/stop", []string{"Authorization", "Bearer " + s.token + "0"}},
		{403, "GET", "/?token=" + s.token, []string{"Host", "rebound.example:" + port}},
		{403, "GET", "/page.js", []string{"Host", "127.0.0.1"}},
		{403, "POST", "/api/stop", []string{"Origin", "http://127.0.0.1:1"}},
		{403, "POST", "/api/stop", []string{"Origin", "null"}},
		{405, "GET", "/api/stop", nil},
		{405, "POST", "/api/view", nil},
		{404, "GET", "/../server.go", nil},
		// These are the console's alone.
		{405, "POST", "/api/say", nil},
		{405, "POST", "/api/answer", nil},
		{405, "POST", "/api/cancel", nil},
		{405, "POST", "/api/transcribe", nil},
		{405, "POST", "/api/speak", nil},
		{404, "GET", "/api/live", nil},
	} {
		status, header, body := s.ask(test.method, test.path, test.headers...)
		if status != test.status || strings.Contains(body, s.token) || header.Get("Referrer-Policy") != "no-referrer" || header.Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%+v: %d %v %.80s", test, status, header, body)
		}
	}
	if stop.Read(s.session.Data).Engaged {
		t.Error("a refused request engaged the stop")
	}
}

func TestTheConsolesActionsHaveThePagesGuards(t *testing.T) {
	s := serveWith(t, nil, true)
	for path := range (&server{console: &console.Console{}}).actions() {
		for _, test := range []struct {
			status  int
			method  string
			headers []string
		}{
			{401, "POST", []string{"Authorization", ""}},
			{403, "POST", []string{"Origin", "http://127.0.0.1:1"}},
			{403, "POST", []string{"Host", "rebound.example"}},
			{405, "GET", nil},
		} {
			if status, _, body := s.ask(test.method, path, test.headers...); status != test.status {
				t.Errorf("%s, %+v: %d %s", path, test, status, body)
			}
		}
	}
	if status, _, _ := s.ask("GET", "/api/live", "Authorization", ""); status != 401 {
		t.Errorf("the live text gave %d without a token", status)
	}
	if status, _, body := s.ask("POST", "/api/say"); status != 422 || !strings.Contains(body, "cannot be read") {
		t.Errorf("an empty request gave %d %s", status, body)
	}
}

func TestAPortThatIsTakenIsRefused(t *testing.T) {
	s := serve(t, nil)
	port, _ := strconv.Atoi(strings.TrimPrefix(s.base, "http://127.0.0.1:"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Serve(ctx, s.session, Options{Port: port}, func(string) { cancel() }); err == nil || !strings.Contains(err.Error(), "Cannot listen") {
		t.Error(err)
	}
}

func TestAQuestionTakesAYesOnlyIfAllOfItIsShown(t *testing.T) {
	shown := func(content string) string {
		var page strings.Builder
		request := core.Request{Preview: core.Preview{Files: []diff.File{diff.Compare("a.txt", "", content)}}, Grantable: true}
		(&renderer{clean: strings.Clone}).question(&console.Question{Request: request}).HTML(&page, strings.Clone)
		return page.String()
	}
	if wide := shown(strings.Repeat("x", 2*maxLineLength) + "END\n"); !strings.Contains(wide, "xEND") || !strings.Contains(wide, ">Yes<") {
		t.Error("a long line is not offered whole")
	}
	if long := shown(strings.Repeat("x\n", maxDiffRows+1)); strings.Count(long, "<button") != 1 || !strings.Contains(long, ">No<") {
		t.Error("a diff that was cut can be accepted")
	}
}

func TestEmptyViewsAdviseAndLookingIsNeverLogged(t *testing.T) {
	s := serve(t, nil)
	const hidden = "Hidden while the emergency stop"
	views := map[string][2]string{
		"/runs": {"No run yet", "No run yet"}, "/changes": {"No change yet", "No change yet"},
		"/workflows": {"No workflow has run", "No workflow has run"}, "/memory": {"No notes", hidden},
		"/policy": {"builtin:read", "builtin:read"}, "/audit": {"log is empty", "stop.engage"}, "/chain": {"intact", "intact"},
		"/runs/r0": {"has no run", "has no run"}, "/chat": {"no view", "no view"},
		"/%zz?%": {"no view", "no view"}, "/audit?only=faild": {"failed", "failed"},
	}
	for stops := range 2 {
		for link, want := range views {
			if body := s.view(link); !strings.Contains(body, want[stops]) {
				t.Errorf("%s lacks %q: %s", link, want[stops], body)
			}
		}
		if records, _ := audit.Open(s.session.Data).Records(t.Context(), audit.Query{}); len(records) != stops {
			t.Errorf("logged: %+v", records)
		}
		s.ask("POST", "/api/stop")
	}
}

func TestWaitingEndsWithTheNewsOfAChange(t *testing.T) {
	s := serve(t, nil)
	var before, after frame
	_ = json.Unmarshal([]byte(s.view("/changes")), &before)
	s.propose("a.txt", "a\n")
	_, _, body := s.ask("GET", fmt.Sprint("/api/wait?after=", before.News))
	if _ = json.Unmarshal([]byte(body), &after); after.News <= before.News {
		t.Errorf("after %d came %s", before.News, body)
	}
}

func TestADiffInTheMiddleOfAKeyIsMasked(t *testing.T) {
	line := "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n"
	key := func(middle string) string {
		return "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(line, 8) + middle + strings.Repeat(line, 8) + "-----END PRIVATE KEY-----\n"
	}
	s := serve(t, map[string]string{"notes.txt": key(line)})
	if body := s.view("/changes/" + s.propose("notes.txt", key(strings.ToUpper(line)))); strings.Contains(body, "MIIE") || !strings.Contains(body, "[secret:") {
		t.Error(body)
	}
}

func TestALongDiffIsCutAndSaysSo(t *testing.T) {
	s := serve(t, nil)
	body := s.view("/changes/" + s.propose("long.txt", strings.Repeat("line\n", 2*maxDiffRows)))
	if rows := strings.Count(body, `["ins"`); rows != maxDiffRows || !strings.Contains(body, "no room for more") {
		t.Errorf("%d rows", rows)
	}
}

func TestTheWordsThatDifferAreMarked(t *testing.T) {
	for _, test := range []struct {
		line   string
		others []string
		want   string
	}{
		{"total := count", []string{"total := counter"}, "total := <mark>count</mark>"},
		{"née été x", []string{"née étè x"}, "n&#233;e <mark>&#233;t&#233;</mark> x"},
		{"return a / (n - 1)", []string{"if !n {", "return a / n"}, "return a / <mark>(n - 1)</mark>"},
		{"all new", []string{"nothing shared"}, "all new"},
		{"alone", nil, "alone"},
	} {
		var got strings.Builder
		el("p", highlightChanges(test.line, mostSimilarLine(test.line, test.others, 0))...).HTML(&got, strings.Clone)
		if got.String() != "<p>"+test.want+"</p>" {
			t.Errorf("%q: %s", test.line, got.String())
		}
	}
}

func TestAnExportNamesNoFolderOfThePerson(t *testing.T) {
	home := filepath.Join(t.TempDir(), "Zoë Q")
	clean := folderRedactor(filepath.Join(home, "app"), "[project]", home, "[home]", "", "?", filepath.VolumeName(home)+string(filepath.Separator), "?")
	slashed := filepath.ToSlash(home)
	for text, want := range map[string]string{
		"at " + slashed + "/app/a.go:3 and " + slashed:      "at [project]/a.go:3 and [home]",
		strings.ToUpper(slashed) + "/apple":                 "[home]/apple",
		strings.ReplaceAll(slashed, " ", "%20") + "/.go":    "[home]/.go",
		"backup/" + strings.TrimPrefix(slashed, "/") + "/a": "backup/[home]/a",
		"a/b": "a/b",
	} {
		if got := clean(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
