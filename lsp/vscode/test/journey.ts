// What a person does in VS Code, in one start of it. golden/vscode_test.go starts
// this with the projects, the program and the scripted models in place.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, visit, type Opener, type Workbench } from "./workbench";

const [work = "", vsix = "", codeServer = "", chromiumPath = "", screenshots = ""] = process.argv.slice(2);
const project = join(work, "calc");
const onDisk = (name: string) => readFileSync(join(project, name), "utf8");
const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: project, encoding: "utf8" });
const typed = "// TODO: add Median";

async function mainJob(bench: Workbench): Promise<void> {
  const { page, view, status } = bench;
  const diff = page.locator(".monaco-diff-editor");
  const original = onDisk("calc.go");
  const fixed = original.replace("len(values)-1", "len(values)") + typed;

  await bench.step("off until trusted", async () => {
    await page.locator(".statusbar").getByText("Restricted Mode").click();
    const trust = page.getByRole("button", { name: /^Trust/ }).first();
    await trust.waitFor();
    assert.equal(await page.getByRole("tab", { name: "Local Agent" }).count(), 0);
    await trust.click();
    await status.getByText("scripted").waitFor();
    await bench.palette("View: Close All Editors");
    await page.getByText("You trust this folder").waitFor({ state: "detached" });
  });

  await bench.step("approve the folder", async () => {
    await bench.palette("Local Agent: Run Project Command");
    await bench.question(/Approve .*calc\?/).getByRole("button", { name: "No", exact: true }).click();
    await page.getByRole("button", { name: "Approve the folder..." }).waitFor();
    await bench.palette("Local Agent: Run Project Command");
    await bench.question(/Approve .*calc\?/).waitFor();
  });

  await bench.step("a failing test", async () => {
    await bench.confirm("Approve");
    await bench.pick("go test");
    await bench.confirm("go test");
    await view.locator(".output", { hasText: "FAIL: TestMean" }).waitFor();
    await view.getByText("test failed with status 1").waitFor();
    await page.locator('[id="status.problems"] [aria-label*="Errors: 1"]').waitFor();
  });

  await bench.step("the failure follows its line", async () => {
    await bench.palette("Notifications: Clear All Notifications");
    await bench.openFile("calc_test.go", "package calc");
    await bench.type("Home", "\n\n");
    await page.locator('[id="status.problems"]').click();
    await page.locator(".marker-line", { hasText: "Ln 9," }).waitFor();
  });

  await bench.step("type without saving", async () => {
    await page.locator('[id="status.problems"]').click();
    await bench.palette("View: Revert and Close Editor");
    await bench.newConversation();
    await page.getByRole("tab", { name: "Explorer" }).click();
    await page.getByRole("treeitem", { name: "calc.go" }).dblclick();
    await bench.line("package calc").click();
    await bench.type("End", typed);
    await page.locator(".tab.dirty").waitFor();
  });

  await bench.step("ask and see the diff", async () => {
    await page.keyboard.press("Control+k");
    await page.keyboard.press("a");
    await view.locator("#task:focus").waitFor();
    await bench.ask("Mean gives the wrong answer. Fix it.");
    await bench.question("calc.go +").waitFor();
    await diff.locator(".editor.modified .view-line", { hasText: "return sum / float64(len(values))" }).waitFor();
    await diff.locator(".editor.modified .view-line", { hasText: typed }).waitFor();
    await bench.change("pending").waitFor();
  });

  await bench.step("apply", async () => {
    await bench.confirm("calc.go +");
    await bench.line("return sum / float64(len(values))").waitFor();
    await bench.line(typed).waitFor();
    await bench.change("applied").waitFor();
    await bench.button("Save and run").waitFor();
    assert.equal(onDisk("calc.go"), original, "the person's typing is not saved unasked");
  });

  await bench.step("save and test", async () => {
    await bench.button("Save and run").click();
    await view.locator(".output", { hasText: /ok\s+calc/ }).waitFor();
    await view.locator(".receipt", { hasText: /calc.go \(\+1 −1\).*Verdict\s*passed/ }).waitFor();
    assert.equal(onDisk("calc.go"), fixed);
  });

  await bench.step("checkpoint", async () => {
    await bench.palette("Local Agent: Git Checkpoint");
    await page.getByPlaceholder("Checkpoint").fill("Fix Mean");
    await page.keyboard.press("Enter");
    await bench.confirm("Fix Mean");
    await view.getByText(/Committed \w+ on main/).waitFor();
    assert.equal(run("git", "log", "-1", "--format=%s"), "Fix Mean\n");
    assert.equal(run("git", "status", "--porcelain"), "");
  });

  await bench.step("the diff of an undo", async () => {
    await bench.onRow(bench.change("applied"), "Undo Change");
    await diff.locator(".editor.modified .view-line:not(.line-delete *)", { hasText: "len(values)-1" }).waitFor();
    await page.locator(".tab", { hasText: "undoing change" }).waitFor();
  });

  await bench.step("undo", async () => {
    await bench.confirm(/undo/i);
    await bench.line("len(values)-1").waitFor();
    await bench.change("undone").waitFor();
    await eventually("a document without typing to be saved with the edit", () => onDisk("calc.go") === original + typed);
  });

  await bench.step("redo and close without saving", async () => {
    await bench.line("package calc").click();
    await bench.type("End", " soon");
    await page.locator(".tab.dirty").waitFor();
    await bench.button("Redo").click();
    await bench.confirm(/redo/i);
    await bench.change("applied").waitFor();
    await bench.palette("Local Agent: Run Workflow");
    await bench.pick("peek");
    await bench.pick("go.mod");
    await bench.pick("Continue without saving");
    await view.locator(".tool.done", { hasText: "read_file go.mod" }).waitFor();
    await view.locator(".receipt", { hasText: "peek: succeeded" }).waitFor();
    await bench.line("package calc").click();
    await bench.palette("View: Revert and Close Editor");
    await bench.change("applied, but not saved").waitFor();
  });

  await bench.step("finish", async () => {
    await bench.onRow(bench.change("not saved"), "Finish Change");
    await bench.confirm("Finish applying");
    await bench.change("not saved").waitFor({ state: "detached" });
    await eventually("the change to be written", () => onDisk("calc.go") === fixed);
  });

  await bench.step("a change from a terminal", async () => {
    const patch = "--- a/go.mod\n+++ b/go.mod\n@@ -1,3 +1,3 @@\n-module calc\n+module sums\n \n go 1.21\n--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+Renamed.\n";
    writeFileSync(join(work, "rename.patch"), patch);
    run("localagent", "change", "propose", "--patch", join(work, "rename.patch"));
    await bench.change("and 1 more").click();
    await diff.locator(".editor.modified .view-line", { hasText: "module sums" }).waitFor();
    await page.locator(".editor-actions").getByRole("button", { name: "Apply Change" }).click();
    await bench.question("go.mod").locator("summary", { hasText: "go.mod" }).click();
    await bench.question("+module sums").waitFor();
    assert.equal(await bench.question("go.mod").getByRole("textbox").count(), 0, "no model is there to hear a reason");
  });

  await bench.step("confirm by keyboard", async () => {
    await bench.palette("Local Agent: Apply Change");
    await view.locator(".question:focus").waitFor();
    await page.keyboard.press("Enter");
    assert.match(onDisk("go.mod"), /module calc/);
    const yes = bench.question("go.mod").getByRole("button", { name: "Yes", exact: true });
    // Unlike a click, a key does not wait for a new question's buttons to be enabled.
    await eventually("the button to be enabled", () => yes.isEnabled());
    await yes.press("Enter");
    await eventually("go.mod to change", () => onDisk("go.mod").includes("module sums"));
  });

  await bench.step("refuse with a reason", async () => {
    const why = view.getByRole("textbox", { name: "No, and tell the model why" });
    await bench.ask("Improve the notes.");
    await why.fill("Name the <b>new</b> module.");
    await why.press("Enter");
    await view.locator(".asked summary").getByText("Name the <b>new</b> module.").waitFor();
    await why.fill("The old words were better.");
    await view.getByRole("button", { name: "No, with this reason" }).click();
    await view.locator(".receipt", { hasText: "write NOTES.md (declined)" }).waitFor();
    assert.equal(await view.getByText("The person said no").count(), 0);
    assert.equal(onDisk("NOTES.md"), "Renamed.\n");
  });

  await bench.step("inert text and cancel", async () => {
    await bench.ask("Show me some markup.");
    const answer = view.locator(".answer", { hasText: "still thinking" });
    await answer.getByText("[run](command:localagent.ui.stop)").waitFor();
    assert.equal(await answer.locator("a, img, button, script").count(), 0);
    await view.getByRole("button", { name: "Cancel" }).click();
    await view.getByText("Cancelled.").waitFor();
  });

  await bench.step("emergency stop", async () => {
    await bench.palette("Local Agent: Emergency Stop");
    await status.getByText("Stopped").waitFor();
    assert.match(run("localagent", "--json", "stop", "status"), /"engaged": ?true/);
  });

  await bench.step("release", async () => {
    await view.getByRole("button", { name: "Release..." }).click();
    await bench.confirm("Release the emergency stop?");
    await status.getByText("scripted").waitFor();
  });
}

