package commands

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"localagent/commands/internal/cmd"
	"localagent/core"
	"localagent/core/testbed"
)

// repository is the module's root, as seen from a test.
const repository = ".."

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"localagent": attended}) }

// attended is the localagent that these tests start. It is the real program, with
// a person who says yes unless $NOBODY is set. It adds the shape of each result
// to the file $SHAPES, under the command's name and any $VARIANT.
func attended() {
	registry := operations(&cmd.Call{})
	root := withEach(program(), nil, registry, func(name string, command cmd.Command) cmd.Command {
		run := command.Run
		command.Run = func(ctx context.Context, c *cmd.Call) (core.Result, error) {
			if c.Session != nil && os.Getenv("NOBODY") == "" {
				c.Session.Confirmer = &testbed.Person{}
			}
			result, err := run(ctx, c)
			if result != nil && os.Getenv("SHAPES") != "" {
				noteShape(strings.TrimSpace(name+" "+os.Getenv("VARIANT")), reflect.TypeOf(result))
			}
			return result, err
		}
		return command
	})
	os.Exit(runProgram(context.Background(), root, os.Args[1:], Process{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

func noteShape(name string, result reflect.Type) {
	file, err := os.OpenFile(os.Getenv("SHAPES"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return // the demo starts the program inside a fence
	}
	defer file.Close()
	fmt.Fprintln(file, strings.Join(shape(name, result), "\n"))
}

// withEach returns a group in which each command, at any depth, has been through alter.
func withEach(group cmd.Command, path []string, registry core.Registry, alter func(name string, command cmd.Command) cmd.Command) cmd.Command {
	if group.Members == nil {
		return alter(strings.Join(path, " "), group.Resolved(registry))
	}
	group.Members = slices.Clone(group.Members)
	for i, member := range group.Members {
		group.Members[i] = withEach(member, append(slices.Clip(path), member.Name), registry, alter)
	}
	return group
}

// eachCommand visits every command that is no group, in the order of the help.
func eachCommand(visit func(name string, command cmd.Command)) {
	withEach(program(), nil, operations(&cmd.Call{}), func(name string, command cmd.Command) cmd.Command {
		visit(name, command)
		return command
	})
}

// isolated keeps the product away from the user's own data, keys and servers.
func isolated(work string) []string {
	home := filepath.Join(work, "home")
	return []string{
		"HOME=" + home, "USERPROFILE=" + home, "LOCALAGENT_HOME=" + filepath.Join(work, "data"), "GIT_CONFIG_NOSYSTEM=1",
		"DBUS_SESSION_BUS_ADDRESS=disabled:", "LOCALAGENT_KEYRING=file", "LOCALAGENT_KEYRING_PASSPHRASE=not a secret",
		"GORACE=atexit_sleep_ms=0",
	}
}

// read returns a file of the repository, with LF endings.
func read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// sources lists the repository's Go files, tests among them.
func sources(t *testing.T) (names []string) {
	err := fs.WalkDir(os.DirFS(repository), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "dist", "node_modules", "testdata", "held-out"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go"):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
