// Uses `localagent console`, mostly at a phone's width. golden/console_test.go has the model's replies.
import assert from "node:assert/strict";
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { consoleLink, consoleProject, inspect, open, see, work } from "./pages";

/** Chromium's flags for a microphone that hears a file, and that a page may use unasked. */
export const fakeMicrophone = (file: string) => [
  "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", `--use-file-for-fake-audio-capture=${file}`,
];

const exists = (name: string) => existsSync(join(consoleProject, name));
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function say(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.keyboard.press("Enter");
}

async function look(page: Page, name: string, isHostile = false): Promise<void> {
  await inspect(page, `console-${name}`, undefined, isHostile);
  await page.setViewportSize({ width: 380, height: 800 });
}

const transcribed = (page: Page) => page.waitForFunction(() => document.querySelector("textarea")?.value === "Yes, please say hello.");

async function dictate(page: Page): Promise<void> {
  // How much of the tone a busy machine records in a given time cannot be known, so a recording with none is made again, for longer.
  for (let length = 500; ; length *= 2) {
    await press(page, "Dictate");
    await see(page, "#dictate", "Stop recording");
    await page.waitForTimeout(length);
    await press(page, "Stop recording");
    await see(page, "#dictate", "Dictate");
    if (length > 30_000 || !(await page.locator("#problem").isVisible())) {
      break;
    }
  }
  await transcribed(page);
}

async function listen(page: Page, ask: () => Promise<void>): Promise<void> {
  const spoken = page.waitForResponse("**/api/speak");
  await ask();
  assert.equal((await spoken).status(), 200);
}

async function audioFile(page: Page): Promise<void> {
  await page.locator("#recording").setInputFiles(join(consoleProject, "a.txt"));
  await see(page, "#problem", "cannot read that as audio");
  const huge = join(work, "huge.wav");
  writeFileSync(huge, "");
  truncateSync(huge, 257 * 2 ** 20);
  await page.locator("#recording").setInputFiles(huge);
  await see(page, "#problem", "larger than 256 MiB");
  await page.locator("#recording").setInputFiles(join(consoleProject, "task.wav"));
  await transcribed(page);
  await look(page, "transcript");
}

async function firstTask(page: Page): Promise<void> {
  await see(page, "main", "No conversation yet");
  await say(page, "Write a greeting");
  await see(page, ".open-question", /approve/i);
  await press(page, "Yes");

  await see(page, ".open-question ins", "hi");
  // A spoken yes only lands in the message box. Sent, it steers the run and answers nothing.
  await dictate(page);
  assert.equal(await page.locator(".unread").count(), 0);
  await page.keyboard.type(" Be polite");
  await page.keyboard.press("Enter");
  await see(page, ".unread", "Be polite");
  await press(page, "Send it back");
  await see(page, "#problem", "Say what is wrong");
  await page.getByLabel("What is wrong?").fill("Say hello in full");
  await press(page, "Send it back");

  await see(page, ".open-question ins", "unwanted");
  await see(page, ".steps .bubble", "Be polite");
  await page.reload();
  await page.getByLabel("Take extra.txt").uncheck();
  await look(page, "question", true);
  assert.ok(!exists("hello.txt"));
  await press(page, "Yes");
  await see(page, ".reply pre", "cat hello.txt");
  await see(page, "button", "Undo");
  await look(page, "answer", true);
  assert.match(readFileSync(join(consoleProject, "hello.txt"), "utf8"), /^hello <img/);
  assert.ok(!exists("extra.txt"));
  await listen(page, () => press(page, "Listen"));
  await page.locator('.listen[aria-pressed="false"]').waitFor();
  assert.ok(!(await page.locator("#problem").isVisible()), "the answer was played");
}

async function undo(page: Page): Promise<void> {
  await press(page, "Undo…");
  await see(page, ".open-question del", "hello");
  // An answer that does not repeat the digest of what was shown is refused, and the question stays.
  const card = page.locator(".open-question");
  const digest = (await card.getAttribute("data-digest")) ?? "";
  await card.evaluate((element) => element.setAttribute("data-digest", "0"));
  await press(page, "Yes");
  await see(page, "#problem", "something other than what is being asked");
  assert.ok(exists("hello.txt"));
  await card.evaluate((element, right) => element.setAttribute("data-digest", right), digest);
  await press(page, "Yes");
  await see(page, ".result", "Undid");
  assert.ok(!exists("hello.txt"));
}

async function sandbox(page: Page): Promise<void> {
  await page.getByLabel("Mode").selectOption("sandbox");
  await say(page, "Try it in a box");
  await see(page, ".open-question", /Verdict.*made in a sandbox/s);
  await look(page, "review");
  await page.getByLabel("Read aloud").check();
  await listen(page, () => press(page, "Keep it for later"));
  await page.getByLabel("Read aloud").uncheck();
  await press(page, "Apply…");
  await see(page, ".open-question ins", "made in a sandbox");
  assert.ok(!exists("boxed.txt"));
  await press(page, "Yes");
  await see(page, "button", "Undo");
  assert.ok(exists("boxed.txt"));
  await page.getByRole("link", { name: "Details" }).last().click();
  await see(page, "li.call", /sandbox's work\?\s*left unanswered/);
}

async function cancel(page: Page): Promise<void> {
  await page.getByRole("link", { name: "Chat", exact: true }).click();
  await see(page, "h1", "Chat");
  await see(page, "a.row", "Write a greeting");
  await page.getByLabel("Mode").selectOption("read-only");
  await say(page, "Think hard");
  await see(page, "#live", "Let me think");
  await look(page, "streaming");
  await press(page, "Cancel run");
  await see(page, ".chat .badge", "cancelled");
  await page.locator("#cancel").waitFor({ state: "hidden" });
  // This one is left under way, for Ctrl+C to end.
  await say(page, "Think again");
  await see(page, "#live", "Let me think");
  await page.getByRole("link", { name: "Chat", exact: true }).click();
  await see(page, "tr", /Think hard\s*running/);
  await look(page, "list");
}

/** The microphone is granted only after the person has gone to another view, which has no button to stop it. */
async function lateMicrophone(page: Page): Promise<void> {
  const held = await page.evaluateHandle(async () => {
    const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
    const state = { microphone, grant: (): void => undefined };
    navigator.mediaDevices.getUserMedia = () => new Promise((resolve) => (state.grant = () => resolve(microphone)));
    return state;
  });
  await press(page, "Dictate");
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await see(page, "h1", "Runs");
  await held.evaluate((state) => state.grant());
  assert.equal(await held.evaluate((state) => state.microphone.active), false);
}

export async function useConsole(browser: Browser): Promise<void> {
  const page = await open(browser, new URL(consoleLink).origin);
  await page.setViewportSize({ width: 380, height: 800 });
  await page.goto(consoleLink);
  await firstTask(page);
  await undo(page);
  await audioFile(page);
  await sandbox(page);
  await cancel(page);
  await lateMicrophone(page);
  await page.close();
}
