// The console's chat: the message box, the buttons of a question, and the reply as it is written.
import { draw, part } from "./draw.js";
import { post, waitForLive } from "./server.js";

const box = /** @type {HTMLTextAreaElement} */ (part("message"));
const mode = /** @type {HTMLSelectElement} */ (part("mode"));
/** @type {Record<string, string>} */
const modeNames = { ask: "Ask first", sandbox: "Sandbox", "read-only": "Read only" };
/** A click that was meant for one question must not land on the next. */
const armingDelay = 500;
/** @type {WeakSet<Element>} */
const armed = new WeakSet();
/** The conversation whose mode the menu was last set to. */
let modeOf = "";

/** The conversation on the page: "" for a new one, and undefined in any other view. */
export function conversation() {
  const found = /^#\/chat(?:\/([^?]*))?(\?|$)/.exec(location.hash);
  return found ? (found[1] ?? "") : undefined;
}

export const atEnd = () => innerHeight + scrollY >= document.documentElement.scrollHeight - 24;
export const scrollToEnd = () => scrollTo(0, document.documentElement.scrollHeight);

/**
 * Does something for the person, and shows its failure above the message box.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  part("problem").hidden = true;
  try {
    await work();
  } catch (error) {
    const unreachable = error instanceof TypeError || !(error instanceof Error) || error.message === "";
    draw(part("problem"), [unreachable ? "That did not reach localagent." : error.message]);
    part("problem").hidden = false;
  }
}

/** @param {string} text */
async function say(text) {
  const isNew = conversation() === "";
  const said = await post("say", { conversation: conversation(), text, mode: mode.value });
  if (conversation() === "" && isNew) {
    location.hash = `#/chat/${said.conversation ?? ""}`;
  }
  scrollToEnd();
}

/**
 * Adds to the message, for the person to read and send.
 * @param {string} text
 */
export function addToMessage(text) {
  setMessage(`${box.value.trimEnd()} ${text}`.trimStart());
  box.focus();
}

/** @param {string} text */
function setMessage(text) {
  box.value = text;
  box.rows = Math.min(text.split("\n").reduce((rows, line) => rows + 1 + Math.floor(line.length / (box.clientWidth / 8)), 0), 8);
}

async function send() {
  const text = box.value;
  // It is taken out at once, so that a second press sends nothing, and put back if it does not arrive.
  setMessage("");
  try {
    await say(text);
  } catch (error) {
    setMessage(text + box.value);
    throw error;
  }
}

/**
 * @param {HTMLElement} card
 * @param {HTMLElement} button
 */
async function answer(card, button) {
  const inputs = [...card.querySelectorAll("input")];
  const why = "reason" in button.dataset ? inputs.find((input) => input.name === "reason") : undefined;
  if (why?.value.trim() === "") {
    why.focus();
    throw new Error("Say what is wrong, so that the model can mend it.");
  }
  const omit = inputs.filter((input) => input.type === "checkbox" && !input.checked).map((input) => Number(input.value));
  await post("answer", { question: card.dataset.question, digest: card.dataset.digest, choice: button.dataset.choice, reason: why?.value, omit });
  scrollToEnd();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  const card = button?.closest("[data-question]");
  const command = button?.dataset.say;
  if (button && card instanceof HTMLElement) {
    void attempt(() => answer(card, button));
  } else if (command !== undefined) {
    void attempt(() => say(command));
  }
}

/** @param {Element} card */
function arm(card) {
  const buttons = card.querySelectorAll("button");
  armed.add(card);
  buttons.forEach((button) => (button.disabled = true));
  setTimeout(() => buttons.forEach((button) => (button.disabled = false)), armingDelay);
  // A long diff is read from its top.
  card.scrollIntoView({ block: card.clientHeight > innerHeight / 2 ? "start" : "nearest" });
}

/** @param {import("./server.js").Composer | undefined} composer */
export function showComposer(composer) {
  const id = conversation();
  part("chat-tab").hidden = composer === undefined;
  part("composer").hidden = composer === undefined || id === undefined;
  part("waiting").hidden = !composer?.waiting;
  draw(part("waiting"), [String(composer?.waiting ?? "")]);
  if (composer === undefined || id === undefined) {
    return;
  }
  draw(mode, composer.modes.map((name) => ["option", { value: name }, modeNames[name] ?? name]));
  if (id !== modeOf && composer.mode !== undefined) {
    mode.value = composer.mode;
  }
  modeOf = id;
  mode.disabled = composer.working === true;
  part("cancel").hidden = composer.working !== true;
  box.placeholder = composer.working ? "Steer it as it works" : id === "" ? "Start a new task" : "Message, or /help";
}

export function armQuestions() {
  [...part("view").querySelectorAll("[data-question]")].filter((card) => !armed.has(card)).forEach(arm);
}

/**
 * Shows the reply as it is written, until the signal. The view's own loop reports a server that has gone.
 * @param {AbortSignal} signal
 */
export async function followLive(signal) {
  const id = conversation();
  draw(part("live"), []);
  try {
    for (let after = -1; id; ) {
      const frame = await waitForLive(id, after, signal);
      const following = atEnd();
      after = frame.news;
      draw(part("live"), [frame.body ?? ""]);
      part("live").querySelector("pre")?.scrollTo(0, Number.MAX_SAFE_INTEGER);
      if (following) {
        scrollToEnd();
      }
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  } catch {
    return;
  }
}

part("view").addEventListener("click", onClick);
part("cancel").onclick = () => attempt(() => post("cancel", { conversation: conversation() }));
part("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim() !== "") {
    void attempt(send);
  }
});
box.oninput = () => setMessage(box.value);
box.addEventListener("keydown", (event) => {
  // A phone's keyboard has no Shift+Enter, so there Enter is a new line.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches) {
    event.preventDefault();
    part("send").click();
  }
});
