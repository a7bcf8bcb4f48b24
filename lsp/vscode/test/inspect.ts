// Uses the page of `localagent inspect` in Chromium. golden/inspect_test.go makes
// the project, in which every stored field holds hostile text, and starts this there.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";
import { fakeMicrophone, useConsole } from "./console";
import { chromiumPath, complaints, consoleProject, inspect, inspectLayout, link, open, see, work } from "./pages";
import { offline } from "./workbench";

const origin = new URL(link).origin;

const localagent = (...args: string[]) => execFileSync("localagent", args, { encoding: "utf8" });

async function everyView(page: Page): Promise<void> {
  await page.goto(origin);
  await see(page, "#banner", "needs its token");
  assert.equal(await page.locator("main").textContent(), "");
  await page.goto(link);
  await inspect(page, "runs", "Runs");
  assert.equal(page.url(), `${origin}/#/runs`);

  assert.ok(!(await page.locator("#chat-tab").isVisible()), "inspect has no chat");
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await inspect(page, "run", "Fix it");
  await see(page, "li.call.bad .rule", "deny");
  await see(page, "section", "Receipt");
  const [removed, added] = [await page.locator("del").first().boundingBox(), await page.locator("ins").first().boundingBox()];
  assert.ok(removed && removed.y === added?.y && removed.x < added.x, "the sides of a diff stand side by side");
  await page.reload();
  await see(page, "h1", "Fix it");

  // A string is trimmed and may match part of a word, so "Change " would match the list's heading.
  for (const [key, name, heading, detail] of [["2", "changes", "Changes", /Change [0-9a-f]{6}/], ["3", "workflows", "Workflow runs", "Workflow peek"]] as const) {
    await page.keyboard.press(key);
    await see(page, "h1", heading);
    await page.locator("a.row").first().click();
    await inspect(page, name, detail);
  }
  await page.keyboard.press("4");
  await inspect(page, "memory", "Memory");
  await page.locator(".notes li", { hasText: "Parcel labels" }).getByRole("link", { name: "Related notes" }).click();
  await see(page, ".notes li", /Restart it.*about Hermes/);
  await page.getByRole("link", { name: "Hermes" }).first().click();
  await see(page, "h1", "Related to Hermes");
  assert.equal(await page.locator(".notes li").count(), 2);
  await page.keyboard.press("5");
  await inspect(page, "policy", "Policy");
  await page.getByLabel("Kind of action").selectOption("write");
  await page.getByRole("searchbox").fill("locked/x");
  await see(page, ".decisions li", /deny.*write locked\/x/);
  for (const kind of ["state.write", "memory.write"]) {
    await page.getByLabel("Kind of action").selectOption(kind);
    await see(page, ".decisions li", new RegExp(`deny${kind}.*person-only`));
  }

  await page.getByRole("link", { name: "Audit", exact: true }).click();
  await inspect(page, "audit", "Audit log");
  await see(page, "#verdict", "intact");
  await see(page, ".record .clipped", /^a\.txt$/);
  assert.equal(await page.locator(".record", { hasText: "a.txt and" }).count(), 0, "an edit of one file names one file");
  await page.keyboard.press("/");
  await page.keyboard.type("LOCKED write");
  await page.waitForFunction(() => document.querySelectorAll(".records > li").length === 1);
  await see(page, ".records .badge", "denied");
  assert.equal(page.url(), `${origin}/#/audit?words=LOCKED+write`);
  assert.equal(await page.evaluate(() => document.activeElement?.localName), "input");
  await page.keyboard.press("Escape");
}

async function sandboxesAndAttempts(page: Page): Promise<void> {
  await page.keyboard.press("1");
  await see(page, "tr", /Mend the total\s*passed/);
  await page.getByRole("link", { name: "Mend the total" }).click();
  await see(page, ".attempts", /1it still fails order\.toml.*4it passes order\.toml/);
  await see(page, ".figures", /Checkspassed/);
  await inspect(page, "repair", "Mend the total", false);
  await page.keyboard.press("1");
  await page.getByRole("link", { name: "Work in a box" }).click();
  await see(page, ".sandbox", /Verdictpassed.*Ran.*order\.toml passed/);
  await see(page, "ins", "made in a sandbox");
  await inspect(page, "sandbox", "Work in a box");
  assert.equal(await page.getByText("no longer kept").count(), 0);
}

async function showExport(page: Page): Promise<void> {
  const file = join(work, "run.html");
  writeFileSync(file, localagent("inspect", "--export", "latest"));
  await page.goto(pathToFileURL(file).href);
}

