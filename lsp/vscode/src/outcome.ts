// Puts the server's results into words. No model's words go into them.
import { isRecord, type CommandNote, type Deeds, type Failure, type FileNote, type Receipt, type RunOutcome, type WorkflowRun } from "./protocol";
import type { Content, Row } from "./transcript";

export function isRun(result: unknown): result is RunOutcome {
  return isRecord(result) && isRecord(result.receipt) && typeof result.conversation === "string";
}

/** The entries that close a piece of work. */
export function closing(result: unknown, failure?: Failure): Content[] {
  if (isRecord(result) && "exit_code" in result && (!failure || failure.code === "command_failed")) {
    const command = result as unknown as CommandNote;
    return [{ kind: "note", tone: failure ? "error" : "good", text: `${command.name} ${verdict(command)}.` }];
  }
  const entries: Content[] = failure ? [failureNote(failure)] : [];
  if (isRun(result)) {
    entries.push({ kind: "receipt", rows: receiptRows(result.receipt) });
  } else if (isRecord(result) && Array.isArray(result.steps)) {
    entries.push({ kind: "receipt", rows: workflowRows(result as unknown as WorkflowRun) });
  } else if (!failure) {
    entries.push({ kind: "note", tone: isRecord(result) && result.engaged === true ? "warning" : "good", text: summary(result) });
  }
  return entries;
}

function failureNote({ code, message, hint }: Failure): Content {
  if (code === "cancelled") {
    return { kind: "note", tone: "plain", text: "Cancelled." };
  }
  return code === "declined" ? { kind: "note", tone: "plain", text: message } : { kind: "note", tone: "error", text: message, hint };
}

function summary(result: unknown): string {
  if (!isRecord(result)) {
    return "Done.";
  }
  if (typeof result.commit === "string" && result.commit !== "") {
    return `Committed ${result.commit.slice(0, 12)} on ${String(result.branch)}.`;
  }
  if (typeof result.engaged === "boolean") {
    return `The emergency stop is ${result.engaged ? "engaged" : "released"}.`;
  }
  if (typeof result.merged === "boolean") {
    return result.merged ? "Merged with a note that says the same." : "Added to memory.";
  }
  const lines = [result.message, result.warnings, result.notes].flat().filter((line) => typeof line === "string");
  return lines.join("\n") || "Done.";
}

function receiptRows(receipt: Receipt): Row[] {
  const tokens = receipt.prompt_tokens + receipt.reply_tokens > 0 ? `, ${receipt.prompt_tokens} tokens in, ${receipt.reply_tokens} out` : "";
  return [
    ...(receipt.changed || receipt.commands?.some((command) => unrecorded(command).length > 0) ? [] : [{ label: "Changed", text: "nothing" }]),
    ...deedRows(receipt),
    ...(receipt.notes?.length ? [{ label: "Notes", text: receipt.notes.map(({ id }) => id).join(", ") }] : []),
    { label: "Model", text: `${receipt.model}: ${counted(receipt.steps, "step")}, ${receipt.seconds.toFixed(1)} s${tokens}` },
  ];
}

function workflowRows({ name, status, steps, rollback }: WorkflowRun): Row[] {
  return [
    { label: "Workflow", text: `${name}: ${status}` },
    ...steps.flatMap(deedRows),
    ...(rollback?.message ? [{ label: "Rollback", text: rollback.message }] : []),
  ];
}

function deedRows({ changes, commands, checkpoints, refusals, hosts, sandbox }: Deeds): Row[] {
  const rows: Row[] = [];
  for (const { id, status, files, command, unattributed } of changes ?? []) {
    if (status === "applied" || status === "pending") {
      const maker = unattributed ? `, while the ${command} command ran` : `, by the ${command} command`;
      const text = describeFiles(files) + (command ? maker : "");
      rows.push({ label: status === "applied" ? "Changed" : "Proposed", text, change: id });
    }
  }
  for (const command of commands ?? []) {
    rows.push({ label: "Ran", text: `${command.argv.join(" ")}: ${verdict(command)}` });
    rows.push(...unrecorded(command).map((text) => ({ label: "Changed", text })));
  }
  if (hosts?.length) {
    rows.push({ label: "Network", text: hosts.join(", ") });
  }
  if (sandbox && changes?.length) {
    rows.push({ label: "Verdict", text: `${sandbox.verdict.replace("_", " ")}: ${sandbox.reason}` });
  }
  for (const hash of checkpoints ?? []) {
    rows.push({ label: "Committed", text: hash.slice(0, 12) });
  }
  for (const { kind, target, code, rule } of refusals ?? []) {
    rows.push({ label: "Not done", text: `${kind} ${target} (${code === "denied" ? `denied by ${rule}` : code.replaceAll("_", " ")})` });
  }
  return rows;
}

/** What a command did, or may have done, that no change holds. */
function unrecorded({ ignored_files, lost, unchecked }: CommandNote): string[] {
  return [
    ...(unchecked ? [`not checked: ${unchecked}`] : []),
    ...(lost?.length ? [`${lost.join(", ")}; no copy was kept`] : []),
    ...(ignored_files ? [counted(ignored_files, "ignored file")] : []),
  ];
}

function verdict({ timed_out, reason, exit_code, seconds }: CommandNote): string {
  const ending = timed_out ? "timed out" : reason ? `failed: ${reason}` : exit_code === 0 ? "passed" : `failed with status ${exit_code}`;
  return `${ending} (${seconds.toFixed(1)} s)`;
}

function describeFiles(files: FileNote[]): string {
  const mostNamed = 5;
  const names = files.slice(0, mostNamed).map((file) => `${file.path} (${extent(file)})`);
  return names.join(", ") + (files.length > mostNamed ? ` and ${files.length - mostNamed} more` : "");
}

export function extent(file: FileNote): string {
  return file.status === "modified" ? `+${file.added} −${file.removed}` : file.status;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
