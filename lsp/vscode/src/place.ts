// Which file, lines and workspace folder a request is about.
import * as vscode from "vscode";
import type { Position, Range } from "vscode-languageclient";

export interface Place {
  uri: string;
  range?: Range;
  cursor?: Position;
}

/** The project file in view, and its selection or cursor. Given a folder, only a file of that one counts. */
export function currentPlace(folder?: string): Place | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const editor = [activeTextEditor, ...visibleTextEditors].find(
    (candidate) => candidate?.document.uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(candidate.document.uri),
  );
  const uri = editor?.document.uri.toString();
  if (!editor || uri === undefined || (folder !== undefined && folderOf(uri) !== folder)) {
    return undefined;
  }
  const range = plainRange(editor.selection);
  return editor.selection.isEmpty ? { uri, cursor: range.start } : { uri, range };
}

/** VS Code's own Range turns into an array in JSON. */
export function plainRange({ start, end }: vscode.Range): Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

export function describePlace({ uri, range, cursor }: Partial<Place>): string | undefined {
  if (uri === undefined || uri === folderOf(uri)) {
    return undefined;
  }
  const path = vscode.workspace.asRelativePath(vscode.Uri.parse(uri));
  if (!range) {
    return cursor ? `${path}, line ${cursor.line + 1}` : path;
  }
  const first = range.start.line + 1;
  const last = range.end.line + (range.end.character === 0 ? 0 : 1);
  return last > first ? `${path}:${first}-${last}` : `${path}:${first}`;
}

export function folderOf(uri?: string): string | undefined {
  const folder = uri === undefined ? vscode.workspace.workspaceFolders?.[0] : vscode.workspace.getWorkspaceFolder(vscode.Uri.parse(uri));
  return folder?.uri.toString();
}

/** A folder's name, where there are several to tell apart. */
export function describeFolder(uri?: string): string | undefined {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.length > 1 ? folders.find((folder) => folder.uri.toString() === uri)?.name : undefined;
}

/** The folder of the file in view. With several folders and no such file, the person picks; undefined is their Escape. */
export async function chooseFolder(): Promise<{ uri?: string } | undefined> {
  if ((vscode.workspace.workspaceFolders?.length ?? 0) < 2) {
    return {};
  }
  const place = currentPlace();
  const uri = place ? folderOf(place.uri) : (await vscode.window.showWorkspaceFolderPick())?.uri.toString();
  return uri === undefined ? undefined : { uri };
}
