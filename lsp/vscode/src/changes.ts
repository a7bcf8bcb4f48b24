import { posix } from "node:path";
import * as vscode from "vscode";
import { visibleLine } from "./inert";
import { counted, extent } from "./outcome";
import { failureOf, type Change } from "./protocol";
import type { Server } from "./server";

/** A row of the tree: a change, or one file of it. */
export interface ChangeRow {
  change: Change;
  file?: Change["files"][number];
}

/** The pending, applied and undone changes, pending first, as the server last listed them. */
export class Changes implements vscode.TreeDataProvider<ChangeRow>, vscode.Disposable {
  private readonly updated = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.updated.event;
  private readonly view = vscode.window.createTreeView("localagent.changes", { treeDataProvider: this });
  private listed: Change[] = [];
  private newest = 0;

  constructor(private readonly server: Server) {}

  get all(): readonly Change[] {
    return this.listed;
  }

  find(id?: string): Change | undefined {
    return this.listed.find((change) => change.id === id);
  }

  async refresh(): Promise<void> {
    const mine = ++this.newest;
    let changes: Change[] = [];
    let message: string | undefined;
    if (this.server.health.is === "running") {
      try {
        ({ changes } = await this.server.request<{ changes: Change[] }>("localagent/changes", {}));
      } catch (error) {
        message = visibleLine(failureOf(error).message);
      }
    }
    if (mine !== this.newest) {
      return;
    }
    const pending = changes.filter(({ status }) => status === "pending");
    this.listed = [...pending, ...changes.filter(({ status }) => status !== "pending")];
    // The view takes no room from the conversation until it has something to show.
    if (this.listed.length > 0 || message !== undefined) {
      void vscode.commands.executeCommand("setContext", "localagent.hasChanges", true);
    }
    this.view.message = message;
    this.view.badge = { value: pending.length, tooltip: counted(pending.length, "pending change") };
    this.updated.fire(undefined);
  }

  getChildren(row?: ChangeRow): ChangeRow[] {
    return row ? row.change.files.map((file) => ({ change: row.change, file })) : this.listed.map((change) => ({ change }));
  }

  getTreeItem(row: ChangeRow): vscode.TreeItem {
    const { change, file } = row;
    const command = { command: "localagent.ui.showDiff", title: "Show Change", arguments: [row] };
    if (file) {
      const resourceUri = vscode.Uri.parse(file.uri);
      const details = { id: `${change.id}/${file.path}`, description: extent(file), resourceUri, iconPath: vscode.ThemeIcon.File, command };
      return Object.assign(new vscode.TreeItem(visibleLine(file.path)), details);
    }
    return Object.assign(new vscode.TreeItem(titleOf(change)), {
      id: change.id,
      description: describe(change),
      tooltip: [
        `Change ${change.id}, ${new Date(change.time).toLocaleString()}`,
        ...change.files.slice(0, 20).map(({ path }) => visibleLine(path)),
        ...(change.stale ? ["Its files have changed since it was proposed."] : []),
        ...(change.lost ? [`It was ${change.status}, but its files lack that, as when one is closed without saving.`] : []),
      ].join("\n"),
      iconPath: iconOf(change),
      contextValue: change.lost ? "lost" : change.status,
      collapsibleState: change.files.length > 1 ? vscode.TreeItemCollapsibleState.Collapsed : vscode.TreeItemCollapsibleState.None,
      command,
    });
  }

  dispose(): void {
    this.view.dispose();
    this.updated.dispose();
  }
}

export function titleOf({ files }: { files: { path: string }[] }): string {
  const first = visibleLine(posix.basename(files[0]?.path ?? ""));
  return files.length > 1 ? `${first} and ${files.length - 1} more` : first;
}

export function describe({ files, stale, lost, status, id }: Change): string {
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  return `${stale ? "stale" : lost ? `${status}, but not saved` : status} · +${sum("added")} −${sum("removed")} · ${id}`;
}

function iconOf({ stale, lost, status }: Change): vscode.ThemeIcon {
  if (stale || lost) {
    return new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));
  }
  if (status === "undone") {
    return new vscode.ThemeIcon("discard");
  }
  const [icon, colour] = status === "pending" ? ["diff", "charts.blue"] : ["pass", "charts.green"];
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
}
