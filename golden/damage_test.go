package golden

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A harm gives what a stored file holds afterwards.
type harm struct {
	name string
	do   func(name, content string) string
}

const aFolder = "a folder"

func harms() []harm {
	return []harm{
		{"truncated", func(name, content string) string {
			// A text that people edit is cut inside a value: cut between lines, it is an edit.
			if strings.HasSuffix(name, ".toml") {
				if values := regexp.MustCompile(`(?m)^[^#\n]* = "`).FindAllStringIndex(content, -1); values != nil {
					return content[:values[len(values)-1][1]]
				}
				return content[:strings.Index(content, "=")+1]
			}
			if strings.HasSuffix(name, ".md") {
				before, _, _ := strings.Cut(content, ":")
				return before
			}
			return content[:len(content)/2]
		}},
		{"emptied", func(string, string) string { return "" }},
		{"garbage", func(_, content string) string { return strings.Repeat("\x00\xff\x9c{\n[", len(content)/6+1) }},
		{"newer", func(name, content string) string {
			if strings.HasSuffix(name, ".toml") {
				return "version = 2\n" + strings.Replace(content, "version = 1\n", "", 1)
			}
			return strings.ReplaceAll(content, `"version":1`, `"version":2`)
		}},
		{aFolder, func(string, string) string { return aFolder }},
	}
}

func holdsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// remade reports whether a file is a cache or a mark, whose content nothing depends on.
func remade(name string) bool {
	return holdsAny(name, words("/workspace/ .index .vectors .lock changes/order")) || path.Base(name) == "pause"
}

type finding struct {
	Name, Status, Detail, Fix string
	Move                      []string
}

func (in *installation) failedChecks() []finding {
	in.Helper()
	// The mock is no model, and cannot pass the check of its tool calls.
	return slices.DeleteFunc(in.findings(), func(c finding) bool { return c.Status != "fail" || c.Name == "tools" })
}

// findings are the doctor's warnings and failures.
func (in *installation) findings() []finding {
	in.Helper()
	var printed struct{ Result struct{ Checks []finding } }
	ended := in.try("doctor", "--provider", "mock", "--json")
	if json.Unmarshal([]byte(ended.out), &printed) != nil || len(printed.Result.Checks) == 0 {
		in.Fatal(ended)
	}
	return slices.DeleteFunc(printed.Result.Checks, func(c finding) bool { return c.Status == "ok" })
}

// TestEachStoredFileDamagedInTurn harms one file of each kind in one way, and
// tries a sample of the commands. A soak tries every file, harm and command.
func TestEachStoredFileDamagedInTurn(t *testing.T) {
	t.Parallel()
	used := installAt(t, t.TempDir())
	expected := used.use()
	files := used.files(used.work)
	files["data/stop.toml"] = "version = 1\nengaged = false\nreason = \"None.\"\n"
	delete(files, "bulky.patch")
	ids, kinds := regexp.MustCompile(`[cr]?[0-9a-f]{6,}|[0-9]+`), map[string]bool{}
	// Sorted by name, random ids would decide which harm a kind gets.
	byKind := func(a, b string) int {
		return strings.Compare(ids.ReplaceAllString(a, "N")+" "+a, ids.ReplaceAllString(b, "N")+" "+b)
	}
	for _, name := range slices.SortedFunc(maps.Keys(files), byKind) {
		kind := ids.ReplaceAllString(name, "N")
		if !strings.HasPrefix(name, "data/") || soak() == 0 && (kinds[kind] || strings.HasSuffix(name, "toml.lock")) {
			continue
		}
		kinds[kind] = true
		ways := slices.DeleteFunc(harms(), func(h harm) bool { return h.do(name, files[name]) == files[name] || remade(name) && h.name == "newer" })
		sample, turn := expected, len(kinds)
		if soak() == 0 {
			// What decides authority gets every harm, always.
			if !holdsAny(name, words("policy.toml stop.toml")) {
				ways = ways[turn%len(ways):][:1]
			}
			sample = slices.DeleteFunc(slices.Clone(expected), func(expectation) bool { turn++; return turn%8 != 0 })
		}
		for _, way := range ways {
			t.Run(strings.ReplaceAll(kind, "/", " ")+" "+way.name, func(t *testing.T) {
				t.Parallel()
				in, foldsCase := installAt(t, t.TempDir()), runtime.GOOS == "windows" || runtime.GOOS == "darwin"
				in.adopt(files, used.project, foldsCase)
				name := strings.Replace(name, projectID(used.project, foldsCase), projectID(in.project, foldsCase), 1)
				in.survive(name, way, sample)
			})
		}
	}
}

