package golden

import (
	"strings"
	"testing"

	"localagent/core/testbed"
	"localagent/golden/fakeeditor"
)

const (
	lspPrice     = "package shop\n\nfunc Total(price, count int) int {\n\treturn price + count\n}\n"
	lspPriceTest = "package shop\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tif got := Total(3, 4); got != 12 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n"
	lspFix       = `call edit_file {"path": "shop/price.go", "old": "price + count", "new": "price * count"}` + "\nsay It multiplies now."
)

func lspShop() map[string]string {
	return map[string]string{"go.mod": "module example.com/store\n\ngo 1.21\n", "shop/price.go": lspPrice, "shop/price_test.go": lspPriceTest}
}

func TestAnEditorDoesTheMainJobWithAnUnsavedBuffer(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, lspShop(), lspFix)
	w.git("init")
	editor, wait := w.editor(fakeeditor.Options{})
	editor.Open("shop/price.go")
	editor.Type("shop/price.go", "func Total", "// Total is in cents 💶.\nfunc Total")
	typed := editor.Text("shop/price.go")

	if failed := editor.Fails("command_failed", "runCommand", lspObject{"name": "test"}); !strings.Contains(failed.Message, "unsaved edits to shop/price.go") {
		t.Errorf("The failure is: %s", failed.Message)
	}
	editor.AwaitSaid("window/showMessageRequest", "without the unsaved edits to shop/price.go")
	editor.AwaitSaid("window/logMessage", "--- FAIL: TestTotal")
	if failure := editor.AwaitDiagnostic("shop/price_test.go", "got 7"); failure.Range.Start.Line != 6 {
		t.Errorf("The failure is at %v.", failure.Range)
	}

	editor.Open("shop/price_test.go")
	editor.Type("shop/price_test.go", "func Test", "// One.\n// Two.\nfunc Test")
	editor.Await("the failure to follow its line", func() bool { return editor.Diagnostics("shop/price_test.go")[0].Range.Start.Line == 8 })
	editor.Close("shop/price_test.go")

	outcome := editor.Execute("run", lspObject{"task": "make it multiply", "uri": editor.URI("shop/price.go"), "range": fakeeditor.Lines(3, 5)})
	if asked := string(w.model.Requests()[0]); !strings.Contains(asked, "The selection is lines 3 to 5") || !strings.Contains(asked, "Total is in cents") {
		t.Errorf("The model did not read the buffer: %s", asked)
	}
	fixed := strings.Replace(typed, "+", "*", 1)
	if got := editor.Text("shop/price.go"); got != fixed || outcome["answer"] != "It multiplies now." {
		t.Fatalf("The buffer holds %q after %v.", got, outcome)
	}
	w.holds("shop/price.go", lspPrice)
	editor.AwaitSaid("window/showMessage", "It multiplies now.")

	editor.Save("shop/price.go")
	editor.Execute("runCommand", lspObject{"name": "test"})
	editor.AwaitDiagnostic("shop/price_test.go", "")
	editor.Execute("checkpoint", lspObject{"message": "Multiply"})
	if log := w.git("log", "--oneline"); !strings.Contains(log, "Multiply") {
		t.Errorf("Git has: %s", log)
	}

	editor.Request("shutdown", nil, nil)
	editor.Notify("exit", nil)
	if err := wait(); err != nil {
		t.Error(err)
	}
	w.cli("change", "undo", outcome["changes"].([]any)[0].(string), "--yes")
	w.holds("shop/price.go", typed)
}

func TestEachFailedCommandOfAWorkflowBecomesDiagnostics(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "go")
	files := lspShop()
	files["draft/draft.go"] = "package draft\n\nvar Count = missing\n"
	files[".localagent/commands.toml"] = "[build]\nrun = ['go', 'build', './draft']\n[test]\nrun = ['go', 'test', './shop']\n"
	files[".localagent/workflows/try.toml"] = "[[step]]\ntool = 'run_command'\nargs = { name = 'build' }\n" +
		"[[step]]\nwhen = 'always'\ntool = 'run_command'\nargs = { name = 'test' }\n"
	w := newLSPWorkspace(t, files, lspFix)
	editor, _ := w.editor(fakeeditor.Options{})
	editor.Fails("command_failed", "runWorkflow", lspObject{"name": "try"})
	editor.AwaitDiagnostic("draft/draft.go", "undefined: missing")
	editor.AwaitDiagnostic("shop/price_test.go", "got 7")

	runs := w.cli("workflow", "runs")["runs"].([]any)
	editor.Request("localagent/do", lspObject{"operation": "workflow.show", "args": lspObject{"run": runs[0].(lspObject)["run"]}}, nil)
	if left := editor.Diagnostics("shop/price_test.go"); len(left) != 1 {
		t.Errorf("After a look at the run, the diagnostics are %v.", left)
	}

	testbed.WriteFiles(t, w.root, map[string]string{"draft/draft.go": "package draft\n"})
	editor.Fails("command_failed", "runWorkflow", lspObject{"name": "try"})
	editor.AwaitDiagnostic("draft/draft.go", "")
}