async function whileATaskRuns(bench: Workbench): Promise<void> {
  const { page, view } = bench;
  const question = bench.question("calc.go +");

  await bench.step("expand a file in a question", async () => {
    await bench.openFile("calc.go", "package calc");
    await bench.ask("Document the package.");
    await question.locator("summary").click();
    await question.getByText("+// Package calc").waitFor();
    await question.locator(".hunks").evaluate(async (hunks) => {
      const isEndInSight = () => {
        const { left, bottom } = hunks.getBoundingClientRect();
        return hunks.contains(document.elementFromPoint(left + 20, bottom - 4));
      };
      for (let frame = 0; !isEndInSight(); frame++) {
        if (frame === 600) {
          throw new Error("Something covers the file.");
        }
        await new Promise(requestAnimationFrame);
      }
    });
    await question.getByRole("textbox").press("Escape");
    await view.locator(".question:focus").waitFor();
  });

  await bench.step("a message and a queue", async () => {
    await bench.send("Keep it short.");
    await view.locator(".task.waiting", { hasText: "next step" }).waitFor();
    await bench.line("sum := 0.0").first().click();
    await bench.palette("Local Agent: Edit Selection");
    await page.getByText("What should change?").first().waitFor();
    await page.keyboard.insertText("Call it total.");
    await page.keyboard.press("Enter");
    await view.locator(".task.waiting", { hasText: "Queued" }).waitFor();
  });

  await bench.step("a stale question", async () => {
    await bench.line("package calc").first().click();
    await bench.type("End", "!");
    await question.getByText("has gone stale").waitFor();
    assert.equal(await question.getByRole("button", { name: "Yes", exact: true }).count(), 0);
  });

  await bench.step("the server fails", async () => {
    await bench.button("Have it made again").click();
    await view.locator(".task:not(.waiting)", { hasText: "Keep it short." }).waitFor();
    await view.locator(".note.error", { hasText: "out of memory" }).getByRole("button", { name: "Check the setup" }).waitFor();
    assert.equal(await view.getByText("localagent doctor").count(), 0);
  });

  await bench.step("retry", async () => {
    await bench.button("Retry").click();
    await view.getByText("The name sum is fine.").waitFor();
    await bench.taskEnded();
    await bench.line("package calc").first().click();
    await bench.palette("View: Revert and Close Editor");
  });
}

