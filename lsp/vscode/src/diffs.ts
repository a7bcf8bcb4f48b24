import * as vscode from "vscode";
import { titleOf } from "./changes";
import { verdictOf } from "./outcome";
import type { ChangeTexts, Preview } from "./protocol";
import type { Server } from "./server";

const scheme = "localagent-change";

const missingSides: Record<string, string | undefined> = { added: "before", deleted: "after" };

/** Shows changes in VS Code's diff editor. Both sides come from the server, and are read-only. */
export class Diffs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly outdated = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.outdated.event;
  private readonly subscriptions: vscode.ExtensionContext["subscriptions"];
  /** A diff of several files asks for each side of each, and one request serves them all. */
  private fetched?: { id: string; texts: Promise<ChangeTexts> };

  constructor(private readonly server: Server) {
    this.subscriptions = [this.outdated, vscode.workspace.registerTextDocumentContentProvider(scheme, this)];
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { files } = await this.texts(changeOf(uri) ?? "");
    const file = files.find(({ path }) => `/${path}` === uri.path);
    return (sideOf(uri) === "before" ? file?.before : file?.after) ?? "";
  }

  /** Opens a change, or one file of it, at the person's wish. */
  async open(id: string, only?: string, operation?: string): Promise<void> {
    const change = await this.fresh(id);
    const { files } = change;
    if (only !== undefined || files.length === 1) {
      await showFile(change, only, changeColumn() ?? vscode.ViewColumn.Active, operation);
    } else {
      const { name, sides } = viewOf(change, operation);
      // A side that is left out shows as no file, and not as an empty line.
      const resources = files.map(({ uri, path, status }) => [
        vscode.Uri.parse(uri), ...sides(path).map((each) => (sideOf(each) === missingSides[status] ? undefined : each)),
      ]);
      await vscode.commands.executeCommand("vscode.changes", `${titleOf(change)} (${name})`, resources);
    }
  }

  /**
   * Opens a change for a question, which can come in the middle of typing. So it
   * goes beside the person's file, and shows one file: the diff of several takes the keyboard.
   */
  async offer({ change: id, operation }: Preview): Promise<void> {
    if (id === undefined) {
      return;
    }
    const change = await this.fresh(id);
    const { all, activeTabGroup } = vscode.window.tabGroups;
    const { name } = viewOf(change, operation);
    if (!all.some(({ activeTab }) => changeIn(activeTab) === id && activeTab?.label.includes(name))) {
      const column = changeColumn() ?? (activeTabGroup.activeTab ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
      await showFile(change, undefined, column, operation);
    }
  }

  /** Closes the diffs of changes that have been decided. */
  close(ids: string[]): void {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => ids.includes(changeIn(tab) ?? ""));
    void vscode.window.tabGroups.close(tabs, true);
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** Reads a change again, and has its open diffs follow. */
  private fresh(id: string): Promise<ChangeTexts> {
    this.fetched = undefined;
    vscode.workspace.textDocuments.filter(({ uri }) => changeOf(uri) === id).forEach(({ uri }) => this.outdated.fire(uri));
    return this.texts(id);
  }

  private texts(id: string): Promise<ChangeTexts> {
    if (this.fetched?.id !== id) {
      this.fetched = { id, texts: this.server.request("localagent/change", { id }) };
    }
    return this.fetched.texts;
  }
}

function side(id: string, path: string, name: "before" | "after"): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`, query: `change=${id}&side=${name}` });
}

function sideOf(uri: vscode.Uri): string | null {
  return new URLSearchParams(uri.query).get("side");
}

/** An operation that takes a change back is shown from its after to its before. */
function viewOf({ id, status, review }: ChangeTexts, operation?: string) {
  const backwards = operation === "change.undo" || (operation === "change.finish" && status === "undone");
  const [left, right] = backwards ? (["after", "before"] as const) : (["before", "after"] as const);
  return {
    name: backwards ? `undoing change ${id}` : `${status} change ${id}${review ? `, verdict: ${verdictOf(review)}` : ""}`,
    sides: (path: string) => [side(id, path, left), side(id, path, right)],
  };
}

async function showFile(change: ChangeTexts, path: string | undefined, viewColumn: vscode.ViewColumn, operation?: string): Promise<void> {
  const { files } = change;
  const file = files.find((candidate) => path === undefined || candidate.path === path);
  if (file) {
    const { name, sides } = viewOf(change, operation);
    const part = files.length > 1 ? `file ${files.indexOf(file) + 1} of ${files.length} in ` : "";
    const options = { preserveFocus: true, preview: true, viewColumn };
    await vscode.commands.executeCommand("vscode.diff", ...sides(file.path), `${titleOf({ files: [file] })} (${part}${name})`, options);
  }
}

/** Where a change is already in view. */
function changeColumn(): vscode.ViewColumn | undefined {
  return vscode.window.tabGroups.all.find((group) => changeIn(group.activeTab) !== undefined)?.viewColumn;
}

export function changeOf(uri: vscode.Uri): string | undefined {
  return uri.scheme === scheme ? (new URLSearchParams(uri.query).get("change") ?? undefined) : undefined;
}

/** The change that a tab shows. VS Code tells nothing of a diff of several files but its title. */
export function changeIn(tab?: vscode.Tab): string | undefined {
  if (tab?.input instanceof vscode.TabInputTextDiff) {
    return changeOf(tab.input.modified);
  }
  return tab?.input instanceof vscode.TabInputText ? undefined : / more \(\w+ change (\w+)[,)]/.exec(tab?.label ?? "")?.[1];
}
