package golden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"localagent/core/testbed"
	"localagent/golden/modelserver"
)

// A toolchain is a small project, with the file whose edit makes it build again.
type toolchain struct {
	argv   []string
	files  map[string]string
	source string
}

func toolchains() map[string]toolchain {
	return map[string]toolchain{
		"write": {[]string{"sh", "-c", "date +%N >stamp"}, map[string]string{"input": ""}, "input"},
		"go": {[]string{"go", "test", "."}, map[string]string{
			"go.mod": "module m\n\ngo 1.21\n", "m.go": "package m\n", "m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestM(*testing.T) {}\n",
		}, "m.go"},
		"cargo": {[]string{"cargo", "test", "--offline", "--lib"}, map[string]string{
			"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n", "src/lib.rs": "#[test]\nfn passes() {}\n",
		}, "src/lib.rs"},
		"npm": {[]string{"npm", "test"}, map[string]string{
			"package.json": `{"scripts": {"test": "node --test m.test.js"}}`, "m.test.js": "require('node:test')('passes', () => {})\n",
		}, "m.test.js"},
		"pytest": {[]string{"python3", "-m", "pytest", "-q", "test_m.py"}, map[string]string{"test_m.py": "def test_passes(): pass\n"}, "test_m.py"},
	}
}

func writeLargeTree(b *testing.B, project string) {
	for i := range 50_000 {
		testbed.WriteFiles(b, project, map[string]string{
			fmt.Sprintf("p%d/q%d/f%d.txt", i/1000, i/20, i): strings.Repeat(fmt.Sprintf("var x%d = compute(%d, \"some text\")\n", i, i*i), 100),
		})
	}
	testbed.WriteFiles(b, project, map[string]string{".gitignore": "target/\n__pycache__/\n"})
}

// BenchmarkCommand runs each test command bare and through localagent, in turns,
// among 50,000 files of about 4 KiB. It uses your own home folder's toolchains.
func BenchmarkCommand(b *testing.B) {
	work := b.TempDir()
	project := filepath.Join(work, "project")
	writeLargeTree(b, project)
	timed := func(b *testing.B, data string, argv ...string) time.Duration {
		command := exec.Command(argv[0], argv[1:]...)
		command.Dir, command.Env = project, append(os.Environ(), "LOCALAGENT_HOME="+data)
		began := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", argv, err, output)
		}
		return time.Since(began)
	}
	timed(b, "", testbed.Program(b, "git"), "init", "-q")
	// Younger files are always read again.
	time.Sleep(4 * time.Second)

	for _, where := range []place{inOverlay, inCopy, unconfined} {
		data := filepath.Join(work, where.name)
		timed(b, data, binary, "project", "approve", ".", "--yes")
		stored, _ := filepath.Glob(filepath.Join(data, "projects", "*"))
		testbed.WriteFiles(b, data, map[place]map[string]string{unconfined: {"settings.toml": "confinement = 'off'\n"}}[where])
		testbed.WriteFiles(b, stored[0], map[place]map[string]string{inCopy: {"workspace/no-overlay": ""}}[where])
		for _, name := range []string{"write", "go", "go-edited", "cargo", "cargo-edited", "npm", "pytest"} {
			tool, edited := toolchains()[strings.TrimSuffix(name, "-edited")], strings.HasSuffix(name, "-edited")
			if where != inOverlay && name != "write" {
				break
			}
			b.Run(where.name+"/"+name, func(b *testing.B) {
				testbed.Program(b, tool.argv[0])
				testbed.WriteFiles(b, project, tool.files)
				testbed.WriteFiles(b, project, map[string]string{".localagent/commands.toml": "[test]\nrun = ['" + strings.Join(tool.argv, "', '") + "']\n"})
				turn := func(argv ...string) time.Duration {
					if edited {
						testbed.WriteFiles(b, project, map[string]string{tool.source: fmt.Sprintln(tool.files[tool.source], "//", time.Now())})
					}
					return timed(b, data, argv...)
				}
				through := []string{binary, "command", "run", "test", "--yes"}
				turn(tool.argv...)
				first := turn(through...)
				var bare, ours []time.Duration
				for b.Loop() {
					bare, ours = append(bare, turn(tool.argv...)), append(ours, turn(through...))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(first.Seconds()*1000, "first-ms")
				b.ReportMetric(medianMilliseconds(bare), "bare-ms")
				b.ReportMetric(medianMilliseconds(ours)-medianMilliseconds(bare), "added-ms")
				b.ReportMetric(medianMilliseconds(ours)/(1.1*medianMilliseconds(bare)+100), "of-goal")
			})
		}
	}
}