async function conversations(bench: Workbench): Promise<void> {
  const { page, view } = bench;

  await bench.step("an image and a mention", async () => {
    await bench.newConversation();
    await bench.box.evaluate(async (box) => {
      const canvas = new OffscreenCanvas(64, 48);
      canvas.getContext("2d")?.fillRect(8, 8, 40, 30);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], "image.png", { type: "image/png" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    });
    await view.locator(".chip", { hasText: "image.png" }).waitFor();
    await bench.box.fill("Compare this with @not");
    await view.getByRole("option", { name: "NOTES.md" }).waitFor();
  });

  await bench.step("two turns", async () => {
    await bench.box.press("Tab");
    assert.equal(await bench.box.inputValue(), "Compare this with @NOTES.md ");
    await bench.box.press("Enter");
    await view.getByText("It is a black box.").waitFor();
    await bench.ask("Note that down.");
    await bench.confirm("NOTES.md +");
    await view.locator(".receipt", { hasText: "NOTES.md (+1 −1)" }).waitFor();
  });

  await bench.step("reload", async () => {
    await bench.palette("Developer: Reload Window");
    // Only a conversation that was read from the history has these marks.
    await view.locator(".tool.earlier", { hasText: "edit_file NOTES.md" }).waitFor();
    await view.locator(".task .text").getByText("Compare this with @NOTES.md", { exact: true }).waitFor();
    await view.locator(".receipt", { hasText: "NOTES.md (+1 −1)" }).waitFor();
  });

  await bench.step("rewind", async () => {
    await bench.button("Rewind to here...").click();
    await bench.confirm("Rewind to before turn 2?");
    await view.getByText("Rewound, with 1 file put back.").waitFor();
    await view.locator(".task", { hasText: "Note that down." }).waitFor({ state: "detached" });
    assert.equal(onDisk("NOTES.md"), "Renamed.\n");
    await eventually("the task to be back in the box", async () => (await bench.box.inputValue()) === "Note that down.");
  });

  await bench.step("a deleted conversation", async () => {
    const { result } = JSON.parse(run("localagent", "--json", "history", "show")) as { result: { id: string } };
    run("localagent", "history", "delete", result.id);
    await bench.ask("Are you there?");
    await view.getByText("has been deleted").waitFor();
    await view.getByText("Still here.").waitFor();
    await bench.taskEnded();
  });

  await bench.step("an earlier conversation", async () => {
    await bench.palette("Local Agent: Open Earlier Conversation");
    await bench.pick("Mean gives the wrong answer");
    await view.getByText("The name sum is fine.").waitFor();
    await page.locator(".pane-header", { hasText: "Mean gives the wrong answer" }).waitFor();
  });
}