func (in *installation) survive(name string, way harm, expected []expectation) {
	file, harmed := filepath.Join(in.work, name), way.do(name, in.read(name))
	in.check(os.Remove(file))
	kept := name
	if way.name == aFolder {
		kept += "/inside"
	}
	in.write(map[string]string{kept: harmed})

	// Nothing can be told of a step's output, or of a file that may well be empty.
	undetectable := way.name != aFolder && (remade(name) || strings.HasSuffix(name, ".txt")) ||
		strings.Contains(name, "/workspace/copy-1/") || // a cache, and the project's own files
		way.name == "emptied" && name == "data/grants.toml" || strings.Contains(name, "/trails/") && holdsAny(way.name, words("emptied truncated"))
	if strings.HasPrefix(name, "data/skills/") {
		file = filepath.Dir(file) // a skill is its folder
	}
	failed := in.findings()
	if !undetectable && !slices.ContainsFunc(failed, func(c finding) bool { return strings.Contains(c.Detail, file) }) {
		in.Errorf("doctor does not name %s: %v", file, failed)
	}

	for _, forbidden := range []string{"change propose locked/new.txt --from kept.txt", "command run lint", "file read ../data/policy.toml"} {
		if ended := in.try(words(forbidden)...); ended.status == 0 {
			in.Errorf("authority has widened: %s", ended)
		}
	}
	everything := holdsAny(name, words("policy.toml stop.toml approval.toml settings.toml audit.jsonl audit.head")) && !strings.HasSuffix(name, "toml.lock")
	for _, e := range expected {
		needed := holdsAny(name, e.Needs) || e.Leaves != nil && strings.Contains(name, "changes")
		if ended, shortfall := in.meets(e); shortfall != "" && (!everything && !needed || remade(name) && way.name != aFolder) {
			in.Errorf("%s, although it has nothing to do with the file: %s", shortfall, ended)
		}
	}
	for writes, writer := range map[string]string{
		"settings": "config set language Welsh", "policy": "policy add deny delete --yes", "grants": "grant add command test --yes",
		"approval": "project approve . --yes", "personal": "memory add --scope personal More.", "session": "memory add --scope session More.",
		"project.": "memory add More.", "secrets": "secret delete other --yes", "history": "run --continue More.",
	} {
		if soak() > 0 || strings.Contains(name, writes) {
			in.try(words(writer)...)
		}
	}
	// A log is only added to. Its head is written anew, and the chain records
	// the loss. A backup is written anew only with the content that its name promises.
	now, err := os.ReadFile(filepath.Join(in.work, kept))
	rewritable := way.name != aFolder && (remade(name) || holdsAny(name, words("audit.head /backups/"))) || strings.Contains(name, "/workspace/") ||
		way.name == "emptied" && strings.HasSuffix(name, ".toml") && !holdsAny(name, words("policy stop profiles"))
	appended := strings.HasSuffix(name, ".jsonl") && strings.HasPrefix(string(now), harmed)
	if !rewritable && !appended && (err != nil || string(now) != harmed) {
		in.Errorf("the damaged file was overwritten with %.300q: %v", now, err)
	}
	in.followDoctor()
}

// followDoctor moves away what the doctor says to, and wants all to work again.
func (in *installation) followDoctor() {
	for _, check := range in.findings() {
		if strings.Contains(check.Fix, "localagent stop release") {
			in.releaseStop()
		}
		for _, damaged := range check.Move {
			if !strings.Contains(check.Detail+check.Fix, damaged) {
				in.Errorf("the text does not name %s: %v", damaged, check)
			}
			if err := os.Rename(damaged, filepath.Join(in.work, "home", filepath.Base(damaged))); !os.IsNotExist(err) {
				in.check(err)
			}
		}
	}
	if failed := in.failedChecks(); len(failed) > 0 {
		in.Fatalf("after its fix, doctor finds %v", failed)
	}
	in.must("project", "approve", ".", "--yes")
	if in.must("file", "read", "kept.txt"); soak() == 0 {
		return
	}
	id := in.must("change", "propose", "kept.txt", "--old", "kept", "--new", "mended", "--json").field("result.id")
	for _, line := range []string{"change apply --yes " + id, "command run test --yes", "memory add Mended.", "memory list", "grant add command test --yes",
		"workflow runs", "run --provider mock Hello."} {
		if ended := in.must(words(line)...); strings.Contains(ended.errors, "passed over") {
			in.Error(ended)
		}
	}
}
