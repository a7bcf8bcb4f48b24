// The palette commands that need something typed or picked first.
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { linkless, visibleLine } from "./inert";
import { counted } from "./outcome";
import { chooseFolder, currentPlace, folderOf, plainRange } from "./place";
import type { StoredConversation } from "./protocol";
import { settleUnsaved } from "./saving";
import type { Server } from "./server";
import type { Work } from "./work";

export interface Named {
  name: string;
  description?: string;
}

interface Input extends Named {
  type: string;
  default: string | number | boolean | null;
  choices?: string[];
}

interface Workflow extends Named {
  source: string;
  /** Set when another of the same name comes first. */
  hidden?: boolean;
  inputs: Input[] | null;
}

export async function editSelection(work: Work): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    void vscode.window.showInformationMessage("Select some code in one of the project's files first.");
    return;
  }
  const range = editor.selection.isEmpty ? editor.document.lineAt(editor.selection.active).range : editor.selection;
  const task = await vscode.window.showInputBox({ title: "Edit Selection", prompt: "What should change?", ignoreFocusOut: true });
  if (task?.trim()) {
    await work.ask({ task: `Edit the selection: ${task}`, uri: editor.document.uri.toString(), range: plainRange(range) });
  }
}

export async function runCommand(server: Server, work: Work): Promise<void> {
  const folder = await chooseFolder();
  if (!folder) {
    return;
  }
  const { commands } = await server.operate<{ commands: { name: string; argv: string[] }[] }>("command.list", {}, folder.uri);
  const choices = commands.map(({ name, argv }) => ({ name, description: argv.join(" ") }));
  const command = await pick(choices, "Which command?", "No commands were detected. Define them in .localagent/commands.toml.");
  if (command && (await settleUnsaved())) {
    await work.command("localagent.runCommand", { name: command.name, ...folder }, `Run ${command.name}`);
  }
}

export async function checkpoint(work: Work): Promise<void> {
  const folder = await chooseFolder();
  const message = folder && (await vscode.window.showInputBox({ title: "Git Checkpoint", prompt: "The commit message", placeHolder: "Checkpoint" }));
  if (message !== undefined && (await settleUnsaved())) {
    await work.command("localagent.checkpoint", { message, ...folder }, "Git checkpoint");
  }
}

export async function runWorkflow(server: Server, work: Work): Promise<void> {
  const folder = await chooseFolder();
  if (!folder) {
    return;
  }
  const { workflows } = await server.operate<{ workflows: Workflow[] }>("workflow.list", {}, folder.uri);
  const named = workflows.map((each) => (each.hidden ? { ...each, name: `${each.source}:${each.name}` } : each));
  const workflow = await pick(named, "Which workflow?", "There are no workflows. Write one with: localagent workflow new");
  if (!workflow) {
    return;
  }
  const inputs: Record<string, string> = {};
  for (const input of workflow.inputs ?? []) {
    const value = await askFor(input);
    if (value === undefined) {
      return;
    }
    inputs[input.name] = value;
  }
  if (await settleUnsaved()) {
    await work.command("localagent.runWorkflow", { name: workflow.name, inputs, ...folder }, `Run the workflow ${workflow.name}`);
  }
}

async function askFor(input: Input): Promise<string | undefined> {
  const title = visibleLine(input.name);
  const usual = String(input.default ?? "");
  const choices = input.choices ?? (input.type === "boolean" ? ["true", "false"] : undefined);
  if (!choices) {
    return vscode.window.showInputBox({ title, prompt: linkless(input.description ?? ""), value: usual, ignoreFocusOut: true });
  }
  const usualFirst = choices.toSorted((a, b) => Number(b === usual) - Number(a === usual));
  return (await pick(usualFirst.map((name) => ({ name })), `${title}: ${visibleLine(input.description ?? "")}`, ""))?.name;
}

export async function askInSandbox(work: Work): Promise<void> {
  const place = currentPlace() ?? (await chooseFolder());
  const box = { title: "Start Task in a Sandbox", prompt: "What should be done? You review it all at the end.", ignoreFocusOut: true };
  const task = place && (await vscode.window.showInputBox(box));
  if (task?.trim()) {
    await work.askInSandbox({ task, ...place });
  }
}

export async function openConversation(server: Server, work: Work): Promise<void> {
  const place = await chooseFolder();
  if (!place) {
    return;
  }
  const folder = folderOf(place.uri);
  interface Listed { id: string; title: string; updated: string; turns: number }
  const { conversations } = await server.operate<{ conversations: Listed[] }>("history.list", {}, folder);
  const choices = conversations.map(({ id, title, updated, turns }) => ({
    id, name: title || "(empty)", description: `${counted(turns, "turn")}, ${new Date(updated).toLocaleString()}`,
  }));
  const chosen = await pick(choices, "Which conversation?", "This project has no conversation yet.");
  if (chosen) {
    await work.open({ id: chosen.id, folder });
  }
}

/** Turns count from 1. */
export async function chooseTurn(server: Server, { bookmark: { id, folder } }: Conversation): Promise<number | undefined> {
  const stored = id === undefined ? undefined : await server.operate<StoredConversation>("history.show", { id }, folder);
  const choices = (stored?.turns ?? []).map(({ task, changed }, at) => ({
    turn: at + 1, name: `${at + 1}. ${task.split("\n")[0] ?? ""}`, description: changed ? "changed files" : "",
  }));
  return (await pick(choices.reverse(), "Rewind to before which turn?", "This conversation has no turn yet."))?.turn;
}

export async function remember(work: Work): Promise<void> {
  const folder = await chooseFolder();
  const text = folder && (await vscode.window.showInputBox({ title: "Add Note to Memory", prompt: "What should later tasks know?" }));
  if (!text?.trim()) {
    return;
  }
  const scopes = [{ name: "project", description: "this project only" }, { name: "personal", description: "all your projects" }];
  const scope = await pick(scopes, "Where does it apply?", "");
  if (scope) {
    await work.operation("memory.add", { text, scope: scope.name }, folder?.uri);
  }
}

export async function pick<Choice extends Named>(choices: Choice[], placeHolder: string, none: string): Promise<Choice | undefined> {
  if (choices.length === 0) {
    void vscode.window.showInformationMessage(none);
    return undefined;
  }
  const items = choices.map((choice) => ({ label: visibleLine(choice.name), description: visibleLine(choice.description ?? ""), choice }));
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.choice;
}
