// Real VS Code for the journey: code-server on loopback, in headless Chromium.
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type FrameLocator, type Locator, type Page } from "playwright-core";

const settings = {
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.enableExperiments": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "workbench.reduceMotion": "on",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
};

export const offline = [
  "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const patience = 90_000;
let pictures = 0;

export class Workbench {
  /** The conversation's page. */
  readonly view: FrameLocator;

  readonly status: Locator;
  readonly box: Locator;

  constructor(
    readonly page: Page,
    private readonly screenshots: string,
  ) {
    this.view = page.frameLocator('iframe.webview[src*="localagent"]').frameLocator("#active-frame");
    this.status = page.locator('[id="localagent.localagent.localagent.status"]');
    this.box = this.view.getByRole("textbox", { name: "Task", exact: true });
  }

  /** Times a part of the journey, and takes its picture if there is a folder for that. */
  async step(name: string, act: () => Promise<void>): Promise<void> {
    const began = Date.now();
    try {
      await act();
    } finally {
      console.log(`${name}: ${Date.now() - began} ms`);
      if (this.screenshots !== "") {
        await this.page.waitForTimeout(600);
        const file = `${String(++pictures).padStart(2, "0")}-${name.replaceAll(" ", "-")}.png`;
        await this.page.screenshot({ path: join(this.screenshots, file) });
      }
    }
  }

  async openFile(name: string, firstLine: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(name);
    await this.pick(name);
    await this.line(firstLine).first().click();
  }

  /** Types at one end of the document that has the keyboard. */
  async type(end: "Home" | "End", text: string): Promise<void> {
    await this.page.keyboard.press(`Control+${end}`);
    await this.page.keyboard.insertText(text);
  }

  /** Runs a command by its title. */
  async palette(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.pick(title);
  }

  async pick(label: string): Promise<void> {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
  }

  /** An answer shows before its task has ended, and a conversation that is left before then stays in the list of tasks. */
  async taskEnded(): Promise<void> {
    await this.view.getByPlaceholder("Ask, or describe a change").waitFor();
  }

  /** The box gets the keyboard last, which would close a list that had been opened meanwhile. */
  async newConversation(): Promise<void> {
    await this.palette("Local Agent: New Conversation");
    await this.view.locator("#welcome").waitFor();
    await this.view.locator("#task:focus").waitFor();
  }

  async ask(task: string): Promise<void> {
    await this.taskEnded();
    await this.send(task);
  }

  async send(text: string, key = "Enter"): Promise<void> {
    await this.box.fill(text);
    await this.box.press(key);
  }

  button(name: string): Locator {
    return this.view.getByRole("button", { name, exact: true }).last();
  }

  /** The open question that holds some text. */
  question(text: string | RegExp): Locator {
    return this.view.locator(".question", { hasText: text });
  }

  async confirm(text: string | RegExp): Promise<void> {
    await this.question(text).getByRole("button", { name: "Yes", exact: true }).click();
  }

  /** A row of the tree of changes. */
  change(text: string | RegExp): Locator {
    return this.page.getByRole("tree", { name: "Changes" }).getByRole("treeitem").filter({ hasText: text });
  }

  /** Presses one of the buttons that a row of a tree shows under the pointer. */
  async onRow(row: Locator, name: string): Promise<void> {
    await row.hover();
    await row.getByRole("button", { name }).click();
  }

  task(text: string | RegExp): Locator {
    return this.page.getByRole("tree", { name: "Tasks" }).getByRole("treeitem").filter({ hasText: text });
  }

  /** A line of the text editor in view. */
  line(text: string): Locator {
    return this.page.locator(".editor-instance > .monaco-editor .view-line", { hasText: text });
  }
}

interface Setup {
  /** The folder that holds the projects, and takes the editor's data. */
  work: string;
  vsix: string;
  codeServer: string;
  chromiumPath: string;
  /** A folder for a picture of each step, or "". */
  screenshots: string;
}

/** Opens a window on a folder or a workspace file in the work folder. */
export type Opener = (name: string) => Promise<Workbench>;

/** Installs the package, and ends both programs after the visit. */
export async function visit(setup: Setup, journey: (open: Opener) => Promise<void>): Promise<void> {
  const { work, vsix, codeServer, chromiumPath, screenshots } = setup;
  const data = join(work, "code-server");
  mkdirSync(join(data, "User"), { recursive: true });
  writeFileSync(join(data, "User", "settings.json"), JSON.stringify(settings));
  const places = ["--config", join(data, "config.yaml"), "--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
  // Some packages of code-server run whichever Node is first on PATH, and keep the right one beside them.
  const PATH = dirname(codeServer) + delimiter + (process.env.PATH ?? "");
  // VSCODE_CLI keeps this environment, which a login shell's would otherwise replace.
  const env = { ...process.env, PATH, VSCODE_CLI: "1", EXTENSIONS_GALLERY: "{}" };
  execFileSync(codeServer, [...places, "--install-extension", vsix], { env, stdio: "inherit" });

  const quiet = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const server = spawn(codeServer, [...places, ...quiet], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  let said = "";
  server.stdout.on("data", (chunk: Buffer) => (said += chunk.toString()));
  try {
    const browser = await chromium.launch({ executablePath: chromiumPath, args: offline });
    try {
      const address = await eventually("code-server to listen", () => /listening on (http:\S+)/.exec(said)?.[1]);
      const context = await browser.newContext({ viewport: { width: 1280, height: 760 } });
      context.setDefaultTimeout(patience);
      await journey(async (name) => {
        const page = await context.newPage();
        await page.goto(`${address}?${name.endsWith(".code-workspace") ? "workspace" : "folder"}=${encodeURIComponent(join(work, name))}`);
        return new Workbench(page, screenshots);
      });
    } finally {
      await browser.close();
    }
  } finally {
    if (server.pid !== undefined && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
    }
  }
}

type Found<Value> = Value | undefined | false;

export async function eventually<Value>(what: string, look: () => Found<Value> | Promise<Found<Value>>): Promise<Value> {
  const deadline = Date.now() + patience;
  while (Date.now() < deadline) {
    const value = await look();
    if (value !== undefined && value !== false) {
      return value;
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
