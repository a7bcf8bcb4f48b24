// The status bar item, its menu, and the banner that says why nothing can run.
import * as vscode from "vscode";
import { visibleLine } from "./inert";
import { problemOf, type Health } from "./server";
import type { ViewState } from "./transcript";

interface InUse {
  profile?: string;
  provider?: string;
  model?: string;
}

export interface Situation extends InUse {
  health: Health;
  busy: boolean;
  asking: boolean;
}

interface Appearance {
  text: string;
  tooltip: string;
  alarm?: "error" | "warning";
  command?: string;
}

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("localagent.status", vscode.StatusBarAlignment.Right, 100);
  private shown = "";

  show(situation: Situation): void {
    if (this.shown === JSON.stringify(situation)) {
      return;
    }
    this.shown = JSON.stringify(situation);
    const { text, tooltip, alarm, command = "menu" } = appearance(situation);
    this.item.name = "Local Agent";
    this.item.text = text;
    this.item.tooltip = tooltip;
    this.item.command = `localagent.ui.${command}`;
    this.item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
    if (situation.health.is === "folderless") {
      this.item.hide();
    } else {
      this.item.show();
    }
    const keys = { running: situation.health.is === "running", stopped: isStopped(situation.health), busy: situation.busy };
    for (const [key, value] of Object.entries(keys)) {
      void vscode.commands.executeCommand("setContext", `localagent.${key}`, value);
    }
  }

  dispose(): void {
    this.item.dispose();
  }
}

function isStopped(health: Health): boolean {
  return health.is === "running" && health.status?.stopped === true;
}

function appearance({ health, busy, asking, profile, provider = "", model: name = "" }: Situation): Appearance {
  if ("problem" in health) {
    return { text: "$(warning) Local Agent", tooltip: health.problem, alarm: "warning", command: "ask" };
  }
  if (isStopped(health)) {
    return { text: "$(stop-circle) Stopped", tooltip: "Local Agent: the emergency stop is engaged. Click to release it.", alarm: "error", command: "release" };
  }
  const model = visibleLine(name) || "Local Agent";
  if (asking) {
    return { text: `$(question) ${model}: waiting for you`, tooltip: "Local Agent has a question.", alarm: "warning", command: "ask" };
  }
  return {
    text: `$(${busy || health.is === "starting" ? "loading~spin" : "hubot"}) ${model}${profile ? ` (${visibleLine(profile)})` : ""}`,
    tooltip: name ? visibleLine(`Local Agent: ${name} on ${provider}`) : "Local Agent: click to choose a model.",
  };
}

export function bannerFor(health: Health): ViewState["banner"] {
  if (isStopped(health)) {
    return { text: "The emergency stop is engaged.", buttons: [{ title: "Release...", remedy: "release" }] };
  }
  const text = problemOf(health);
  switch (health.is) {
    case "missing":
      return { text: health.problem, buttons: [{ title: "How to install", remedy: "walkthrough" }, { title: "Look again", remedy: "restart" }] };
    case "down":
      return { text: health.problem, buttons: [{ title: "Restart", remedy: "restart" }, { title: "Show log", remedy: "showLog" }] };
    default:
      return text === undefined ? undefined : { text, buttons: [] };
  }
}

export async function showMenu({ model = "", profile = "" }: InUse): Promise<void> {
  const choice = await vscode.window.showQuickPick([
    { label: "$(comment) Ask", command: "ask" },
    { label: "$(hubot) Choose a model", description: visibleLine(model), command: "chooseModel" },
    { label: "$(account) Choose a profile", description: visibleLine(profile), command: "chooseProfile" },
    { label: "$(package) Start a task in a sandbox", command: "askInSandbox" },
    { label: "$(history) Open an earlier conversation", command: "openConversation" },
    { label: "$(beaker) Run a project command", command: "runCommand" },
    { label: "$(git-commit) Git checkpoint", command: "checkpoint" },
    { label: "$(run-all) Run a workflow", command: "runWorkflow" },
    { label: "$(stop-circle) Emergency stop", command: "stop" },
  ], { placeHolder: "Local Agent" });
  if (choice) {
    await vscode.commands.executeCommand(`localagent.ui.${choice.command}`);
  }
}
