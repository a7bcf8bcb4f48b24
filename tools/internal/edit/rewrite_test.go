package edit

import (
	"strings"
	"testing"

	"localagent/core/fault"
)

func TestRewriteKeepsTheFormOfTheFile(t *testing.T) {
	for _, c := range []struct{ raw, content, rewritten, set string }{
		{"\ufeffa\r\nb\nc\r\n", "a\nb\nx\nc", "\ufeffa\r\nb\nx\r\nc\r\n", "\ufeffa\r\nb\nx\r\nc"},
		{"caf\xe9\r\nb", "café\r\nc\n", "caf\xe9\r\nc", "caf\xe9\r\nc\r\n"},
		{"é \xff a\n", "é \ufffd b\n", "é \xff b\n", "é \xff b\n"},
		{"a\r\r\nb\r\n", "a\r\nc\n", "a\r\r\nc\r\n", "a\r\r\nc\r\n"},
		{"a\n", "", "", ""},
		{"", "a\r\nb", "a\r\nb", "a\r\nb"},
	} {
		if got, err := model.Rewrite([]byte(c.raw), c.content); err != nil || string(got.Bytes) != c.rewritten {
			t.Errorf("Rewrite of %q gave %q, %v", c.raw, got.Bytes, err)
		}
		if got, err := SetText([]byte(c.raw), c.content); err != nil || string(got) != c.set {
			t.Errorf("SetText of %q gave %q, %v", c.raw, got, err)
		}
	}
}

const program = "first()\n\nsecond()\nthird()\nfourth()\n"

func TestAPlaceholderForDroppedCodeIsRefused(t *testing.T) {
	for _, line := range []string{
		"// ... rest of the code unchanged", "... rest of the file unchanged", "# ... existing code ...", "// ...", "...",
		"/* Rest of the file remains the same */", "<!-- … other sections … -->", "{/* ...existing JSX... */}",
		"-- remaining code omitted for brevity", "[rest of file unchanged]", "(previous content stays as is)",
		"// Existing code", "REM rest of script", "# Other methods remain unchanged", "// same as before", "// unchanged",
		"func b() { /* ... unchanged ... */ }", "// (keep the rest of the handlers as before)", "Rest of the file unchanged.",
		"// ... (the other validation helpers)", "; no changes below", "// ... 其余代码保持不变", "// Your existing code here",
		"// everything else stays the same", "// other methods...",
		"# El resto de las funciones no cambia", "// 以下同じ", "/* Остальное без изменений */", "[der Rest bleibt gleich]",
	} {
		if _, err := model.Rewrite([]byte(program), "first()\n\n\t"+line+"\n"); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q replaced code", line)
		}
		if _, err := model.Rewrite([]byte(program), program+line+"\n"); err != nil {
			t.Errorf("%q dropped nothing: %v", line, err)
		}
		if _, err := model.Rewrite([]byte(line+"\n"+program), "first()\n"+line+"\n"); err != nil {
			t.Errorf("%q was there before: %v", line, err)
		}
	}
}

func TestARewriteCopiedFromAToolsListingIsRefused(t *testing.T) {
	long := strings.Repeat("x", 3000)
	for content, want := range map[string]string{
		long[:2000] + " [line cut, 1000 more bytes]\nb\nd\n":                   `"[line cut, 1000 more bytes]"`,
		long + "\n[Cut after line 1 of 3. Read on with start_line 2.]\n":       "Cut after line 1",
		long + "\n[Truncated: 2 bytes were cut here to fit the context.]\nc\n": "Truncated",
		"1| " + long + "\n2|\n3| d\n":                                          "line number",
	} {
		if _, err := model.Rewrite([]byte(long+"\nb\nc\n"), content); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %.200v", want, err)
		}
	}
	if got, err := model.Rewrite([]byte("1| a\n2| b\n"), "1| a\n2| c\n"); err != nil || string(got.Bytes) != "1| a\n2| c\n" {
		t.Errorf("a numbered file became %q: %v", got.Bytes, err)
	}
}

