import * as vscode from "vscode";
import { Changes, describe, titleOf, type ChangeRow } from "./changes";
import { changeIn, changeOf, Diffs } from "./diffs";
import type { Panel } from "./panel";
import type { Change } from "./protocol";
import type { Server } from "./server";
import type { Work } from "./work";

/** What a command is given: a row by the tree, a URI by an editor's title, an id by a button, or nothing by the palette. */
export type Subject = ChangeRow | vscode.Uri | string | undefined;

/** The changes that each command is for. */
const needs = { apply: "pending", reject: "pending", undo: "applied", redo: "undone", finish: "lost" };

/** Showing, applying, rejecting, undoing and redoing changes. */
export class Review implements vscode.Disposable {
  readonly diffs: Diffs;
  private readonly changes: Changes;
  private readonly subscriptions: vscode.ExtensionContext["subscriptions"];
  private known: readonly Change[] = [];

  constructor(
    server: Server,
    private readonly work: Work,
    private readonly panel: Panel,
  ) {
    this.diffs = new Diffs(server);
    this.changes = new Changes(server);
    this.subscriptions = [
      this.diffs,
      this.changes,
      this.changes.onDidChangeTreeData(() => this.listed()),
      // A document that is reverted may take an applied change with it.
      vscode.workspace.onDidChangeTextDocument(({ document }) => !document.isDirty && this.isChanged(document.uri) && this.refresh()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.chooseButtons()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.chooseButtons()),
    ];
  }

  refresh(): void {
    void this.changes.refresh();
  }

  async show(subject: Subject): Promise<void> {
    const id = await this.choose(subject);
    if (id !== undefined) {
      await this.diffs.open(id, typeof subject === "object" && "change" in subject ? subject.file?.path : undefined);
    }
  }

  async decide(verb: keyof typeof needs, subject: Subject): Promise<void> {
    const id = await this.choose(subject, needs[verb]);
    if (id === undefined) {
      return;
    }
    const question = this.work.question(id);
    if (question === undefined) {
      await this.work.command(`localagent.${verb}`, { id, uri: this.changes.find(id)?.folder });
    } else if (verb === "reject") {
      question.conversation.questions.refuse(question.id);
    } else {
      // Any extension can run a command, so a command never says yes.
      await this.focusQuestion(id);
    }
  }

  /** Shows the question about a change, or the first of all, and gives it the keyboard. */
  async focusQuestion(change?: string): Promise<void> {
    const question = this.work.question(change);
    if (question) {
      this.work.show(question.conversation);
      await this.panel.focus(question.id);
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async choose(subject: Subject, status?: string): Promise<string | undefined> {
    if (typeof subject === "string") {
      return subject;
    }
    if (subject && "change" in subject) {
      return subject.change.id;
    }
    const shown = this.changes.find((subject && changeOf(subject)) ?? changeIn(vscode.window.tabGroups.activeTabGroup.activeTab));
    if (shown && shown.status === status) {
      return shown.id;
    }
    const items = this.changes.all
      .filter((change) => status === undefined || change.status === status || (change.lost && status === "lost"))
      .map((change) => ({ label: titleOf(change), description: describe(change), id: change.id }));
    if (items.length === 0) {
      void vscode.window.showInformationMessage(`There are no ${status === undefined ? "" : `${status} `}changes.`);
      return undefined;
    }
    return (await vscode.window.showQuickPick(items, { placeHolder: "Which change?", matchOnDescription: true }))?.id;
  }

  private isChanged(uri: vscode.Uri): boolean {
    const isIt = (file: { uri: string }) => vscode.Uri.parse(file.uri).fsPath === uri.fsPath;
    return uri.scheme === "file" && this.changes.all.some(({ files }) => files.some(isIt));
  }

  private listed(): void {
    this.work.all.forEach(({ questions }) => questions.markStale((id) => this.changes.find(id)?.stale ?? false));
    this.diffs.close(this.known.filter(({ id, status }) => this.changes.find(id)?.status !== status).map(({ id }) => id));
    this.known = this.changes.all;
    this.chooseButtons();
  }

  private chooseButtons(): void {
    const { activeTabGroup, all } = vscode.window.tabGroups;
    const shown = [activeTabGroup, ...all].map((group) => changeIn(group.activeTab)).find((id) => id !== undefined);
    void vscode.commands.executeCommand("setContext", "localagent.shownChange", this.changes.find(shown)?.status);
  }
}
