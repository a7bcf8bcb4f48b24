// What the tests of the inspect page and of the console share.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";

export const [link = "", chromiumPath = "", work = "", screenshots = "", consoleLink = "", consoleProject = ""] = process.argv.slice(2);
export const hostile = String.raw`<img src=x onerror=alert(1)></pre><script>alert(2)</script>\u202e\x1b[2J`;
export const complaints: string[] = [];

export async function open(browser: Browser, origin: string, javaScriptEnabled = true): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, javaScriptEnabled });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on("dialog", (dialog) => complaints.push(`a dialog: ${dialog.message()}`));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /status of (401|422)/.test(message.text()) || complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(origin) || request.url().startsWith("file:") || complaints.push(request.url()));
  return page;
}

export const see = (page: Page, selector: string, text: string | RegExp) => page.locator(selector, { hasText: text }).first().waitFor();

/** Wants the hostile text as text, no credential, and a page that fits a narrow window. */
export async function inspect(page: Page, name: string, heading: string | RegExp | undefined, isHostile = true): Promise<void> {
  if (heading !== undefined) {
    await see(page, "h1", heading);
  }
  const text = (await page.locator("main").textContent()) ?? "";
  assert.ok(!isHostile || text.includes(hostile), `${name} lacks the hostile text: ${text}`);
  assert.ok(!["\u202e", "\x1b", "hunter2hunter2", "open-sesame-barley"].some((hidden) => text.includes(hidden)), `${name} hides or reveals too much: ${text}`);
  assert.equal(await page.locator("main img, main script").count(), 0);
  await inspectLayout(page, name, heading !== undefined);
}

/** Wants a page that fits a narrow window and a wide one. */
export async function inspectLayout(page: Page, name: string, fullPage = true): Promise<void> {
  for (const [width, colorScheme] of [[380, "dark"], [1280, "light"]] as const) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    if (screenshots) {
      await page.screenshot({ path: join(screenshots, `inspect-${name}-${colorScheme}.png`), fullPage });
    }
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than ${width}`);
  }
}