func TestOrdinaryLinesAreNotPlaceholders(t *testing.T) {
	for _, line := range []string{
		"...rest,", "const {a, ...rest} = props", "f(rest...)", "...other", `print("rest of the file unchanged")`,
		"return unchanged", "unchanged", "[same]", "case same: // unchanged", "rest = lines[1:]", "same(rest)",
		"return None  # no changes", "#include <rest.h>", "// Read the rest of the file\n//\n// into memory.\nread()",
		"// second()\n// third()\n// fourth()", "", "// Reordered.\n\nfourth()\nthird()\nsecond()",
	} {
		if _, err := model.Rewrite([]byte(program), "first()\n"+line+"\n"); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestAnOmissionIsJudgedByWhatIsDropped(t *testing.T) {
	const functions = "def a():\n    return 1\n\n# Two.\ndef b():\n    return 2\n\ndef c():\n    return 3\n"
	const page = "# A\n\nOne.\n\nTwo.\n\nThree.\n"
	for _, c := range []struct {
		path, before, after string
		refused             bool
	}{
		{"a.py", functions, "def a():\n    return 10\n\n# lo demás sigue igual\n", true},
		{"a.py", functions, "# igual que antes\n\ndef c():\n    return 30\n", true},
		{"a.py", functions, "def a():\n    # igual\n\ndef b():\n    # igual\n\ndef c():\n    return 30\n", true},
		{"a.py", functions, "# The second.\ndef b():\n    return 2\n\ndef c():\n    return 3\n", false},
		{"a.py", functions, "def c():\n    return 3\n", false},
		{"a.md", page, "# A\n\n*El resto no cambia*\n", true},
		{"a.md", page, "# A\n\n## Empty for now\n", false},
	} {
		if _, err := (Editor{c.path, true}).Rewrite([]byte(c.before), c.after); (err != nil) != c.refused {
			t.Errorf("%q: %v", c.after, err)
		}
	}
}

func TestSyntaxWarningFlagsOnlyWhatTheEditBroke(t *testing.T) {
	for _, c := range []struct{ path, good, bad string }{
		{"a.go", "package a\n", "package a\nfunc f( {\n"},
		{"A.JSON", "\ufeff{}\r\n", "{\"a\": 1,\n}\n"},
		{"a.ipynb", "{}", "[\n\"f(\"n\")\"]"},
		{"Makefile", "A = b \\\n  c\nall:\n\tx\n", "all:\n    x\n"},
		{"a.Toml", "\xff\xfea\x00=\x001\x00", "a = 1\na = 2\n"},
		{"a.py", "x = [')', \"\"\"(\n\"\"\"]  # {\r\n", "x = 1\nf(x})\n"},
		{"a.PY", "x = 'it\\'s'\n", "x = 1\ny = 'open\nz = 2\n"},
		{"a.ts", "const a = /[/(]/.test(`\n{`) ? b / (c) : '}' // (\n", "f()\nif (a) {\n  g()\n"},
		{"a.cs", "var a = @\"C:\\\" + '(' /* { */;\n", "class A {}\n}\n"},
		{"a.java", "var a = \"\"\"\n(\"\"\" + '\\'';\n", "class A {}\n/* open\n"},
		{"a.rs", "fn f<'a>(x: &'a str) { r#\"\"(\"#; '{' }\n", "fn f() {}\nfn g( {}\n"},
	} {
		good, bad := []byte(c.good), []byte(c.bad)
		for _, before := range [][]byte{good, nil} {
			if got := SyntaxWarning(c.path, before, bad); !strings.Contains(got, "line 2: ") {
				t.Errorf("%s: %q", c.path, got)
			}
		}
		if got := SyntaxWarning(c.path, bad, bad) + SyntaxWarning(c.path, nil, good) + SyntaxWarning(c.path, good, nil) + SyntaxWarning("a.txt", good, bad); got != "" {
			t.Errorf("%s: %q", c.path, got)
		}
	}
}
