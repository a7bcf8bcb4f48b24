package outline

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// samples alternates a source file and its outline.
func samples(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/languages.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return archive.Files
}

func TestDefinitionsAndTheirLinesInEachLanguage(t *testing.T) {
	for pair := range slices.Chunk(samples(t), 2) {
		var got strings.Builder
		for _, d := range Of(pair[0].Name, string(pair[0].Data)).Definitions {
			fmt.Fprintf(&got, "%d-%d %s %s\n", d.Start, d.End, d.Kind, d.FullName())
		}
		if diff := cmp.Diff(string(pair[1].Data), got.String()); diff != "" {
			t.Errorf("%s: %s", pair[0].Name, diff)
		}
	}
}

func TestGoFunctionsHaveTheLinesThatGosOwnParserGives(t *testing.T) {
	names, _ := filepath.Glob("../*/*.go")
	if len(names) == 0 {
		t.Fatal("There is no source to compare on.")
	}
	for _, name := range names {
		source, _ := os.ReadFile(name)
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		var want, got []string
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				want = append(want, fmt.Sprint(f.Name, positions.Position(f.Pos()).Line, positions.Position(f.End()).Line))
			}
		}
		for _, d := range Of(name, string(source)).Definitions {
			if d.Kind == Function {
				got = append(got, fmt.Sprintf("%s %d %d", d.Name, d.Line, d.End))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzDefinitionsNestWithinTheFile(f *testing.F) {
	for pair := range slices.Chunk(samples(f), 2) {
		f.Add(string(pair[0].Data))
	}
	f.Fuzz(checkNesting)
}

func TestDefinitionsNestInFilesThatWereCutAndSpliced(t *testing.T) {
	random, files := rand.New(rand.NewPCG(1, 2)), samples(t)
	for range 2000 {
		var text strings.Builder
		for range 4 {
			source := files[2*random.IntN(len(files)/2)].Data
			start := random.IntN(len(source))
			text.Write(source[start:min(start+random.IntN(80), len(source))])
		}
		checkNesting(t, text.String())
	}
}

func checkNesting(t *testing.T, text string) {
	for ending := range strings.FieldsSeq("md go py ts cs java rs cpp ps1 rb sh kt") {
		around := []Definition{{End: strings.Count(text, "\n") + 1}}
		for _, d := range Of("a."+ending, text).Definitions {
			if d.Depth >= len(around) {
				t.Fatalf("%s: %+v has no parent", ending, d)
			}
			parent := around[d.Depth]
			overlaps := len(around) > d.Depth+1 && around[d.Depth+1].End >= d.Start
			if overlaps || d.Start <= parent.Line || d.Start > d.Line || d.Line > d.End || d.End > parent.End {
				t.Fatalf("%s: %+v within %+v", ending, d, around)
			}
			around = append(around[:d.Depth+1], d)
		}
	}
}
