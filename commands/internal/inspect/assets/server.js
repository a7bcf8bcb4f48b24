// Talks to localagent. The token travels in a header: a cookie would also go to every other port of this machine.

/**
 * @typedef {object} Frame
 * @property {number} news
 * @property {number} [done]
 * @property {number} [total]
 * @property {import("../tree.js").Tree} [body]
 * @property {string} [title]
 * @property {string} [project]
 * @property {string} [code]
 * @property {boolean} [stopped]
 * @property {boolean} [running]
 * @property {boolean} [slow]
 * @property {Composer} [composer]
 */

/**
 * @typedef {object} Composer
 * @property {string[]} modes
 * @property {string} [mode]
 * @property {boolean} [working]
 * @property {number} [waiting]
 * @property {boolean} [dictation]
 * @property {boolean} [speech]
 */

export class Unauthorised extends Error {}

/**
 * Stores a value if one is given, and returns the latest. A browser may refuse to store anything.
 * @param {string} name
 * @param {string | null} value
 */
export function remembered(name, value = null) {
  try {
    if (value !== null) {
      localStorage.setItem(name, value);
    }
    return localStorage.getItem(name);
  } catch {
    return value;
  }
}

const token = remembered("token", new URLSearchParams(location.search).get("token")) ?? "";
history.replaceState(null, "", `/${location.hash || "#/runs"}`);

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function ask(path, options) {
  const response = await fetch(path, { ...options, headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } });
  if (response.status === 401) {
    throw new Unauthorised();
  }
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response;
}

/** @type {(line: string) => Frame} */
const parse = JSON.parse;

/**
 * @param {string} link
 * @param {AbortSignal} signal
 * @param {(done: number, total: number) => void} progress
 * @returns {Promise<Frame & {body: import("../tree.js").Tree}>}
 */
export async function fetchView(link, signal, progress) {
  const response = await ask(`/api/view?link=${encodeURIComponent(link)}`, { signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let read = await reader?.read(); read?.done === false; read = await reader?.read()) {
    const lines = read.value.split("\n");
    lines[0] = held + (lines[0] ?? "");
    held = lines.pop() ?? "";
    for (const frame of lines.map((line) => parse(line))) {
      if (frame.body !== undefined) {
        return { ...frame, body: frame.body };
      }
      progress(frame.done ?? 0, frame.total ?? 0);
    }
  }
  throw new Error("The answer was cut short.");
}

/**
 * @param {Frame} last
 * @param {AbortSignal} signal
 */
export async function waitForNews(last, signal) {
  return parse(await (await ask(`/api/wait?after=${last.news}${last.running ? "&running" : ""}`, { signal })).text());
}

/**
 * @param {string} conversation
 * @param {number} after
 * @param {AbortSignal} signal
 */
export async function waitForLive(conversation, after, signal) {
  return parse(await (await ask(`/api/live?conversation=${encodeURIComponent(conversation)}&after=${after}`, { signal })).text());
}

/** @type {(body: string) => {conversation?: string, text?: string, audio?: string, more?: boolean}} */
const parseResult = JSON.parse;

/**
 * Has something done. A failure's message is for the person.
 * @param {string} action
 * @param {object} args are sent as JSON, unless they are a Blob.
 * @param {AbortSignal | null} signal
 */
export async function post(action, args = {}, signal = null) {
  const body = args instanceof Blob ? args : JSON.stringify(args);
  // Under no-referrer some browsers send the origin as "null", which the server refuses.
  const response = await ask(`/api/${action}`, { method: "POST", referrerPolicy: "strict-origin", body, signal });
  return parseResult(await response.text());
}
