import assert from "node:assert/strict";
import { test } from "node:test";
import { withOffers } from "../src/hints";
import { Narrator } from "../src/narrator";
import { closing } from "../src/outcome";
import { failureOf } from "../src/protocol";
import { Questions } from "../src/questions";
import { replay, rewindOffer } from "../src/replay";
import { longestOutput, mostEntries, Transcript } from "../src/transcript";
import { sizeProblem } from "../src/view/images";

function conversation() {
  let last = 0;
  const transcript = new Transcript(() => undefined, () => ++last);
  const questions = new Questions(transcript, () => undefined);
  const ask = (question: string, choices: string[]) => questions.ask({ question }, choices);
  return { transcript, narrator: new Narrator(transcript), questions, ask };
}

test("streamed text joins up, and one result settles all the edits of a reply", () => {
  const { transcript, narrator } = conversation();
  for (const event of [
    { type: "text", text: "Let me " },
    { type: "text", text: "look." },
    { type: "tool_call", tool: "edit_file", args: { path: "a.go", old: "x" } },
    { type: "tool_call", tool: "edit_file", args: "not an object" },
    { type: "tool_result", error: { code: "no_match", message: "No match." } },
    { type: "text", text: "Sorry." },
  ]) {
    narrator.tell(event);
  }
  assert.deepEqual(transcript.all(), [
    { id: 1, kind: "answer", text: "Let me look." },
    { id: 2, kind: "tool", text: "edit_file a.go", state: "failed", error: undefined },
    { id: 3, kind: "tool", text: "edit_file", state: "failed", error: "No match." },
    { id: 4, kind: "answer", text: "Sorry." },
  ]);
});

test("a sub-agent's work is marked, and is not the answer", () => {
  const { transcript, narrator } = conversation();
  for (const event of [
    { type: "todo", todo: [{ text: "Review", done: false }] },
    { type: "tool_call", tool: "delegate", args: { profile: "reviewer" } },
    { type: "tool_call", tool: "read_file", agent: "reviewer" },
    { type: "tool_result", agent: "reviewer" },
    { type: "text", text: "Fine.", agent: "reviewer" },
    { type: "agent", text: "Fine.", agent: "reviewer" },
  ]) {
    narrator.tell(event);
  }
  assert.equal(narrator.answered, false);
  assert.deepEqual(transcript.all(), [
    { id: 1, kind: "output", text: "[ ] 1. Review" },
    { id: 2, kind: "tool", text: "delegate reviewer", state: "running" },
    { id: 3, kind: "tool", text: "reviewer| read_file", state: "done", error: undefined },
    { id: 4, kind: "note", tone: "plain", text: "reviewer| Fine." },
  ]);
});

test("endless output keeps its end", () => {
  const { transcript, narrator } = conversation();
  for (let line = 0; line < 100_000; line++) {
    narrator.tell({ type: "output", text: `line ${line}\n` });
  }
  const [entry] = transcript.all();
  assert.ok(entry?.kind === "output" && entry.text.length <= longestOutput);
  assert.match(entry.text, /^\[earlier output left out\][^]*line 99999\n$/);
});

test("an open question outlasts a full transcript and a new conversation", () => {
  const { transcript, questions } = conversation();
  const { id } = questions.ask({ question: "Run it?" }, ["Yes", "No"]);
  for (let count = 0; count < 2 * mostEntries; count++) {
    transcript.add({ kind: "answer", text: "more" });
  }
  assert.equal(transcript.all().length, mostEntries);
  transcript.clear();
  assert.deepEqual(transcript.all().map((entry) => entry.id), [id]);
});

test("a question takes only its own first answer, and no choice when withdrawn", async () => {
  const { questions, ask } = conversation();
  const [first, second, third] = [ask("A?", ["Yes", "No"]), ask("B?", ["Yes", "Always", "No"]), ask("C?", ["Yes"])];
  questions.answer(first.id, 7);
  questions.answer(first.id, 1);
  questions.answer(first.id, 0);
  questions.refuse(second.id);
  questions.refuse(third.id);
  questions.withdrawAll();
  questions.answer(third.id, 0);
  assert.deepEqual(await Promise.all([first.answer, second.answer, third.answer]), [{ title: "No" }, { title: "No" }, undefined]);
});

test("a reason goes only with the choice that refuses, and stays on the closed question", async () => {
  const { transcript, questions, ask } = conversation();
  const asked = [ask("A?", ["Yes", "Always", "No"]), ask("B?", ["Yes", "No"]), ask("C?", ["Yes"])] as const;
  questions.refuse(asked[0].id, " Yes\n");
  questions.refuse(asked[1].id, " ");
  questions.refuse(asked[2].id, "Too risky.");
  questions.withdrawAll();
  assert.deepEqual(await Promise.all(asked.map(({ answer }) => answer)), [{ title: "No", reason: "Yes" }, { title: "No" }, undefined]);
  assert.deepEqual(transcript.all().map((entry) => entry.kind === "question" && [entry.outcome, entry.reason]), [
    ["No", "Yes"], ["No", undefined], ["Withdrawn", undefined],
  ]);
});

