// Locate measures how often the code that a real fix changed is in localagent's first request,
// given the commit's message on the commit before it. It mines the fixes from any Git repositories,
// runs the real program against a model server of its own, and prints the table of docs/reference/find.md.
//
//	go run ./golden/locate [-held-out] [-fixes N] [-binary PATH] REPOSITORY...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"localagent/core/rank"
	"localagent/golden/modelserver"
)

// trial is one run of the measurement.
type trial struct {
	binary, scratch string
	fixes, recent   int
	heldOut         bool
}

// tally counts the fixes of which one place was shown, and those of which all were.
type tally struct{ some, every int }

// row has a tally for a larger model, a small one and the baseline.
type row struct {
	name    string
	fixes   int
	tallies [3]tally
}

func (r *row) add(f fix, results [3]shown) {
	r.fixes++
	for i, s := range results {
		held := s.holds(f.Places)
		r.tallies[i].some += min(held, 1)
		r.tallies[i].every += held / len(f.Places)
	}
}

func (r row) print(out io.Writer) {
	fmt.Fprintf(out, "| %s | %d |", r.name, r.fixes)
	for _, t := range r.tallies {
		fmt.Fprintf(out, " %d (%.0f%%), %d |", t.some, 100*float64(t.some)/float64(max(r.fixes, 1)), t.every)
	}
	fmt.Fprintln(out)
}

func main() {
	var t trial
	flag.StringVar(&t.binary, "binary", "", "the localagent to measure; by default this module is built")
	flag.IntVar(&t.fixes, "fixes", 90, "how many of each repository's latest fixes to take, before the split")
	flag.IntVar(&t.recent, "recent", 100, "how many earlier commits give files their times; 0 is a new clone")
	flag.BoolVar(&t.heldOut, "held-out", false, "score the third that is kept from tuning, in place of the rest")
	flag.Parse()
	if err := t.run(os.Stdout, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "locate:", err)
		os.Exit(1)
	}
}

func (t trial) run(out io.Writer, repositories []string) (err error) {
	if len(repositories) == 0 {
		return errors.New("name the folder of at least one Git repository")
	}
	t.scratch, err = os.MkdirTemp("", "localagent-locate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(t.scratch)
	if t.binary == "" {
		t.binary = filepath.Join(t.scratch, "localagent.exe")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", t.binary, "localagent").CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	t.binary, err = filepath.Abs(t.binary)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Each cell has the fixes of which a changed place was shown, and then those of which every place was.")
	fmt.Fprintln(out, "\n| Repository | Fixes | Larger model | Small model | Plain BM25 |\n| --- | --- | --- | --- | --- |")
	all := row{name: "All"}
	for i, repository := range repositories {
		one := row{name: filepath.Base(repository)}
		err := t.measure(repository, filepath.Join(t.scratch, fmt.Sprint(i)), func(f fix, results [3]shown) {
			one.add(f, results)
			all.add(f, results)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", repository, err)
		}
		one.print(out)
	}
	all.print(out)
	return nil
}

func (t trial) measure(repository, folder string, report func(fix, [3]shown)) error {
	fixes, err := mine(repository, t.fixes)
	if err != nil {
		return err
	}
	c, err := clone(repository, folder)
	if err != nil {
		return err
	}
	if err := t.localagent(c, "project", "approve", ".", "--yes"); err != nil {
		return err
	}
	var splitter rank.Splitter
	for _, f := range slices.DeleteFunc(fixes, func(f fix) bool { return f.heldOut() != t.heldOut }) {
		files, err := c.moveBefore(f.Commit)
		if err != nil {
			return err
		}
		if err := c.date(files, t.recent); err != nil {
			return err
		}
		results := [3]shown{2: plainBM25(&splitter, f.Message, files, c.lines)}
		for i, model := range [][]string{{"--model", "large-70b", "--context", "32768"}, {"--model", "small-2b", "--context", "8192"}} {
			message, err := t.firstMessage(c, f.Message, model)
			if err != nil {
				return fmt.Errorf("%s: %w", f.Commit, err)
			}
			results[i] = shownIn(message, c.lines)
		}
		report(f, results)
	}
	return nil
}

// firstMessage is what the first request holds before the task. Commands are denied, so none of the repository's code runs.
func (t trial) firstMessage(c checkout, task string, model []string) (string, error) {
	script, err := modelserver.ParseScript("say Done.")
	if err != nil {
		return "", err
	}
	server := modelserver.Start(script)
	defer server.Close()
	flags := []string{"run", "--provider", "openai", "--base-url", server.URL, "--max-steps", "2", "--read-only"}
	// How the run ends does not matter, as long as it made a request.
	err = t.localagent(c, slices.Concat(flags, model, []string{"--", task})...)
	if len(server.Requests()) == 0 {
		return "", fmt.Errorf("no request was made: %w", err)
	}
	var request struct {
		Messages []struct{ Role, Content string }
	}
	// A small model is first asked what kind of task it has, with no file.
	requests := server.Requests()
	if len(requests) > 1 && bytes.Contains(requests[0], []byte("Reply with the letter")) {
		requests = requests[1:]
	}
	err = json.Unmarshal(requests[0], &request)
	for _, message := range request.Messages {
		if message.Role == "user" {
			before, _, _ := strings.Cut(message.Content, "\n\nTask: ")
			return before, nil
		}
	}
	return "", fmt.Errorf("the request has no task: %w", err)
}

func (t trial) localagent(c checkout, args ...string) error {
	home := filepath.Join(t.scratch, "home")
	command := exec.Command(t.binary, args...)
	command.Dir, command.Env = c.folder, []string{"HOME=" + home, "USERPROFILE=" + home, "LOCALAGENT_HOME=" + home, "LOCALAGENT_KEYRING=file"}
	for _, name := range []string{"PATH", "SYSTEMROOT"} {
		command.Env = append(command.Env, name+"="+os.Getenv(name))
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
