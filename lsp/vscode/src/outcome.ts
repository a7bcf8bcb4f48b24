// Puts the server's results into words. No model's words go into them.
import { withOffers } from "./hints";
import { isRecord } from "./protocol";
import type { Check, CommandNote, Deeds, Failure, FileNote, Receipt, Review, RunOutcome, WorkflowRun } from "./protocol";
import type { Content, Offer, Row } from "./transcript";

type Note = Content & { kind: "note" };

const otherModel: Offer = { title: "Choose a model...", remedy: "chooseModel" };

/** The way on from some kinds of failure, whatever their hint says. */
const offersByCode: Record<string, Offer | undefined> = {
  unavailable: otherModel,
  invalid_configuration: otherModel,
  disconnected: { title: "Show log", remedy: "showLog" },
};

export function isRun(result: unknown): result is RunOutcome {
  return isRecord(result) && isRecord(result.receipt) && typeof result.conversation === "string";
}

/** The entries that close a piece of work. */
export function closing(result: unknown, failure?: Failure): Content[] {
  if (isRecord(result) && "exit_code" in result && (!failure || failure.code === "command_failed")) {
    const command = result as unknown as CommandNote;
    return [{ kind: "note", tone: failure ? "error" : "good", text: `${command.name} ${endingOf(command)}.` }];
  }
  const entries: Content[] = failure ? [failureNote(failure)] : [];
  if (isRun(result)) {
    const { changed, run } = result.receipt;
    const undo: Offer = { title: "Undo", remedy: "undoRun", subject: run };
    entries.push({ kind: "receipt", rows: receiptRows(result.receipt), ...(changed && { offers: [undo] }) });
  } else if (isRecord(result) && Array.isArray(result.checks)) {
    entries.push({ kind: "receipt", rows: (result.checks as Check[]).flatMap(checkRows) });
  } else if (isRecord(result) && Array.isArray(result.steps)) {
    entries.push({ kind: "receipt", rows: workflowRows(result as unknown as WorkflowRun) });
  } else if (!failure) {
    entries.push(note(isRecord(result) && result.engaged === true ? "warning" : "good", summary(result)));
  }
  return entries;
}

/** A note of the server's words, with buttons for the commands that they name. */
export function note(tone: Note["tone"], said: string, hinted = "", more?: Offer): Note {
  const [text, hint] = [withOffers(said), withOffers(hinted)];
  const offers = [...text.offers, ...hint.offers];
  if (more && !offers.some(({ remedy }) => remedy === more.remedy)) {
    offers.push(more);
  }
  return { kind: "note", tone, text: text.text, ...(hint.text !== "" && { hint: hint.text }), ...(offers.length > 0 && { offers }) };
}

function failureNote({ code, message, hint }: Failure): Content {
  if (code === "cancelled") {
    return { kind: "note", tone: "plain", text: "Cancelled." };
  }
  if (code === "declined") {
    return note("plain", message);
  }
  return note(code === "needs_confirmation" ? "plain" : "error", message, hint, offersByCode[code]);
}

function checkRows({ name, status, detail, fix }: Check): Row[] {
  return [{ label: name, text: `${status}: ${detail}` }, ...(fix ? [{ label: "", text: fix }] : [])];
}

export function verdictOf({ verdict }: Pick<Review, "verdict">): string {
  return verdict.replace("_", " ");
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
  if (typeof result.turns === "number" && Array.isArray(result.files)) {
    return [`Rewound, with ${counted(result.files.length, "file")} put back.`, ...strings(result.notes)].join("\n");
  }
  return strings(result.message, result.warnings, result.notes).join("\n") || "Done.";
}

function strings(...values: unknown[]): string[] {
  return values.flat().filter((value) => typeof value === "string");
}

function receiptRows(receipt: Receipt): Row[] {
  const { verdict, verdict_reason: reason = "" } = receipt;
  const hasWork = receipt.changed || Boolean(receipt.sandbox && receipt.changes?.length);
  const tokens = receipt.prompt_tokens + receipt.reply_tokens > 0 ? `, ${receipt.prompt_tokens} tokens in, ${receipt.reply_tokens} out` : "";
  return [
    ...(receipt.changed || receipt.commands?.some((command) => unrecorded(command).length > 0) ? [] : [{ label: "Changed", text: "nothing" }]),
    ...deedRows(receipt),
    ...(receipt.attempts?.length ? [{ label: "Tried", text: counted(receipt.attempts.length, "candidate") }] : []),
    ...(verdict && hasWork ? [{ label: "Verdict", text: `${verdictOf({ verdict })}: ${reason}` }] : []),
    ...(receipt.notes?.length ? [{ label: "Notes", text: receipt.notes.map(({ id }) => id).join(", ") }] : []),
    { label: "Model", text: `${receipt.model}: ${counted(receipt.steps, "step")}, ${receipt.seconds.toFixed(1)} s${tokens}` },
  ];
}

function workflowRows({ name, status, steps, rollback }: WorkflowRun): Row[] {
  return [
    { label: "Workflow", text: `${name}: ${status}` },
    ...steps.flatMap((step) => [
      ...deedRows(step),
      ...(step.sandbox && step.changes?.length ? [{ label: "Verdict", text: `${verdictOf(step.sandbox)}: ${step.sandbox.reason}` }] : []),
    ]),
    ...(rollback?.message ? [{ label: "Rollback", text: rollback.message }] : []),
  ];
}

export function deedRows({ changes, commands, checkpoints, refusals, hosts }: Deeds): Row[] {
  const rows: Row[] = [];
  for (const { id, status, files, command, unattributed } of changes ?? []) {
    if (status === "applied" || status === "pending") {
      const maker = unattributed ? `, while the ${command} command ran` : `, by the ${command} command`;
      const text = describeFiles(files) + (command ? maker : "");
      rows.push({ label: status === "applied" ? "Changed" : "Proposed", text, change: id });
    }
  }
  for (const command of commands ?? []) {
    rows.push({ label: "Ran", text: `${command.argv.join(" ")}: ${endingOf(command)}` });
    rows.push(...unrecorded(command).map((text) => ({ label: "Changed", text })));
  }
  if (hosts?.length) {
    rows.push({ label: "Network", text: hosts.join(", ") });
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

function endingOf({ timed_out, reason, exit_code, seconds }: CommandNote): string {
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