func TestAChangeFromATerminalShowsInTheEditorAndGoesStale(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, lspShop(), lspFix)
	editor, _ := w.editor(fakeeditor.Options{Rich: true})
	editor.AwaitSaid("localagent/status", `{"model":"scripted","provider":"openai","stopped":false}`)
	id := w.cli("change", "propose", "shop/price.go", "--old", "+", "--new", "*")["id"].(string)
	if shown := editor.AwaitDiagnostic("shop/price.go", id); shown.Range.Start.Line != 3 {
		t.Errorf("The change is at %v.", shown.Range)
	}
	editor.AwaitSaid("localagent/changed", "{}")

	other := w.cli("change", "propose", "shop/price.go", "--old", "package shop", "--new", "package store")["id"].(string)
	w.cli("change", "apply", other, "--yes")
	editor.AwaitDiagnostic("shop/price.go", "Stale")
	w.cli("change", "reject", id)
	editor.AwaitDiagnostic("shop/price.go", "")

	w.cli("stop")
	editor.AwaitSaid("localagent/status", `"stopped":true`)
}

func TestACheckpointNamesOnlyTheDocumentsThatAreNotSaved(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{"a.txt": "a\n", "b.txt": "b\n"}, lspFix)
	w.git("init")
	editor, _ := w.editor(fakeeditor.Options{})
	editor.Open("a.txt")
	editor.Open("b.txt")
	editor.Execute("checkpoint", lspObject{})
	if asked := editor.Said("window/showMessageRequest"); strings.Contains(asked, "saved") {
		t.Errorf("With everything saved, the question is: %s", asked)
	}
	const warning = "The unsaved edits to a.txt are left out."
	editor.Type("a.txt", "a", "A")
	if failed := editor.Fails("no_match", "checkpoint", lspObject{}); !strings.Contains(failed.Message, warning) {
		t.Errorf("With nothing to commit, the failure is: %s", failed.Message)
	}
	editor.Type("b.txt", "b", "B")
	editor.Save("b.txt")
	editor.Execute("checkpoint", lspObject{})
	editor.AwaitSaid("window/showMessageRequest", warning)
}

func TestAnEditorHasTheOptionsOfTheCommandLine(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"order.toml": "price = 100\nshipping = 5\ntotal = 95\n", "notes.txt": "Shipping counts.\n",
		".localagent/commands.toml": "[test]\nrun = ['localagent', 'demo', '--check', 'order.toml']\n",
	}
	w := newLSPWorkspace(t, files, `call edit_file {"path":"order.toml","old":"95","new":"100"}`+"\nsay Done.\n"+
		`call edit_file {"path":"order.toml","old":"total = 100","new":"total = 105"}`+"\nsay Done now.")
	editor, _ := w.editor(fakeeditor.Options{})
	editor.Fails("usage", "run", lspObject{"task": "task", "verify": "test", "readOnly": true})
	editor.Fails("usage", "run", lspObject{"task": "task", "files": []string{"notes.txt"}})
	editor.Fails("usage", "run", lspObject{"task": "task", "allow": []string{"write"}})

	outcome := editor.Execute("run", lspObject{"task": "task", "verify": "test", "model": "other", "files": []string{editor.URI("notes.txt")}})
	if asked := string(w.model.Requests()[0]); !strings.Contains(asked, `"other"`) || !strings.Contains(asked, "Shipping counts.") {
		t.Errorf("The request lacks the model or the file: %s", asked)
	}
	if ran := outcome["receipt"].(lspObject)["commands"].([]any); len(ran) != 2 || outcome["answer"] != "Done now." {
		t.Errorf("The failure did not go back to the model: %v", outcome)
	}
}

func TestANameAfterAnAtIsCompleted(t *testing.T) {
	t.Parallel()
	w := newLSPWorkspace(t, map[string]string{
		"shop/Price.go": "", "shop/net_price.go": "", "prices/list.txt": "", "app/[id].ts": "",
		"price.log": "", ".gitignore": "*.log\n", ".env": "A=1\n",
	}, "say Unused.")
	editor, _ := w.editor(fakeeditor.Options{Rich: true})
	for query, want := range map[string]string{
		"pri": "prices/ shop/Price.go shop/net_price.go", `shop\n`: "shop/net_price.go", "[id": "app/[id].ts", ".env": "", "../": "",
	} {
		var got struct{ Files []string }
		editor.Request("localagent/files", lspObject{"query": query}, &got)
		if strings.Join(got.Files, " ") != want {
			t.Errorf("%q gives %q, want %q.", query, got.Files, want)
		}
	}
}
