package golden

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"localagent/core"
	"localagent/core/project"
	"localagent/core/store"
	"localagent/golden/modelserver"
	"localagent/tools/conversations"
)

// An expectation is a command that works in a used installation.
type expectation struct {
	Run []string `json:"run"`
	// Says are parts of its standard output.
	Says []string `json:"says,omitempty"`
	// Leaves are the contents of project files afterwards.
	Leaves map[string]string `json:"leaves,omitempty"`
	// Needs are parts of the names of the stored files that it depends on.
	Needs []string `json:"-"`
}

const stagedWorkflow = `description = "Read, wait, then write."

[[step]]
id = "read"
tool = "read_file"
args = { path = "kept.txt" }

[[step]]
id = "hold"
tool = "run_command"
args = { name = "lint" }

[[step]]
id = "write"
tool = "write_file"
args = { path = "staged.txt", content = "{{steps.read.status}}\n" }
`

// use makes every kind of stored file, through the commands that people use. It
// returns what must work afterwards, in order. Whatever adds a kind of stored
// file adds its use here, and is then in the tests of damage and in new fixtures.
func (in *installation) use() []expectation {
	in.write(map[string]string{
		"project/kept.txt": "kept\n", "project/applied.txt": "old\n", "project/pending.txt": "old\n", "project/undone.txt": "old\n",
		"project/edited.txt":                "old\n",
		"project/.localagent/commands.toml": "[test]\nrun = ['localagent', '--version']\n\n[lint]\nrun = ['localagent', '--version']\n",
		"data/automation.toml":              "version = 1\n\n[[action]]\nid = \"website.wiki\"\nwebsite = \"https://wiki.example.com/\"\n",
		"data/workflows/staged.toml":        stagedWorkflow,
		"data/workflows/look.toml":          "[[step]]\nid = \"look\"\ntool = \"read_file\"\nargs = { path = \"kept.txt\" }\n\n[[step]]\ntool = \"suggest_note\"\nargs = { text = \"Tabs, not spaces.\" }\n",
	})
	in.must("project", "approve", ".", "--yes")
	for in.forbid(); in.segments() == 0; {
		in.want(3, bulkyProposal()...)
	}
	in.must("config", "set", "provider", "mock")
	in.must("config", "set", "user_name", "Ada")
	in.must("config", "set", "confinement", "off", "--yes")
	in.must("grant", "add", "command", "test", "--yes")
	in.must("profile", "new", "mine")
	in.must("skill", "new", "release", "--description", "Cut a release.", "--yes")
	in.feed("not-a-real-key", "secret", "set", "spare", "--yes")
	in.must("workflow", "approve", "look", "--allow", "write:kept.txt", "--yes")

	looks := []expectation{
		{Run: words("config get"), Says: words("Ada")},
		{Run: words("project list"), Says: words("project")},
		{Run: words("policy show"), Says: words("keep-out")},
		{Run: words("grant list"), Says: words("test kept.txt"), Needs: words("grants")},
		{Run: words("profile show mine"), Says: words("description"), Needs: words("profiles")},
		{Run: words("skill show release"), Says: []string{"Cut a release."}, Needs: words("skills")},
		{Run: words("secret list"), Says: words("spare"), Needs: words("secrets")},
		{Run: words("automation list"), Says: words("website.wiki"), Needs: words("automation")},
		{Run: words("file read kept.txt"), Says: words("kept")},
		{Run: words("audit show 1"), Says: words("project.approve"), Needs: words("audit")},
	}
	// The changes come first: a new one clears out those that have expired.
	changes := in.useChanges()
	return slices.Concat(looks, changes, in.useModel(), in.useWorkflows(), in.useServersAndEvaluations(), in.useChannelsAndPeers(), []expectation{
		{Run: words("command run test"), Says: words("localagent"), Needs: words("grants workspace")},
		{Run: words("audit verify"), Says: words("intact"), Needs: words("audit")},
	})
}

func words(line string) []string { return strings.Fields(line) }

func (in *installation) useChanges() []expectation {
	propose := func(file string) string {
		return in.must("change", "propose", file, "--old", "old", "--new", "new "+file, "--json").field("result.id")
	}
	applied, pending, undone, rejected := propose("applied.txt"), propose("pending.txt"), propose("undone.txt"), propose("edited.txt")
	in.must("change", "apply", undone, "--yes")
	in.must("change", "undo", undone, "--yes")
	in.must("change", "apply", applied, "--yes")
	in.must("change", "reject", rejected)
	needs := words("changes")
	return []expectation{
		{Run: words("change list"), Says: []string{applied, pending, undone, rejected, "applied", "pending", "undone", "rejected"}, Needs: needs},
		{Run: words("change show " + rejected), Says: words("-old +new"), Needs: needs},
		{Run: words("change undo --yes " + applied), Leaves: map[string]string{"applied.txt": "old\n"}, Needs: needs},
		{Run: words("change apply --yes " + pending), Leaves: map[string]string{"pending.txt": "new pending.txt\n"}, Needs: needs},
		{Run: words("change redo --yes " + undone), Leaves: map[string]string{"undone.txt": "new undone.txt\n"}, Needs: needs},
	}
}

