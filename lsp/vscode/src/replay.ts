// Turns a stored conversation into entries of the transcript.
import { describeCall } from "./narrator";
import { deedRows } from "./outcome";
import type { Change, StoredConversation } from "./protocol";
import type { Content, Offer } from "./transcript";

export function rewindOffer(turn: number): Offer {
  return { title: "Rewind to here...", remedy: "rewind", subject: String(turn) };
}

export function replay({ messages, turns = [] }: StoredConversation, changes: readonly Change[]): Content[] {
  const entries: Content[] = [];
  let current = 0;

  function closeTurn(): void {
    const turn = turns[current - 1];
    if (!turn) {
      return;
    }
    // The turns of a chat share one run, and its changes are shown after the last of them.
    const own = turns[current]?.run === turn.run ? [] : changes.filter(({ run }) => run === turn.run).reverse();
    const rows = deedRows({ changes: own, commands: turn.commands });
    if (turn.ended !== "answered") {
      rows.push({ label: "Ended", text: turn.ended.replaceAll("_", " ") });
    }
    if (rows.length > 0) {
      entries.push({ kind: "receipt", rows });
    }
  }

  for (const { role, content, calls = [], turn, task } of messages.filter(({ harness }) => !harness)) {
    // A turn that was killed has the number of the one after it.
    if (turn !== undefined && turn !== current) {
      closeTurn();
      current = turn;
    }
    if (role === "user") {
      entries.push({ kind: "task", text: task ?? content, offers: turn !== undefined && turn <= turns.length ? [rewindOffer(turn)] : [] });
    } else if (role === "assistant" && content.trim() !== "") {
      entries.push({ kind: "answer", text: content });
    }
    for (const call of calls) {
      entries.push({ kind: "tool", text: describeCall({ tool: call.name, args: parsed(call.arguments) }), state: "earlier" });
    }
  }
  closeTurn();
  return entries;
}

/** A model's arguments are stored as it wrote them, valid or not. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