// BenchmarkSandbox runs a task with --sandbox and without, in turns, among the same
// 50,000 files. Opening is how much later the model gets its first request.
func BenchmarkSandbox(b *testing.B) {
	work := b.TempDir()
	project := filepath.Join(work, "project")
	writeLargeTree(b, project)
	time.Sleep(4 * time.Second)
	for _, where := range []place{inOverlay, inCopy, unconfined} {
		data := filepath.Join(work, where.name)
		localagent := func(args ...string) error {
			command := exec.Command(binary, args...)
			command.Dir, command.Env = project, append(os.Environ(), "LOCALAGENT_HOME="+data)
			if output, err := command.CombinedOutput(); err != nil && command.ProcessState.ExitCode() != 3 {
				return fmt.Errorf("%v: %w\n%s", args, err, output)
			}
			return nil
		}
		task := func(b *testing.B, replies []modelserver.Reply, flags ...string) (asked, ended time.Duration) {
			var first atomic.Int64
			began := time.Now()
			replies[0].Before = func() { first.Store(int64(time.Since(began))) }
			server := modelserver.Start(replies)
			defer server.Close()
			model := []string{"run", "Do it.", "--bare", "--provider", "openai", "--base-url", server.URL + "/v1", "--model", "m"}
			if err := localagent(append(model, flags...)...); err != nil {
				b.Error(err)
			}
			return time.Duration(first.Load()), time.Since(began)
		}
		if err := localagent("project", "approve", ".", "--yes"); err != nil {
			b.Fatal(err)
		}
		stored, _ := filepath.Glob(filepath.Join(data, "projects", "*"))
		testbed.WriteFiles(b, data, map[place]map[string]string{unconfined: {"settings.toml": "confinement = 'off'\n"}}[where])
		testbed.WriteFiles(b, stored[0], map[place]map[string]string{inCopy: {"workspace/no-overlay": ""}}[where])
		b.Run(where.name+"/open", func(b *testing.B) {
			first, _ := task(b, []modelserver.Reply{answers()}, "--sandbox")
			var plain, boxed []time.Duration
			for b.Loop() {
				without, _ := task(b, []modelserver.Reply{answers()})
				with, _ := task(b, []modelserver.Reply{answers()}, "--sandbox")
				plain, boxed = append(plain, without), append(boxed, with)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()*1000, "first-ms")
			b.ReportMetric(medianMilliseconds(boxed)-medianMilliseconds(plain), "open-ms")
		})
		if where != inOverlay {
			continue
		}
		b.Run(where.name+"/ten", func(b *testing.B) {
			edit := func() []modelserver.Reply { return []modelserver.Reply{shell("date +%N >stamp"), answers()} }
			var alone, together []time.Duration
			for b.Loop() {
				_, one := task(b, edit(), "--sandbox")
				var all sync.WaitGroup
				began := time.Now()
				for range 10 {
					all.Go(func() { task(b, edit(), "--sandbox") })
				}
				all.Wait()
				alone, together = append(alone, one), append(together, time.Since(began))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(alone), "one-ms")
			b.ReportMetric(medianMilliseconds(together)/medianMilliseconds(alone), "ten/one")
		})
	}
}

func medianMilliseconds(all []time.Duration) float64 {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}
