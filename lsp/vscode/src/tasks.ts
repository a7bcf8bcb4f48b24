import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { visibleLine } from "./inert";
import { isRun, verdictOf } from "./outcome";
import type { Work } from "./work";

/** The tree of open conversations. It appears once one is in the background or in a sandbox. */
export class Tasks implements vscode.TreeDataProvider<Conversation>, vscode.Disposable {
  private readonly updated = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.updated.event;
  private readonly view = vscode.window.createTreeView("localagent.tasks", { treeDataProvider: this });
  private drawn = "";

  constructor(private readonly work: Work) {}

  /** Called for every word that streams, so it redraws only for a difference. */
  refresh(): void {
    const { all } = this.work;
    const now = JSON.stringify(all.map((conversation) => [conversation.key, conversation.title, stateOf(conversation)]));
    if (now === this.drawn) {
      return;
    }
    this.drawn = now;
    // Once shown it stays, since VS Code evens out the heights of the views when one goes.
    if (all.length > 1 || all.some(({ bookmark }) => bookmark.sandbox)) {
      void vscode.commands.executeCommand("setContext", "localagent.hasTasks", true);
    }
    this.updated.fire(undefined);
  }

  getChildren(parent?: Conversation): Conversation[] {
    return parent ? [] : [...this.work.all];
  }

  getTreeItem(conversation: Conversation): vscode.TreeItem {
    const { text, icon, colour } = stateOf(conversation);
    const title = titleOf(conversation);
    // The state comes first, since a long title would push it out of a narrow view.
    return Object.assign(new vscode.TreeItem(text || title), {
      id: String(conversation.key),
      description: text && title,
      tooltip: conversation.bookmark.sandbox ? `In a sandbox: ${title}` : title,
      iconPath: new vscode.ThemeIcon(icon, colour === undefined ? undefined : new vscode.ThemeColor(colour)),
      contextValue: conversation.isIdle ? "idle" : "busy",
      command: { command: "localagent.ui.showTask", title: "Show Task", arguments: [conversation] },
    });
  }

  dispose(): void {
    this.view.dispose();
    this.updated.dispose();
  }
}

export function titleOf({ title }: Conversation): string {
  return visibleLine(title.slice(0, 80)) || "New conversation";
}

function stateOf({ questions, activity, ending, bookmark }: Conversation): { text: string; icon: string; colour?: string } {
  if (questions.review) {
    return { text: `Review (${verdictOf(questions.review.review)})`, icon: "diff-multiple", colour: "charts.blue" };
  }
  if (questions.count > 0) {
    return { text: "Has a question", icon: "question", colour: "list.warningForeground" };
  }
  if (activity !== undefined) {
    return { text: "Working", icon: "loading~spin" };
  }
  if (!bookmark.sandbox || !ending) {
    return { text: "", icon: bookmark.sandbox ? "package" : "comment-discussion" };
  }
  const statuses = isRun(ending.result) ? (ending.result.receipt.changes ?? []).map(({ status }) => status) : [];
  if (statuses.includes("applied")) {
    return { text: "Applied", icon: "pass", colour: "charts.green" };
  }
  switch (ending.failure?.code) {
    case undefined:
      return { text: "Done", icon: "pass", colour: "charts.green" };
    case "needs_confirmation":
      return { text: "Kept for later", icon: "package" };
    case "declined":
      return { text: "Dropped", icon: "circle-slash" };
    case "cancelled":
      return { text: "Cancelled", icon: "circle-slash" };
    default:
      return { text: "Failed", icon: "error", colour: "list.errorForeground" };
  }
}
