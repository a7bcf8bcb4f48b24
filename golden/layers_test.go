package golden

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// mayImport lists, for each top-level folder, the others that it may import.
var mayImport = map[string][]string{
	".":        {"commands"},
	"commands": {"lsp", "workflows", "automation", "memory", "tools", "providers", "core", "policy"},
	"lsp":      {"core", "policy"}, "workflows": {"core", "policy"}, "automation": {"core", "policy"},
	"memory": {"core", "policy"}, "tools": {"core", "policy"}, "providers": {"core", "policy"},
	"core":   {"policy"},
	"policy": {},
}

// power is something that only a few packages or files may do.
type power struct {
	imports []string
	// names are qualified by their package's import path.
	names   []string
	holders []string
}

func qualified(pkg, names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, pkg+"."+name)
	}
	return all
}

var powers = map[string]power{
	"start a program": {
		imports: []string{"os/exec"},
		names:   slices.Concat(qualified("os", "StartProcess"), qualified("syscall", "Exec ForkExec StartProcess CreateProcess")),
		holders: []string{"core/process", "core/process/fence", "core/secret"},
	},
	"connect": {
		imports: []string{"net/http", "crypto/tls"},
		names:   qualified("net", "Dial DialTimeout DialTCP DialUDP DialUnix Dialer Listen ListenTCP ListenConfig"),
		holders: []string{
			"providers/internal/transport", "tools/mcp/internal/link/http.go", "tools/internal/wire", "tools/proxy/serve.go",
			"tools/peerserve/serve.go",
			"core/process/fence/canary.go", "core/process/fence/attempts.go", "core/process/fence/proxy_linux.go",
			"core/process/fence/stage_unix.go",
			"commands/internal/inspect/server.go",
		},
	},
	"write a file": {
		imports: []string{"io/ioutil"},
		names: qualified("os", `WriteFile Create CreateTemp OpenFile OpenRoot Root Mkdir MkdirAll MkdirTemp Remove RemoveAll
			Rename Chmod Chown Chtimes Symlink Link Truncate CopyFS`),
		holders: []string{"core/store", "core/process/fence", "core/process/fence/gocache", "core/project", "core/workspace", "commands/internal/demo", "commands/internal/eval/bench", "commands/internal/eval/results/publish.go"},
	},
	"issue a permit": {names: []string{"localagent/core/internal/permit.Issue"}, holders: []string{"core/pipeline.go"}},
	"widen a permit": {
		names:   []string{"localagent/core/internal/permit.OverProject", "localagent/core.OverProject"},
		holders: []string{"core/permit.go", "tools/changes"},
	},
	"exit":              {names: []string{"os.Exit", "log.Fatal", "log.Fatalf"}, holders: []string{"main.go"}},
	"take the keyboard": {names: qualified("golang.org/x/term", "MakeRaw ReadPassword"), holders: []string{"commands/internal/terminal"}},
	"prompt":            {imports: []string{"github.com/AlecAivazis/survey/v2"}, holders: []string{"commands/internal/terminal"}},
	// Their start-up takes longer than most commands do.
	"load all of chroma": {imports: []string{"github.com/alecthomas/chroma/v2/lexers", "github.com/alecthomas/chroma/v2/styles"}},
}

// forTests reports whether a package exists only to help tests.
func forTests(folder string) bool {
	return strings.HasPrefix(folder, "golden") || folder == "core/testbed" || strings.HasSuffix(folder, "test")
}

// trespasses lists every import and call in a module that breaks the layering.
func trespasses(t *testing.T, module fs.FS) (found []string) {
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (forTests(name) || slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name())):
			return fs.SkipDir
		case filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, _ := fs.ReadFile(module, name)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err == nil {
			found = append(found, trespassesIn(name, file)...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func trespassesIn(name string, file *ast.File) (found []string) {
	layer, _, _ := strings.Cut(path.Dir(name), "/")
	allowed, known := mayImport[layer]
	if !known {
		found = append(found, name+" is in no layer")
	}
	var used []string
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		used = append(used, pkg)
		if imported[path.Base(pkg)] = pkg; spec.Name != nil {
			imported[spec.Name.Name] = pkg
		}
		folder, ours := strings.CutPrefix(pkg, "localagent/")
		other, _, _ := strings.Cut(folder, "/")
		if ours && (forTests(folder) || other != layer && !slices.Contains(allowed, other)) || layer == "policy" && (pkg == "os" || pkg == "net") {
			found = append(found, name+" may not import "+pkg)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if pkg, ok := selector.X.(*ast.Ident); ok {
				used = append(used, imported[pkg.Name]+"."+selector.Sel.Name)
			}
		}
		return true
	})
	for what, power := range powers {
		holds := slices.Contains(power.holders, name) || slices.Contains(power.holders, path.Dir(name))
		if !holds && slices.ContainsFunc(used, func(u string) bool { return slices.Contains(power.imports, u) || slices.Contains(power.names, u) }) {
			found = append(found, name+" may not "+what)
		}
	}
	return found
}

func TestLayersImportOnlyDownwardAndFewPackagesHaveEffects(t *testing.T) {
	for _, trespass := range trespasses(t, os.DirFS("..")) {
		t.Error(trespass)
	}
}

func TestTheLayerCheckFindsEachKindOfTrespass(t *testing.T) {
	for name, source := range map[string]string{
		"core/up.go":         `import _ "localagent/tools/files"`,
		"tools/sideways.go":  `import _ "localagent/providers"`,
		"tools/spawn.go":     `import _ "os/exec"`,
		"tools/connect.go":   `import _ "net/http"`,
		"tools/write.go":     `import system "os"; var _ = system.WriteFile`,
		"core/forge.go":      `import "localagent/core/internal/permit"; var _ = permit.Issue`,
		"tools/borrow.go":    `import _ "localagent/core/testbed"`,
		"policy/impure.go":   `import _ "os"`,
		"elsewhere/stray.go": ``,
	} {
		if found := trespasses(t, fstest.MapFS{name: {Data: []byte("package p\n" + source)}}); len(found) != 1 {
			t.Errorf("%s: %v", name, found)
		}
	}
}
