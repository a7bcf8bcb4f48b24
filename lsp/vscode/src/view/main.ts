// The conversation's page. It draws what it is sent, and reports keys and clicks.
import { visibleLine } from "../inert";
import type { Entry, FromView, ToView, ViewState } from "../transcript";
import { byId, element } from "./dom";
import { offerButtons, refill, render } from "./entries";
import { Images } from "./images";
import { Mentions } from "./mentions";

declare function acquireVsCodeApi(): {
  postMessage(message: FromView): void;
  getState(): string | undefined;
  setState(draft: string): void;
};

const host = acquireVsCodeApi();
const send = (message: FromView) => host.postMessage(message);

const scroller = byId("scroller", HTMLElement);
const list = byId("entries", HTMLElement);
const task = byId("task", HTMLTextAreaElement);
const attach = byId("attach", HTMLInputElement);
const images = new Images(task, byId("images", HTMLElement));
const mentions = new Mentions(task, byId("mentions", HTMLElement), (query) => send({ type: "complete", query }));

const shown = new Map<number, { entry: Entry; node: HTMLElement }>();
const grown = new Set<number>();
let busy = false;
/** Whether new text should scroll the page: not while the person reads further up. */
let following = true;
let lastTop = 0;
let redrawDelay = 30;

function put(entry: Entry): void {
  const old = shown.get(entry.id)?.node;
  if (old && entry.kind === "question" && entry.outcome === undefined) {
    // Only this can differ, and a new card would lose the reason that is being typed.
    old.classList.toggle("stale", entry.stale === true);
    return;
  }
  const node = render(entry, send);
  shown.set(entry.id, { entry, node });
  if (old) {
    const hadFocus = document.hasFocus() && old.contains(document.activeElement);
    old.replaceWith(node);
    if (hadFocus) {
      task.focus();
    }
  } else {
    list.append(node);
    following ||= entry.kind === "task" || entry.kind === "question";
  }
  if (entry.kind === "output") {
    node.scrollTop = node.scrollHeight;
  }
}

/** Streamed text is drawn in batches, further apart as drawing gets dearer, so a long answer cannot swamp the page. */
function append(id: number, text: string): void {
  const entry = shown.get(id)?.entry;
  if (entry && "text" in entry) {
    entry.text += text;
    if (grown.size === 0) {
      setTimeout(redraw, redrawDelay);
    }
    grown.add(id);
  }
}

function redraw(): void {
  const began = performance.now();
  for (const { entry, node } of [...grown].flatMap((id) => shown.get(id) ?? [])) {
    const atEnd = nearEnd(node);
    refill(node, entry);
    if (atEnd) {
      node.scrollTop = node.scrollHeight;
    }
  }
  grown.clear();
  redrawDelay = Math.max(30, 8 * (performance.now() - began));
}

function nearEnd(node: HTMLElement): boolean {
  return node.scrollHeight - node.scrollTop - node.clientHeight < 24;
}

function showState({ activity, banner, place, model, joins, ...state }: ViewState): void {
  busy = state.busy;
  task.placeholder = joins ? "Add to the task that is under way" : "Ask, or describe a change";
  byId("progress", HTMLElement).hidden = !busy;
  byId("model", HTMLElement).textContent = visibleLine(model ?? "") || "Choose a model";
  byId("activity", HTMLElement).textContent = visibleLine(activity);
  byId("place", HTMLElement).hidden = place === undefined;
  byId("place-name", HTMLElement).textContent = visibleLine(place ?? "");
  const box = byId("banner", HTMLElement);
  box.hidden = !banner;
  box.replaceChildren(element("div", "", banner?.text), offerButtons(banner?.buttons, "secondary", send));
}

function receive(message: ToView): void {
  switch (message.type) {
    case "reset":
      shown.clear();
      list.replaceChildren();
      message.entries.forEach(put);
      following = true;
      break;
    case "put":
      put(message.entry);
      break;
    case "append":
      append(message.id, message.text);
      break;
    case "drop":
      shown.get(message.id)?.node.remove();
      shown.delete(message.id);
      break;
    case "state":
      showState(message.state);
      break;
    case "draft":
      setDraft([message.text, task.value].filter(Boolean).join("\n\n"));
      images.add(message.images);
      break;
    case "completions":
      mentions.offer(message.query, message.files);
      break;
    case "focus":
      // A question takes the focus itself, never its button: a stray Enter must not confirm.
      (shown.get(message.question ?? 0)?.node ?? task).focus();
  }
}

function setDraft(text: string): void {
  task.value = text;
  host.setState(text);
}

function submit(sandbox: boolean): void {
  if (task.value.trim() !== "") {
    send({ type: "ask", task: task.value.trim(), images: images.take(), attach: attach.checked, sandbox });
    setDraft("");
  }
  task.focus();
}

const follow = new ResizeObserver(() => {
  if (following) {
    scroller.scrollTop = scroller.scrollHeight;
  }
});
follow.observe(list);
follow.observe(scroller);
scroller.addEventListener("scroll", () => {
  following = nearEnd(scroller) || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
});
list.addEventListener("click", ({ target }) => {
  following &&= !(target instanceof Element && target.closest("summary"));
});
task.addEventListener("keydown", (event) => {
  if (event.isComposing || event.shiftKey) {
    return;
  }
  if (mentions.press(event.key)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.key === "Enter") {
    event.preventDefault();
    event.stopPropagation();
    submit(event.ctrlKey || event.metaKey);
  }
});
task.addEventListener("input", () => host.setState(task.value));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && busy && !event.isComposing) {
    send({ type: "cancel" });
  }
});
byId("send", HTMLElement).addEventListener("click", () => submit(false));
byId("sandbox", HTMLElement).addEventListener("click", () => submit(true));
byId("model", HTMLElement).addEventListener("click", () => send({ type: "remedy", remedy: "chooseModel" }));
byId("cancel", HTMLElement).addEventListener("click", () => send({ type: "cancel" }));
window.addEventListener("message", (event: MessageEvent<ToView>) => {
  if (event.origin === window.origin) {
    receive(event.data);
  }
});
task.value = host.getState() ?? "";
send({ type: "ready" });
