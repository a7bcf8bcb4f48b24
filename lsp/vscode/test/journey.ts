// The main job, as a person does it in VS Code. golden/vscode_test.go starts
// this with the project, the program and a scripted model in place.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, visit, type Workbench } from "./workbench";

const [work = "", vsix = "", codeServer = "", chromiumPath = "", screenshots = ""] = process.argv.slice(2);
const project = join(work, "calc");
const onDisk = (name: string) => readFileSync(join(project, name), "utf8");
const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: project, encoding: "utf8" });
const typed = "// TODO: add Median";

async function journey(bench: Workbench): Promise<void> {
  const { page, view } = bench;
  const status = page.locator('[id="localagent.localagent.localagent.status"]');
  const diff = page.locator(".monaco-diff-editor");
  const original = onDisk("calc.go");
  let count = 0;

  async function step(name: string, act: () => Promise<void>): Promise<void> {
    const began = Date.now();
    try {
      await act();
    } finally {
      console.log(`${name}: ${Date.now() - began} ms`);
      if (screenshots !== "") {
        await page.waitForTimeout(600);
        await page.screenshot({ path: join(screenshots, `${String(++count).padStart(2, "0")}-${name.replaceAll(" ", "-")}.png`) });
      }
    }
  }

  await step("off until trusted", async () => {
    await page.locator(".statusbar").getByText("Restricted Mode").click();
    const trust = page.getByRole("button", { name: /^Trust/ }).first();
    await trust.waitFor();
    assert.equal(await page.getByRole("tab", { name: "Local Agent" }).count(), 0);
    await trust.click();
    await status.getByText("scripted").waitFor();
    await bench.palette("View: Close All Editors");
    await page.getByText("You trust this folder").waitFor({ state: "detached" });
  });

  await step("approve the folder", async () => {
    await bench.palette("Local Agent: Run Project Command");
    await bench.question(/Approve .*calc\?/).waitFor();
  });

  await step("a failing test", async () => {
    await bench.confirm("Approve");
    await bench.pick("go test");
    await bench.confirm("go test");
    await view.locator(".output", { hasText: "FAIL: TestMean" }).waitFor();
    await view.getByText("test failed with status 1").waitFor();
    await page.locator('[id="status.problems"] [aria-label*="Errors: 1"]').waitFor();
  });

  await step("type without saving", async () => {
    await bench.palette("Local Agent: New Conversation");
    await view.locator("#welcome").waitFor();
    await page.getByRole("tab", { name: "Explorer" }).click();
    await page.getByRole("treeitem", { name: "calc.go" }).dblclick();
    await bench.line("package calc").click();
    await page.keyboard.press("Control+End");
    await page.keyboard.insertText(typed);
    await page.locator(".tab.dirty").waitFor();
  });

  await step("ask and see the diff", async () => {
    await page.keyboard.press("Control+k");
    await page.keyboard.press("a");
    await view.locator("#task:focus").waitFor();
    await bench.ask("Mean gives the wrong answer. Fix it.");
    await bench.question("calc.go +").waitFor();
    await diff.locator(".editor.modified .view-line", { hasText: "return sum / float64(len(values))" }).waitFor();
    await diff.locator(".editor.modified .view-line", { hasText: typed }).waitFor();
    await bench.change("pending").waitFor();
  });

  await step("apply", async () => {
    await bench.confirm("calc.go +");
    await view.locator(".receipt", { hasText: "calc.go (+1 −1)" }).waitFor();
    await bench.line("return sum / float64(len(values))").waitFor();
    await bench.line(typed).waitFor();
    await bench.change("applied").waitFor();
  });

  await step("test", async () => {
    await bench.palette("Local Agent: Run Project Command");
    await bench.pick("go test");
    await bench.pick("Save and continue");
    await bench.confirm("go test");
    await view.locator(".output", { hasText: /ok\s+calc/ }).waitFor();
    await view.getByText("test passed").waitFor();
    assert.equal(onDisk("calc.go"), original.replace("len(values)-1", "len(values)") + typed);
  });

  await step("checkpoint", async () => {
    await bench.palette("Local Agent: Git Checkpoint");
    await page.getByPlaceholder("Checkpoint").fill("Fix Mean");
    await page.keyboard.press("Enter");
    await bench.confirm("Fix Mean");
    await view.getByText(/Committed \w+ on main/).waitFor();
    assert.equal(run("git", "log", "-1", "--format=%s"), "Fix Mean\n");
    assert.equal(run("git", "status", "--porcelain"), "");
  });

  await step("undo", async () => {
    await bench.change("applied").hover();
    await bench.change("applied").getByRole("button", { name: "Undo Change" }).click();
    await bench.confirm(/undo/i);
    await bench.line("len(values)-1").waitFor();
    await bench.line(typed).waitFor();
    await bench.change("applied").waitFor({ state: "detached" });
  });

  await step("a change from a terminal", async () => {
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

  await step("confirm by keyboard", async () => {
    await bench.palette("Local Agent: Apply Change");
    await view.locator(".question:focus").waitFor();
    await page.keyboard.press("Enter");
    assert.match(onDisk("go.mod"), /module calc/);
    await bench.question("go.mod").getByRole("button", { name: "Yes", exact: true }).press("Enter");
    await eventually("go.mod to change", () => onDisk("go.mod").includes("module sums"));
  });

  await step("a workflow", async () => {
    await bench.palette("Local Agent: Run Workflow");
    await bench.pick("peek");
    await bench.pick("NOTES.md");
    await bench.pick("Continue without saving");
    await view.locator(".tool.done", { hasText: "read_file NOTES.md" }).waitFor();
    await view.locator(".receipt", { hasText: "peek: succeeded" }).waitFor();
  });

  await step("refuse with a reason", async () => {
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

  await step("inert text and cancel", async () => {
    await bench.ask("Show me some markup.");
    const answer = view.locator(".answer", { hasText: "still thinking" });
    await answer.getByText("[run](command:localagent.ui.stop)").waitFor();
    assert.equal(await answer.locator("a, img, button, script").count(), 0);
    await view.getByRole("button", { name: "Cancel" }).click();
    await view.getByText("Cancelled.").waitFor();
  });

  await step("emergency stop", async () => {
    await bench.palette("Local Agent: Emergency Stop");
    await status.getByText("Stopped").waitFor();
    assert.match(run("localagent", "--json", "stop", "status"), /"engaged": ?true/);
  });

  await step("release", async () => {
    await view.getByRole("button", { name: "Release..." }).click();
    await bench.confirm("Release the emergency stop?");
    await status.getByText("scripted").waitFor();
  });
}

visit({ work, vsix, codeServer, chromiumPath }, journey).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
