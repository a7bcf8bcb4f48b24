// Benchmark times the product beside the other agents and the ripgrep that are on
// PATH, and prints the tables of docs/internals/speed.md. It never starts another agent
// where that could reach a network, and never touches the user's own data.
//
//	go run ./golden/benchmark [-only agents,search,index,crowded,idle,growth,turns] [-rounds N]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// bench is one run of the benchmark.
type bench struct {
	binary, scratch string
	rounds          int
	// shrink divides the size of every fixture, for the benchmark's own test.
	shrink int
	// tree is what is searched.
	tree string
	// isolated is set when there is no network but loopback.
	isolated bool
	model    *model
	goals    table
	details  []table
}

type part struct {
	name string
	run  func(*bench) error
}

func parts() []part {
	return []part{
		{"agents", (*bench).agents}, {"search", (*bench).search}, {"index", (*bench).index},
		{"crowded", (*bench).crowded}, {"idle", (*bench).idle}, {"growth", (*bench).growth}, {"turns", (*bench).turns},
	}
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) > 0 && args[0] == weighWord {
		return weigh(args[1:])
	}
	b := &bench{shrink: 1}
	flags := flag.NewFlagSet("benchmark", flag.ExitOnError)
	flags.StringVar(&b.binary, "binary", "", "the localagent to measure; by default this module is built as a release is")
	flags.IntVar(&b.rounds, "rounds", 31, "how often each thing is timed; slow ones stop sooner")
	flags.StringVar(&b.tree, "tree", "", "the folder to search; by default Go's own source")
	only := flags.String("only", "agents,search,index,crowded,idle,growth,turns", "the parts to run")
	inside := flags.Bool("inside", false, "this process already has a network of its own")
	_ = flags.Parse(args) // It exits on a mistake.
	b.scratch, err = os.MkdirTemp("", "localagent-benchmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if err := b.build("-trimpath", "-tags", "urfave_cli_no_docs", "-ldflags", "-s -w"); err != nil {
		return err
	}
	if *inside {
		raiseLoopback()
	} else if started, err := isolate(slices.Concat(args, []string{"-inside", "-binary", b.binary})); started {
		return err
	}
	b.isolated = loopbackOnly()
	return b.run(os.Stdout, strings.Split(*only, ","))
}

func (b *bench) build(flags ...string) (err error) {
	if b.binary != "" {
		b.binary, err = filepath.Abs(b.binary)
		return err
	}
	b.binary = filepath.Join(b.scratch, "localagent")
	if runtime.GOOS == "windows" {
		b.binary += ".exe"
	}
	build := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", b.binary}, flags, []string{"localagent"})...)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func (b *bench) run(out io.Writer, names []string) error {
	b.model = startModel()
	defer b.model.Close()
	b.goals = table{"Goals", [][]string{{"Work", "localagent", "Against", "Ratio", "Goal", "Met"}}}
	var failures []error
	for _, name := range names {
		at := slices.IndexFunc(parts(), func(p part) bool { return p.name == name })
		if at < 0 {
			return fmt.Errorf("there is no part %q", name)
		}
		progress("%s", name)
		if err := parts()[at].run(b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	fmt.Fprintln(out, machine())
	for _, t := range append([]table{b.goals}, b.details...) {
		t.print(out)
	}
	return errors.Join(failures...)
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, "... "+format+"\n", args...) }
