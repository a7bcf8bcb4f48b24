// Commands and Git see only the disk. VS Code does the saving, and the person's own typing is saved only at their word.
import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient";
import { visibleLine } from "./inert";

/** Makes the server's edit, and saves the documents that had no unsaved text before it. */
export async function savingAfter(edit: WorkspaceEdit, apply: () => Promise<{ applied: boolean }>): Promise<{ applied: boolean }> {
  const uris = (edit.documentChanges ?? []).flatMap((change) => ("textDocument" in change ? change.textDocument.uri : []));
  const clean = documentsAt(uris).filter(({ isDirty }) => !isDirty).map((document) => ({ document, version: document.version }));
  const result = await apply();
  if (result.applied) {
    // The edit is one version. Any more is typing.
    await saveAll(clean.filter(({ document, version }) => document.version === version + 1).map(({ document }) => document));
  }
  return result;
}

export function documentsAt(uris: string[]): vscode.TextDocument[] {
  const wanted = uris.map((uri) => vscode.Uri.parse(uri).toString());
  return vscode.workspace.textDocuments.filter(({ uri }) => wanted.includes(uri.toString()));
}

/** Reports whether all are saved now. VS Code itself says why one is not. */
export async function saveAll(documents: vscode.TextDocument[]): Promise<boolean> {
  await Promise.allSettled(documents.map(save));
  return documents.every(({ isDirty }) => !isDirty);
}

/** A save that auto-save overtakes ends before the file is written, so it is asked for again. */
async function save(document: vscode.TextDocument): Promise<void> {
  const mostTries = 4;
  const { version } = document;
  for (let tries = 0; tries < mostTries && document.isDirty && document.version === version; tries++) {
    await document.save();
  }
}

/** Offers to save before work that reads the disk, and reports whether to go on. */
export async function settleUnsaved(): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && vscode.workspace.getWorkspaceFolder(uri));
  if (unsaved.length === 0) {
    return true;
  }
  const names = visibleLine(unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri)).join(", "));
  const saving = { label: "Save and continue", description: names };
  const choice = await vscode.window.showQuickPick([saving, { label: "Continue without saving" }], {
    placeHolder: "This uses the files on disk, and some have unsaved edits",
  });
  return choice === saving ? saveAll(unsaved) : choice !== undefined;
}
