package golden

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// notebook is a folder in which the product keeps notes.
type notebook string

func (n notebook) command(args ...string) *exec.Cmd {
	command := exec.Command(binary, append([]string{"--json", "memory"}, args...)...)
	command.Dir, command.Env = filepath.Join(string(n), "project"), environment(string(n))
	return command
}

func (n notebook) write(t testing.TB, name, content string) {
	path := filepath.Join(string(n), filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newNotebook(t testing.TB, personal string) notebook {
	n := notebook(t.TempDir())
	n.write(t, "project/README", "")
	n.write(t, "data/memory/personal.toml", personal)
	return n
}

// texts runs a command that lists notes. A warning counts as a failure.
func (n notebook) texts(t testing.TB, args ...string) (texts []string) {
	output, err := n.command(args...).CombinedOutput()
	var document struct {
		Result struct{ Notes []struct{ Text string } }
	}
	if err != nil || json.Unmarshal(output, &document) != nil {
		t.Fatalf("memory %v: %v\n%s", args, err, output)
	}
	for _, note := range document.Result.Notes {
		texts = append(texts, note.Text)
	}
	return texts
}

func TestFiftyProcessesAddingNotesLoseNothing(t *testing.T) {
	n := newNotebook(t, "")
	var adding sync.WaitGroup
	for i := range 50 {
		adding.Go(func() {
			if output, err := n.command("add", fmt.Sprint("Parallel note ", i)).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	adding.Wait()
	found := n.texts(t, "search", "parallel", "--limit", "100")
	if slices.Sort(found); len(slices.Compact(found)) != 50 {
		t.Errorf("found %q", found)
	}
}

// A recallTask is labelled with the note that it should bring, and with the half of the set that it is in.
type recallTask struct{ kind, text, note, half string }

// readLabelled turns files of testdata/recall, whose first lines give their format, into a file of notes and the tasks.
func readLabelled(t *testing.T, names ...string) (file string, tasks []recallTask) {
	type note struct {
		text         string
		about, links []string
	}
	var notes []note
	for _, name := range names {
		labelled, err := os.ReadFile("testdata/recall/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(labelled)) {
			line = strings.TrimSpace(line)
			switch kind, text, _ := strings.Cut(line, " "); kind {
			case "#":
			case "=", "~", "?", "2":
				tasks = append(tasks, recallTask{kind, text, notes[len(notes)-1].text, []string{"held out", "tuning"}[len(notes)%2]})
			case ">":
				notes = append(notes, note{text: text, links: []string{fmt.Sprint("n", len(notes)-1)}})
			case "@":
				thing, phrases, _ := strings.Cut(text, ": ")
				for i, n := range notes {
					if slices.ContainsFunc(strings.Split(phrases, "; "), func(phrase string) bool { return strings.Contains(n.text, phrase) }) {
						notes[i].about = append(notes[i].about, thing)
					}
				}
			default:
				text, things, _ := strings.Cut(line, " | ")
				notes = append(notes, note{text: text, about: strings.Split(things, ", ")})
			}
		}
	}
	for i, n := range notes {
		about, _ := json.Marshal(append(n.about, ""))
		links, _ := json.Marshal(append(n.links, ""))
		file += fmt.Sprintf("[[note]]\nid = 'n%d'\ntext = %q\nabout = %s\nlinks = %s\n", i, n.text, about, links)
	}
	return file, tasks
}

// measureRecall returns the share of tasks whose note is among the first eight,
// by kind of task, and logs it for each half of the set.
func measureRecall(t *testing.T, settings string, names ...string) map[string]float64 {
	file, tasks := readLabelled(t, names...)
	n := newNotebook(t, file)
	n.write(t, "data/settings.toml", settings)
	asked, recalled, returned := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, task := range tasks {
		found := n.texts(t, "search", task.text)
		for _, group := range []string{task.kind, task.half + " " + task.kind} {
			asked[group]++
			returned[group] += float64(len(found))
			if slices.Contains(found, task.note) {
				recalled[group]++
			}
		}
	}
	for _, group := range slices.Sorted(maps.Keys(asked)) {
		t.Logf("%s: %g of %g, with %.1f notes a task", group, recalled[group], asked[group], returned[group]/asked[group])
	}
	t.Logf("%d notes", strings.Count(file, "[[note]]"))
	if returned["?"] > asked["?"] {
		t.Errorf("unrelated tasks were given %g notes", returned["?"])
	}
	return map[string]float64{"=": recalled["="] / asked["="], "~": recalled["~"] / asked["~"], "2": recalled["2"] / asked["2"]}
}

func TestRecallOfNotesByWords(t *testing.T) {
	if recall := measureRecall(t, "", "labelled.txt"); recall["="] < 0.95 {
		t.Errorf("recall at 8 is %v", recall)
	}
}

// Links are followed by default only because that wins here, and costs the other tasks nothing.
func TestRecallOfNotesGainsByFollowingLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the ranking is the same on every system, and this starts 200 processes")
	}
	t.Parallel()
	without := measureRecall(t, "follow_links = false", "labelled.txt", "linked.txt")
	with := measureRecall(t, "", "labelled.txt", "linked.txt")
	if with["2"] <= without["2"] || with["="] < without["="] || with["~"] < without["~"] {
		t.Errorf("recall at 8 is %v, and %v without links", with, without)
	}
}

// The model is all-MiniLM-L6-v2 or better, on an Ollama at LOCALAGENT_EMBED_URL.
func TestRecallOfNotesWithEmbeddings(t *testing.T) {
	url, model := os.Getenv("LOCALAGENT_EMBED_URL"), os.Getenv("LOCALAGENT_EMBED_MODEL")
	if url == "" || model == "" {
		t.Skip("set LOCALAGENT_EMBED_URL and LOCALAGENT_EMBED_MODEL to measure a real embedding model")
	}
	settings := fmt.Sprintf("embedding_provider = 'ollama'\nembedding_model = %q\n[providers.ollama]\nbase_url = %q\n", model, url)
	if recall := measureRecall(t, settings, "labelled.txt"); recall["="] < 0.95 || recall["~"] < 0.7 {
		t.Errorf("recall at 8 is %v", recall)
	}
}

// madeUpNotes have twenty words each, as unevenly common as those of a language.
func madeUpNotes(count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	ranks := rand.NewZipf(random, 1.1, 4, 30_000)
	var file strings.Builder
	for i := range count {
		var words []string
		for range 20 {
			words = append(words, madeUpWord(ranks.Uint64()))
		}
		fmt.Fprintf(&file, "[[note]]\nid = \"n%010x\"\ntext = %q\ncategory = \"fact\"\nsource = \"person\"\ncreated = 2025-01-01T00:00:00Z\n\n", i, strings.Join(words, " "))
	}
	return file.String()
}

func madeUpWord(rank uint64) (word string) {
	for rank += 60; rank > 0; rank /= 60 {
		word += string("bdfgklmnprtv"[rank%12]) + string("aeiou"[rank%60/12])
	}
	return word
}

// BenchmarkMemory times whole processes.
func BenchmarkMemory(b *testing.B) {
	search := []string{"search", madeUpWord(0), madeUpWord(3), madeUpWord(40), madeUpWord(700), madeUpWord(9000)}
	for _, count := range []int{10_000, 100_000} {
		n := newNotebook(b, madeUpNotes(count))
		measure := func(name string, step func(b *testing.B, i int)) {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				n.texts(b, search...)
				for i := 0; b.Loop(); i++ {
					step(b, i)
				}
			})
		}
		measure("search", func(b *testing.B, _ int) {
			if found := n.texts(b, search...); len(found) != 8 {
				b.Fatalf("found %q", found)
			}
		})
		measure("add", func(b *testing.B, _ int) {
			n.texts(b, "add", fmt.Sprint("Note ", rand.Uint64()), "--scope", "personal")
		})
		measure("edit", func(b *testing.B, _ int) { n.texts(b, "edit", "n0000000100", fmt.Sprint("Edit ", rand.Uint64())) })
		measure("reindex", func(b *testing.B, _ int) {
			n.write(b, "data/memory/personal.index", "")
			n.texts(b, search...)
		})
	}
}