/** A workflow's command changes a file, the run waits at its question, and a cancel rolls it back. */
async function cancelledWorkflow(page: Page, unscripted: Page): Promise<void> {
  await page.keyboard.press("1");
  assert.equal(spawnSync("localagent", ["workflow", "run", "stamp", "--allow", "command:build"]).status, 3);
  await see(page, "tr", /^waitingWorkflow stamp/);
  localagent("workflow", "cancel");
  await see(page, "tr", /^cancelledWorkflow stamp/);
  await page.getByRole("link", { name: "Workflow stamp" }).click();
  await showExport(unscripted);
  for (const shown of [page, unscripted]) {
    await see(shown, "li.change", /Changed files.*blank.*stamped/);
    await see(shown, "li.change", /Undid.*stamped.*blank/);
    await see(shown, ".figures", "1 asked about");
    assert.equal(await shown.getByText("workflow resume").count(), 0);
  }
  await inspect(page, "rollback", "Workflow stamp", false);
}

async function exported(page: Page): Promise<void> {
  await showExport(page);
  await inspect(page, "export", "Fix it");
  await see(page, "del", "cache [home]/x");
  await see(page, "ins", "cache ~/x");
  await see(page, ".sides", /\[secret:.*\[secret:/);
  assert.ok(!(await page.content()).includes(work), "the export names a folder");
  assert.equal(await page.locator(".sides").first().evaluate((sides) => getComputedStyle(sides).display), "grid");
}

/** The model "flaky" passed the one task on which its server did not fail. */
async function evalReport(page: Page): Promise<void> {
  await page.goto(pathToFileURL(join(work, "eval.html")).href);
  const chart = page.locator(".chart").first();
  await see(page, ".chart", /whole1\/2, 50%.*flakynot ranked: 1 attempt without a result1\/1/s);
  assert.equal(await chart.locator(".bar").count(), 1, "only the complete result has a bar");
  await inspectLayout(page, "eval");
}

/** Starts a run whose model never answers, and opens it once the list shows it. */
async function hangingRun(page: Page, task: string, use: (kill: () => void, ended: Promise<number | null>) => Promise<void>): Promise<void> {
  await page.keyboard.press("1");
  await see(page, "h1", "Runs");
  const run = spawn("localagent", ["run", task], { stdio: "ignore" });
  const ended = new Promise<number | null>((resolve) => run.on("exit", resolve));
  try {
    await page.getByRole("link", { name: task }).click();
    await see(page, "li.turn .badge", "running");
    await use(() => run.kill("SIGKILL"), ended);
  } finally {
    run.kill("SIGKILL");
  }
}

async function live(page: Page): Promise<void> {
  await hangingRun(page, "Be killed", async (kill) => {
    await page.locator("li.turn summary").click();
    kill();
    await see(page, ".heading .badge", "interrupted");
    assert.equal(await page.locator("li.turn details[open] summary:focus").count(), 1, "an update keeps what is open, and the focus");
  });
  await hangingRun(page, "Be stopped", async (_, ended) => {
    await page.getByRole("button", { name: "Emergency stop" }).click();
    await see(page, "#banner", "stop is engaged");
    assert.equal(await ended, 6);
  });
  await see(page, ".heading .badge", "stopped");
  await page.keyboard.press("2");
  await page.getByRole("link", { name: "boxed.txt" }).click();
  await see(page, "ins", "made in a sandbox");
  await page.keyboard.press("4");
  await see(page, "main", "Hidden while the emergency stop is engaged");
  await page.keyboard.press("6");
  await see(page, ".records", "stop.engage");

  await page.setViewportSize({ width: 900, height: 500 });
  await page.evaluate(() => scrollTo(0, 1000));
  const stop = await page.getByRole("button", { name: "Emergency stop" }).boundingBox();
  assert.ok((await page.evaluate(() => scrollY)) > 500 && stop && stop.y >= 0, "the stop stays in view");
}

async function alteredRecord(page: Page): Promise<void> {
  await see(page, "#verdict", "intact");
  const log = join(work, "data", "audit", "audit.jsonl");
  writeFileSync(log, readFileSync(log, "utf8").replace('"outcome":"denied"', '"outcome":"ok"'));
  await page.getByRole("searchbox").fill("locked");
  await see(page, ".notices", "1 line altered");
  await see(page, "#verdict", /broken|not been verified/);
}

async function main(): Promise<void> {
  const browser = await chromium.launch({ executablePath: chromiumPath, args: [...offline, ...fakeMicrophone(join(consoleProject, "task.wav"))] });
  try {
    const page = await open(browser, origin);
    const logged = localagent("audit", "verify");
    await everyView(page);
    await sandboxesAndAttempts(page);
    assert.equal(localagent("audit", "verify"), logged, "looking adds nothing to the audit log");
    const unscripted = await open(browser, origin, false);
    await exported(unscripted);
    await cancelledWorkflow(page, unscripted);
    await evalReport(unscripted);
    await live(page);
    await alteredRecord(page);
    await useConsole(browser);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
}

main().catch((error: unknown) => {
  console.error(error, complaints);
  process.exitCode = 1;
});