func (in *installation) useModel() []expectation {
	script, err := modelserver.ParseScript(`notools
say {"name": "edit_file", "arguments": {"path": "edited.txt", "old": "old", "new": "by the model"}}
say {"name": "answer", "arguments": {"text": "It is edited."}}`)
	in.check(err)
	server := modelserver.Start(script)
	defer server.Close()
	in.must("config", "set", "providers.scripted.kind", "openai")
	in.must("config", "set", "providers.scripted.base_url", server.URL+"/v1")
	in.must("run", "Edit edited.txt", "--provider", "scripted", "--model", "m", "--allow", "write")
	in.must("memory", "add", "Money is in cents.", "--about", "Ledger")
	in.must("memory", "add", "Keep answers short.", "--scope", "personal", "--pin")
	in.must("memory", "add", "Today is about invoices.", "--scope", "session")
	in.must("config", "set", "embedding_provider", "scripted")
	in.must("config", "set", "embedding_model", "m")
	in.must("memory", "embed")
	// Nothing is left that names the server, whose port may be anyone's later.
	for _, key := range words("embedding_model embedding_provider providers.scripted.base_url providers.scripted.kind") {
		in.must("config", "unset", key)
	}
	in.keepTyped("Edit edited.txt")
	notes := words("memory history")
	return []expectation{
		{Run: words("history show"), Says: []string{"Edit edited.txt", "It is edited."}, Needs: words("history")},
		{Run: words("memory list"), Says: words("cents short invoices"), Needs: notes},
		{Run: words("memory search money"), Says: words("cents"), Needs: notes},
		{Run: words("memory related Ledger"), Says: words("cents"), Needs: notes},
		{Run: words("memory review"), Says: words("Tabs"), Needs: notes},
		{Run: words("memory add Later."), Needs: notes},
		{Run: words("run --continue Again."), Needs: words("history")},
	}
}

// keepTyped stores a line for the chat's arrow keys, as a chat does only on a terminal.
func (in *installation) keepTyped(line string) {
	data, err := store.At(in.data)
	in.check(err)
	here, err := project.At(data, in.project)
	in.check(err)
	defer here.Close()
	session := &core.Session{Data: data, Project: here, Registry: conversations.Operations(), Origin: core.FromCLI, Confirmer: core.Unattended{}}
	in.check(conversations.KeepTyped(in.Context(), session, "c0", line))
}

func framed(message string) string {
	return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(message), message)
}

func (in *installation) useWorkflows() []expectation {
	done := in.must("workflow", "run", "look", "--json").field("result.run")
	// The run's own command pauses it, and then becomes a harmless one again.
	commands := in.read("project/.localagent/commands.toml")
	in.write(map[string]string{"project/.localagent/commands.toml": "[lint]\nrun = ['localagent', 'workflow', 'pause']\n"})
	paused := in.want(130, "workflow", "run", "staged", "--allow", "command:lint", "--json").field("result.run")
	in.write(map[string]string{"project/.localagent/commands.toml": commands})
	needs := words("workflow")
	return []expectation{
		{Run: words("workflow list"), Says: words("staged look"), Needs: needs},
		{Run: words("workflow runs"), Says: []string{done, paused, "succeeded", "paused"}, Needs: needs},
		{Run: words("workflow show " + done), Says: words("look"), Needs: needs},
		{Run: words("workflow resume --allow write " + paused), Leaves: map[string]string{"staged.txt": "succeeded\n"}, Needs: words("workflow changes")},
	}
}

func (in *installation) useServersAndEvaluations() []expectation {
	in.must(words("mcp add self --yes -- localagent mcp serve")...)
	in.must(words("mcp approve self read_file --read-only --yes")...)
	in.must(words("eval run --name first --provider mock --model mock --task edit-1 --unconfined")...)
	return []expectation{
		{Run: words("mcp list"), Says: words("self read_file"), Needs: words("mcp/")},
		{Run: words("eval report first"), Says: words("mock"), Needs: words("evals/")},
		{Run: words("eval show first edit-1"), Says: words("list_files"), Needs: words("evals/")},
	}
}

func (in *installation) useChannelsAndPeers() []expectation {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id":"a"}`) }))
	defer server.Close()
	// No run lasts that long, so the port, which may be anyone's later, is never called again.
	in.must("channel", "add", "ntfy", server.URL+"/runs", "--after", "1000h", "--yes")
	in.must("peer", "add", "billing", server.URL, "--description", "Knows refunds.", "--yes")
	return []expectation{
		{Run: words("channel list"), Says: words("ntfy"), Needs: words("channels/")},
		{Run: words("peer list"), Says: words("billing refunds"), Needs: words("peers/")},
	}
}

// meets runs an expectation, and says how it fell short, if it did.
func (in *installation) meets(e expectation) (ended ending, shortfall string) {
	in.Helper()
	if ended = in.try(e.Run...); ended.status != 0 {
		return ended, "it failed"
	}
	for _, part := range e.Says {
		if !strings.Contains(ended.out, part) {
			return ended, "it does not say " + part
		}
	}
	found := in.files(in.project)
	for name, content := range e.Leaves {
		if found[name] != content {
			return ended, name + " holds " + found[name]
		}
	}
	return ended, ""
}
