package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"localagent/core/text"
)

// SyntaxWarning says where and why a file no longer parses. It is empty if the
// file parses, did not parse before, or is deleted (after is nil). For a new
// file, before is nil. Go, JSON, notebooks and TOML are parsed; of other code, only
// the brackets and quotes are looked at, and of a Makefile the recipes' tabs.
func SyntaxWarning(path string, before, after []byte) string {
	var language string
	var check func(source string) (line int, reason string)
	verdict, since := "does not parse", "no longer parses"
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".go":
		language, check = "Go", checkGo
	case ".json", ".ipynb":
		language, check = "JSON", checkJSON
	case ".toml":
		language, check = "TOML", checkTOML
	default:
		if spelling, known := spellingOf(extension); known {
			language, check = spelling.language, spelling.check
			verdict, since = "may not parse", "may no longer parse"
		}
	}
	if isMakefile(path) {
		language, check = "a Makefile", checkMakefile
	}
	if check == nil || after == nil {
		return ""
	}
	line, reason := check(text.Plain(after))
	if reason == "" {
		return ""
	}
	if before != nil {
		if _, earlier := check(text.Plain(before)); earlier != "" {
			return ""
		}
		verdict = since
	}
	return fmt.Sprintf("%s %s as %s: line %d: %s.", path, verdict, language, line, clip(reason))
}

func checkGo(source string) (int, string) {
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok && len(list) > 0 {
		// The offset, unlike the line, is not moved by //line directives.
		return lineNear(source, list[0].Pos.Offset), list[0].Msg
	}
	return 0, ""
}

func checkJSON(source string) (int, string) {
	err := json.Unmarshal([]byte(source), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return lineNear(source, int(syntax.Offset)-1), syntax.Error()
	}
	return 0, ""
}

func checkTOML(source string) (int, string) {
	_, err := toml.Decode(source, new(map[string]any))
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return syntax.Position.Line, strings.TrimSuffix(syntax.Message, ".")
	}
	if err != nil {
		return 1, err.Error()
	}
	return 0, ""
}

func lineNear(source string, offset int) int {
	return lineAt(source, max(0, min(offset, len(source)-1)))
}
