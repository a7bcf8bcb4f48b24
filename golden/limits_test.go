package golden

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// constants maps "FILE NAME" to each of the product's constants that is a plain number or duration.
func constants(t *testing.T) map[string]int64 {
	found := map[string]int64{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "golden", "node_modules", "testdata"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if group, ok := node.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					for i, value := range spec.(*ast.ValueSpec).Values {
						if number := evaluate(value); number > 0 {
							found[name+" "+spec.(*ast.ValueSpec).Names[i].Name] = number
						}
					}
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// evaluate is 0 for what it cannot work out.
func evaluate(expression ast.Expr) int64 {
	switch e := expression.(type) {
	case *ast.BasicLit:
		number, _ := strconv.ParseInt(e.Value, 0, 64)
		return number
	case *ast.SelectorExpr:
		return unit(strings.ToLower(e.Sel.Name))
	case *ast.BinaryExpr:
		switch e.Op {
		case token.MUL:
			return evaluate(e.X) * evaluate(e.Y)
		case token.SHL:
			return evaluate(e.X) << evaluate(e.Y)
		}
	}
	return 0
}

func unit(name string) int64 {
	return map[string]int64{
		"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30,
		"second": int64(time.Second), "minute": int64(time.Minute), "hour": int64(time.Hour), "day": int64(24 * time.Hour),
	}[strings.TrimSuffix(name, "s")]
}

// internalBounds tune an algorithm or a display. No input is refused for them, so they have no row.
var internalBounds = map[string]string{
	"commands/internal/terminal/chateditor.go": "maxEchoed",
	"commands/internal/terminal/paste.go":      "maxUnfolded",
	"core/fault/spelling.go":                   "maxWordLength",
	"core/mask/mask.go":                        "maxPasses",
	"core/project/scan.go":                     "maxScanners",
	"providers/internal/ollama/stream.go":      "maxRepeats",
	"tools/changes/moves.go":                   "maxMovePairs",
	"tools/internal/edit/replace.go":           "maxReplaced",
	"tools/files/internal/grep/automaton.go":   "maxStates maxWide maxPlaces",
	"tools/files/internal/grep/needle.go":      "maxNeedleLength",
	"tools/files/internal/grep/required.go":    "maxLiterals",
	"tools/files/related.go":                   "maxLeads",
	"tools/git/diffresult.go":                  "maxOmissions",
	"tools/internal/edit/locate.go":            "maxMatches",
	"tools/mcp/credentials.go":                 "maxPathLength",
	"tools/web/internal/readable/grid.go":      "maxCellLength",
	"tools/web/internal/readable/markdown.go":  "maxMarks",
	"tools/internal/wire/route.go":             "maxAddresses",
}

func TestTheTableOfLimitsAgreesWithTheCode(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	all := constants(t)
	listed := map[string]bool{}
	for file, names := range internalBounds {
		for name := range strings.FieldsSeq(names) {
			listed[file+" "+name] = true
		}
	}
	for _, link := range regexp.MustCompile(`\[([\d,]+) ?(\w*)\]\(\.\./\.\./(\S+) "(\w+)"\)`).FindAllStringSubmatch(string(page), -1) {
		number, _ := strconv.ParseInt(strings.ReplaceAll(link[1], ",", ""), 10, 64)
		var values []int64
		for key, value := range all {
			if file, name, _ := strings.Cut(key, " "); name == link[4] && (file == link[3] || path.Dir(file) == link[3]) {
				values, listed[key] = append(values, value), true
			}
		}
		if !slices.Equal(values, []int64{number * unit(link[2])}) {
			t.Errorf("docs/reference/limits.md has %s, and the code has %v", link[0], values)
		}
	}
	for key, value := range all {
		if !listed[key] && strings.Contains(strings.ToLower(key), " max") {
			t.Errorf("docs/reference/limits.md has no row for %s = %d; if users never meet it, add it to internalBounds", key, value)
		}
	}
}
