// How each entry of the transcript looks.
import { visibleLine } from "../inert";
import { extent } from "../outcome";
import type { FileDiff } from "../protocol";
import type { Entry, FromView } from "../transcript";
import { button, element } from "./dom";
import { renderMarkdown } from "./markdown";

type Send = (message: FromView) => void;

/** How long a new question ignores clicks, so that one meant for the last does not answer it. */
const settlingTime = 400;

export function render(entry: Entry, send: Send): HTMLElement {
  switch (entry.kind) {
    case "task":
      return element("section", "task", entry.text, entry.place && element("div", "dim", entry.place));
    case "answer":
      return refill(element("section", "answer"), entry);
    case "reasoning":
      return element("details", "reasoning", element("summary", "dim", "Reasoning"), element("div", "text dim", entry.text));
    case "output":
      return refill(element("pre", "output"), entry);
    case "tool": {
      const mark = element("span", "mark", { running: "…", done: "✓", failed: "✗" }[entry.state]);
      mark.role = "img";
      mark.ariaLabel = entry.state;
      return element("div", `tool ${entry.state}`, mark, element("div", "", visibleLine(entry.text), entry.error && element("div", "why", entry.error.split("\n")[0])));
    }
    case "note":
      return element("section", `note ${entry.tone}`, entry.text, entry.hint && element("div", "dim", entry.hint));
    case "question":
      return question(entry, send);
    case "receipt":
      return element("dl", "receipt", ...entry.rows.flatMap(({ label, text, change }) => [
        element("dt", "dim", label),
        element("dd", "", change ? button("link", visibleLine(text), () => send({ type: "showDiff", change })) : visibleLine(text)),
      ]));
  }
}

/** Shows an entry's text again, after it has grown. */
export function refill(node: HTMLElement, entry: Entry): HTMLElement {
  if (entry.kind === "answer") {
    node.innerHTML = renderMarkdown(entry.text);
  } else if (entry.kind === "output") {
    node.replaceChildren(element("span", "", entry.text));
    node.tabIndex = 0;
  } else if (entry.kind === "reasoning") {
    node.lastElementChild?.replaceWith(element("div", "text dim", entry.text));
  }
  return node;
}

function question({ id, preview, choices, outcome, reason }: Entry & { kind: "question" }, send: Send): HTMLElement {
  const { change } = preview;
  const body = [
    ...(preview.details ?? []).map((line) => element("div", "detail", line)),
    ...(preview.files ?? []).map(fileDiff),
    ...(preview.warnings ?? []).map((line) => element("div", "note warning", line)),
  ];
  if (outcome !== undefined) {
    const summary = element("summary", "dim", `${preview.question} `, element("strong", "", outcome), reason && element("div", "text reason", reason));
    return element("details", "asked", summary, ...body);
  }
  const buttons = choices.map((title, choice) => button(choice === 0 ? "" : "secondary", title, () => send({ type: "answer", id, choice })));
  let why: HTMLElement | undefined;
  if (preview.origin === "model" && choices.length > 1) {
    const { box, no } = refusal(preview.review ? sendingBack : plainRefusal(choices.at(-1) ?? ""), (typed) => send({ type: "refuse", id, reason: typed }));
    buttons.splice(-1, 1, no);
    why = box;
  }
  buttons.forEach((each) => (each.disabled = true));
  setTimeout(() => buttons.forEach((each) => (each.disabled = false)), settlingTime);
  const several = preview.files?.length ?? 0;
  const diff = change && button("link", several > 1 ? `Show all ${several} files` : "Show diff", () => send({ type: "showDiff", change }));
  const card = element("section", "question", element("strong", "", preview.question), ...body, element("div", "buttons", ...buttons, diff, why));
  card.role = "group";
  card.ariaLabel = visibleLine(preview.question);
  card.tabIndex = -1;
  return card;
}

/** The words of a refusal: its button without a reason and with one, and its empty box. */
interface Wording {
  bare: string;
  reasoned: string;
  placeholder: string;
}

const sendingBack: Wording = { bare: "No, drop it", reasoned: "Send it back", placeholder: "Say what is wrong, and let the model go on" };

function plainRefusal(title: string): Wording {
  return { bare: title, reasoned: `${title}, with this reason`, placeholder: "No, and tell the model why" };
}

/** A box for a reason, and the button that refuses with whatever is in it. Enter in the box does too. */
function refusal({ bare, reasoned, placeholder }: Wording, refuse: (reason: string) => void): { box: HTMLTextAreaElement; no: HTMLButtonElement } {
  const box = element("textarea", "");
  const no = button("secondary", bare, () => refuse(box.value));
  box.rows = 1;
  box.placeholder = box.ariaLabel = placeholder;
  box.addEventListener("input", () => (no.textContent = visibleLine(box.value.trim() === "" ? bare : reasoned)));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      if (box.value.trim() !== "") {
        refuse(box.value);
      }
    }
  });
  return { box, no };
}

function fileDiff(file: FileDiff): HTMLElement {
  const name = visibleLine(file.old_path ? `${file.old_path} → ${file.path}` : file.path);
  const heading = [`${name} `, element("span", "dim", [extent(file), file.note].filter(Boolean).join(", "))];
  if (!file.hunks?.length) {
    return element("div", "file", ...heading);
  }
  const details = element("details", "file", element("summary", "", ...heading));
  details.addEventListener("toggle", () => {
    const lines = element("pre", "hunks");
    for (const hunk of file.hunks ?? []) {
      lines.append(element("div", "dim", `Line ${hunk.new_start}`));
      for (const line of hunk.lines) {
        lines.append(element("div", line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "", line.replace(/\r$/, "")));
      }
    }
    details.append(lines);
  }, { once: true });
  return details;
}