/** The second window has the first one's folder and another, and saves by itself. */
async function secondWindow(first: Workbench, open: Opener): Promise<void> {
  await first.ask("Finish the notes.");
  await first.question("NOTES.md +").waitFor();
  const bench = await open("both.code-workspace");
  const { page, view, status } = bench;
  const list = () => readFileSync(join(work, "shop", "list.txt"), "utf8");

  await bench.step("one conversation in two windows", async () => {
    await page.locator(".statusbar").getByText("Restricted Mode").click();
    await page.getByRole("button", { name: /^Trust/ }).first().click();
    await status.getByText("scripted").waitFor();
    await bench.palette("View: Close All Editors");
    await bench.palette("Local Agent: Open Earlier Conversation");
    await bench.pick("calc");
    await bench.pick("Mean gives the wrong answer");
    await view.getByText("The name sum is fine.").waitFor();
    await bench.ask("What is left?");
    await view.getByText("at work in another window").waitFor();
  });

  await bench.step("apply in the other window", async () => {
    await bench.onRow(bench.change(/NOTES.*pending/), "Apply Change");
    await bench.confirm("NOTES.md +");
    await first.view.getByText("The notes are finished.").waitFor();
    await first.taskEnded();
    await bench.button("Retry").click();
    await view.getByText("The notes are finished.").waitFor();
    await view.getByText("Nothing is left.").waitFor();
    await bench.taskEnded();
    await first.page.close();
  });

  await bench.step("a profile and a model", async () => {
    await status.click();
    await bench.pick("Choose a profile");
    await bench.pick("shopper");
    await status.getByText("thrifty (shopper)").click();
    await bench.pick("Choose a model");
    await bench.pick("scripted");
    await status.getByText("scripted (shopper)").waitFor();
  });

  await bench.step("another root with auto-save", async () => {
    await bench.newConversation();
    await bench.openFile("list.txt", "bread");
    await bench.type("End", "tea");
    await eventually("the typing to be saved", () => list().endsWith("tea"));
    await bench.ask("Add butter, and run the tests.");
    await bench.confirm(/Approve .*shop\?/);
    await bench.confirm("list.txt +");
    await bench.confirm("grep");
    await view.locator(".receipt", { hasText: /Verdict\s*passed/ }).waitFor();
    assert.equal(list(), "bread\nbutter\ntea");
  });

  await bench.step("two sandboxes at once", async () => {
    await bench.send("Plan the meals.", "Control+Enter");
    await eventually("the model to be asked", () => existsSync(join(work, "held")));
    await bench.box.fill("Sort out the fruit.");
    await bench.button("In a sandbox").click();
    // Without the whole fence, a sandbox asks about its commands.
    await bench.task(/Review|Has a question/).waitFor();
    if (await bench.task("Has a question").isVisible()) {
      await bench.task("Has a question").click();
      await bench.confirm("grep");
    }
    await bench.task(/Review.*Sort out the fruit/).waitFor();
    await bench.task(/Working.*Plan the meals/).waitFor();
  });

  await bench.step("a message to a sandbox", async () => {
    await bench.task("Plan the meals").click();
    await view.locator(".task", { hasText: "Plan the meals." }).waitFor();
    await bench.send("No meat, please.");
    await view.locator(".task.waiting", { hasText: "next step" }).waitFor();
  });

  await bench.step("review a sandbox", async () => {
    await bench.task("Sort out the fruit").click();
    await page.locator(".tab", { hasText: /and 1 more \(pending change \w+, verdict: (passed|not checked)\)/ }).waitFor();
    await page.locator(".multiDiffEditor .view-line", { hasText: "apples" }).first().waitFor();
    await bench.question("Verdict").waitFor();
    assert.equal(list(), "bread\nbutter\ntea");
  });

  await bench.step("apply both", async () => {
    writeFileSync(join(work, "released"), "");
    await bench.task(/Review.*Plan the meals/).waitFor();
    await bench.confirm("fruit.txt");
    await bench.task(/Applied.*Sort out the fruit/).waitFor();
    await bench.task("Plan the meals").click();
    await bench.confirm("meals.txt");
    await bench.task(/Applied.*Plan the meals/).waitFor();
    assert.equal(list(), "fruit\nbread\nbutter\ntea");
    assert.equal(readFileSync(join(work, "shop", "meals.txt"), "utf8"), "beans\n");
  });
}

visit({ work, vsix, codeServer, chromiumPath, screenshots }, async (open) => {
  const bench = await open("calc");
  await mainJob(bench);
  await whileATaskRuns(bench);
  await conversations(bench);
  await secondWindow(bench, open);
}).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
