// How each entry of the transcript looks.
import { visibleLine } from "../inert";
import { extent } from "../outcome";
import type { FileDiff } from "../protocol";
import type { Entry, FromView, Offer } from "../transcript";
import { button, element } from "./dom";
import { renderMarkdown } from "./markdown";

type Send = (message: FromView) => void;
type Question = Entry & { kind: "question" };

/** How long a new question ignores clicks, so that one meant for the last does not answer it. */
const settlingTime = 400;

const staleReason = "I have edited the file since. Read it again, and make your edit on the new text.";

export function render(entry: Entry, send: Send): HTMLElement {
  switch (entry.kind) {
    case "task":
      return element("section", entry.status ? "task waiting" : "task", element("div", "text", entry.text), element("div", "below",
        element("span", "dim", [entry.place, entry.status].filter(Boolean).join(" · ")), offerButtons(entry.offers, "link", send)));
    case "answer":
      return refill(element("section", "answer"), entry);
    case "reasoning":
      return element("details", "reasoning", element("summary", "dim", "Reasoning"), element("div", "text dim", entry.text));
    case "output":
      return refill(element("pre", "output"), entry);
    case "tool": {
      const mark = element("span", "mark", { running: "…", done: "✓", failed: "✗", earlier: "·" }[entry.state]);
      mark.role = "img";
      mark.ariaLabel = entry.state;
      return element("div", `tool ${entry.state}`, mark, element("div", "", visibleLine(entry.text), entry.error && element("div", "why", entry.error.split("\n")[0])));
    }
    case "note":
      return element("section", `note ${entry.tone}`, entry.text, entry.hint && element("div", "dim", entry.hint),
        offerButtons(entry.offers, "secondary", send));
    case "question":
      return question(entry, send);
    case "receipt":
      return element("dl", "receipt", ...entry.rows.flatMap(({ label, text, change }) => [
        element("dt", "dim", label),
        element("dd", "", change ? button("link", visibleLine(text), () => send({ type: "showDiff", change })) : visibleLine(text)),
      ]), entry.offers && element("dd", "offers", offerButtons(entry.offers, "link", send)));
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

export function offerButtons(offers: Offer[] | undefined, look: "secondary" | "link", send: Send): HTMLElement {
  const buttons = offers?.map(({ title, remedy, subject }) => button(look, title, () => send({ type: "remedy", remedy, subject })));
  return element("div", "buttons", ...(buttons ?? []));
}

function question(entry: Question, send: Send): HTMLElement {
  const { id, preview, outcome, reason } = entry;
  const { change, operation } = preview;
  const body = [
    ...(preview.details ?? []).map((line) => element("div", "detail", line)),
    ...(preview.files ?? []).map(fileDiff),
    ...(preview.warnings ?? []).map((line) => element("div", "note warning", line)),
  ];
  if (outcome !== undefined) {
    const summary = element("summary", "dim", `${preview.question} `, element("strong", "", outcome), reason && element("div", "text reason", reason));
    return element("details", "asked", summary, ...body);
  }
  const buttons = choiceButtons(entry, send);
  let why: HTMLElement | undefined;
  if (preview.origin === "model" && entry.choices.length > 1) {
    const refuse = (typed: string) => send({ type: "refuse", id, reason: typed });
    const { box, no } = refusal(preview.review ? sendingBack : plainRefusal(entry.choices.at(-1) ?? ""), refuse);
    buttons.splice(-1, 1, button("if-stale", "Have it made again", () => refuse(staleReason)), no);
    why = box;
  }
  buttons.forEach((each) => (each.disabled = true));
  setTimeout(() => buttons.forEach((each) => (each.disabled = false)), settlingTime);
  const several = preview.files?.length ?? 0;
  const showDiff = several > 1 ? `Show all ${several} files` : "Show diff";
  const diff = change && button("link", showDiff, () => send({ type: "showDiff", change, operation }));
  const staleness = element("div", "note warning if-stale", preview.review
    ? "Part of this work has gone stale: you edited the same lines."
    : "This change has gone stale: a file was edited after it was proposed, so it cannot be applied.");
  staleness.role = "alert";
  const card = element("section", "question", element("strong", "", preview.question), ...body,
    element("div", "buttons", staleness, ...buttons, diff, why));
  card.classList.toggle("stale", entry.stale === true);
  card.role = "group";
  card.ariaLabel = visibleLine(preview.question);
  card.tabIndex = -1;
  return card;
}

function choiceButtons({ id, preview, choices }: Question, send: Send): HTMLButtonElement[] {
  const unsaved = Boolean(preview.unsaved?.length);
  const buttons = choices.map((title, choice) => {
    const label = unsaved && title === "Yes" ? "Run without saving" : title;
    const made = button(choice === 0 && !unsaved ? "" : "secondary", label, () => send({ type: "answer", id, choice }));
    // Of a sandbox's work, the part that is not stale can still be applied.
    made.classList.toggle("unless-stale", choice < choices.length - 1 && !preview.review);
    return made;
  });
  const saving = button("", "Save and run", () => send({ type: "answer", id, choice: choices.indexOf("Yes"), saving: true }));
  return unsaved ? [saving, ...buttons] : buttons;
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
    } else if (event.key === "Escape") {
      // It leaves the box. Anywhere else it cancels the run.
      event.stopPropagation();
      box.closest("section")?.focus();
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
  details.addEventListener("toggle", () => {
    if (details.open) {
      // The buttons stay in sight if there is room for both.
      details.closest(".question")?.lastElementChild?.scrollIntoView({ block: "nearest" });
      details.scrollIntoView({ block: "nearest" });
    }
  });
  return details;
}