test("a declined call is marked, without the words that were meant for the model", () => {
  const { transcript, narrator } = conversation();
  const declined = { type: "tool_result", tool: "edit_file", error: { code: "declined", message: "The person said no to: write a.go." } };
  for (const event of [{ type: "tool_call", tool: "edit_file", args: { path: "a.go" } }, declined, declined]) {
    narrator.tell(event);
  }
  assert.deepEqual(transcript.all(), [
    { id: 1, kind: "tool", text: "edit_file a.go", state: "failed", error: undefined },
    { id: 2, kind: "tool", text: "edit_file", state: "failed", error: undefined },
  ]);
});

test("a question is stale only while its change is", () => {
  const { transcript, questions } = conversation();
  questions.ask({ question: "Apply?", change: "aa" }, ["Yes", "No"]);
  questions.ask({ question: "Apply?", change: "bb" }, ["Yes", "No"]);
  const stale = () => transcript.all().map((entry) => entry.kind === "question" && entry.stale === true);
  questions.markStale((change) => change === "bb");
  assert.deepEqual(stale(), [false, true]);
  questions.markStale(() => false);
  assert.deepEqual(stale(), [false, false]);
});

test("a hint's command becomes a button only where the editor has one", () => {
  assert.deepEqual(withOffers("Applied change ab12. Undo it with: localagent change undo ab12\nThe rest is pending."), {
    text: "Applied change ab12.\nThe rest is pending.", offers: [{ title: "Undo", remedy: "undo", subject: "ab12" }],
  });
  assert.deepEqual(withOffers("Rewind to turn 1, or take back its files with: localagent change undo --run r1"), {
    text: "Rewind to turn 1, or take back its files.", offers: [{ title: "Undo", remedy: "undoRun", subject: "r1" }],
  });
  assert.deepEqual(withOffers("Release it with: localagent stop release").text, "");
  for (const text of ["Store it with: localagent secret set openai", "See: localagent change undo ab12; rm x", ""]) {
    assert.deepEqual(withOffers(text), { text, offers: [] });
  }
});

test("a stored conversation is shown by turns, without the harness's messages or a killed turn's rewind", () => {
  const files = [{ path: "a.go", uri: "", status: "modified", added: 1, removed: 1 }];
  const entries = replay({
    title: "Fix it",
    turns: [{ run: "r1", task: "Fix it", ended: "cancelled" }],
    messages: [
      { role: "user", content: "a.go is: ...\n\nTask: Fix it", task: "Fix it", turn: 1 },
      { role: "assistant", content: "", calls: [
        { name: "edit_file", arguments: '{"path":"a.go"}' }, { name: "read_file", arguments: "{" },
      ] },
      { role: "tool", content: "Applied." },
      { role: "assistant", content: "(interrupted)", harness: true },
      { role: "user", content: "Killed", task: "Killed", turn: 2 },
    ],
  }, [{ id: "aa", status: "applied", stale: false, run: "r1", folder: "", time: "", files }]);
  assert.deepEqual(entries, [
    { kind: "task", text: "Fix it", offers: [rewindOffer(1)] },
    { kind: "tool", text: "edit_file a.go", state: "earlier" },
    { kind: "tool", text: "read_file", state: "earlier" },
    { kind: "receipt", rows: [{ label: "Changed", text: "a.go (+1 −1)", change: "aa" }, { label: "Ended", text: "cancelled" }] },
    { kind: "task", text: "Killed", offers: [] },
  ]);
});

test("a pasted image is refused past its own limit, or the task's", () => {
  const held = [{ name: "a.png", data: "A".repeat(32 << 20) }]; // 24 MiB
  assert.equal(sizeProblem([], { name: "b.png", size: 20 << 20 }), undefined);
  assert.match(sizeProblem([], { name: "b.png", size: (20 << 20) + 1 }) ?? "", /^b.png was not added: an image can have 20 MiB/);
  assert.equal(sizeProblem(held, { name: "b.png", size: 16 << 20 }), undefined);
  assert.match(sizeProblem(held, { name: "b.png", size: (16 << 20) + 1 }) ?? "", /a task takes 40 MiB/);
});

test("a failed run shows the cause, the hint and the receipt", () => {
  const receipt = {
    changes: [{ id: "aa", status: "pending", files: [{ path: "a.go", status: "modified", added: 2, removed: 1 }] }],
    commands: [{ name: "test", argv: ["go", "test"], exit_code: 1, seconds: 0.25 }],
    refusals: [{ kind: "read", target: ".env", code: "denied", rule: "credentials" }],
    checkpoints: [], changed: false, model: "m", steps: 1, prompt_tokens: 0, reply_tokens: 0, seconds: 2,
  };
  const failure = failureOf({ data: { code: "limit", message: "Out of steps.", hint: "Allow more.", result: { receipt, conversation: "c" } } });
  assert.deepEqual(closing(failure.result, failure), [
    { kind: "note", tone: "error", text: "Out of steps.", hint: "Allow more." },
    { kind: "receipt", rows: [
      { label: "Changed", text: "nothing" },
      { label: "Proposed", text: "a.go (+2 −1)", change: "aa" },
      { label: "Ran", text: "go test: failed with status 1 (0.3 s)" },
      { label: "Not done", text: "read .env (denied by credentials)" },
      { label: "Model", text: "m: 1 step, 2.0 s" },
    ] },
  ]);
});
