// Dictation and spoken answers. A transcript only ever goes into the message box, so speech sends and confirms nothing.
import { addToMessage, attempt, conversation } from "./chat.js";
import { part } from "./draw.js";
import { post } from "./server.js";

/** Whisper works at this rate, and whisper-server cannot read what browsers record, so all audio is sent as such a WAV file. */
const sampleRate = 16000;
const longestSeconds = 12 * 60;
/** A file's length is known only once it is decoded. No usual format needs more than this for the longest recording. */
const largestMiB = 256;
const chooser = /** @type {HTMLInputElement} */ (part("recording"));
const aloud = /** @type {HTMLInputElement} */ (part("aloud"));

/** What a press of the Dictate button does now, if not to start. */
let interrupt = /** @type {(() => void) | undefined} */ (undefined);
/** @type {AbortController | undefined} */
let playing;
/** @type {AudioContext | undefined} */
let speaker;
/** The conversation on the page, and the runs whose answers were there already. */
let known = { conversation: conversation(), runs: new Set() };

/** @param {AudioBuffer} sound */
function asWAV(sound) {
  const file = new DataView(new ArrayBuffer(44 + 2 * sound.length));
  new TextEncoder().encodeInto("RIFF....WAVEfmt ....................data", new Uint8Array(file.buffer));
  // The sizes, and between them: PCM in one channel, its two rates, and two bytes or 16 bits a sample.
  const fields = { 4: file.byteLength - 8, 16: 16, 20: 0x1_0001, 24: sampleRate, 28: 2 * sampleRate, 32: 0x10_0002, 40: 2 * sound.length };
  for (const [at, value] of Object.entries(fields)) {
    file.setUint32(Number(at), value, true);
  }
  const channels = Array.from({ length: sound.numberOfChannels }, (_, channel) => sound.getChannelData(channel));
  for (let i = 0; i < sound.length; i++) {
    const level = channels.reduce((sum, channel) => sum + (channel[i] ?? 0), 0) / channels.length;
    file.setInt16(44 + 2 * i, Math.max(-1, Math.min(1, level)) * 0x7fff, true);
  }
  return new Blob([file]);
}

/**
 * @param {string} label
 * @param {() => void} [action]
 */
function offer(label, action) {
  interrupt = action;
  part("dictate").textContent = label;
  part("dictate").setAttribute("aria-pressed", String(action !== undefined));
  part("choose").toggleAttribute("disabled", action !== undefined);
}

/** @param {Blob} recording */
async function transcribe(recording) {
  if (recording.size > largestMiB * 2 ** 20) {
    throw new Error(`That file is larger than ${largestMiB} MiB. Use a shorter recording.`);
  }
  const waiting = new AbortController();
  offer("Cancel transcribing", () => waiting.abort());
  try {
    const sound = await new OfflineAudioContext(1, 1, sampleRate).decodeAudioData(await recording.arrayBuffer()).catch(() => {
      throw new Error("This browser cannot read that as audio.");
    });
    if (sound.duration > longestSeconds + 30) {
      throw new Error(`That recording is longer than ${longestSeconds / 60} minutes. Use a shorter one.`);
    }
    addToMessage((await post("transcribe", asWAV(sound), waiting.signal)).text ?? "");
  } catch (error) {
    if (!waiting.signal.aborted) {
      throw error;
    }
  } finally {
    offer("Dictate");
  }
}

async function dictate() {
  offer("Dictate", () => undefined);
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    offer("Dictate");
    throw new Error("The microphone cannot be used. Check that there is one, and that this page may use it.");
  });
  const release = () => microphone.getTracks().forEach((track) => track.stop());
  if (part("composer").hidden !== false) {
    // The person left the chat while the browser asked about the microphone.
    release();
    offer("Dictate");
    return;
  }
  const recorder = new MediaRecorder(microphone);
  /** @type {Promise<Blob>} */
  const recorded = new Promise((resolve) => (recorder.ondataavailable = (event) => resolve(event.data)));
  const limit = setTimeout(() => recorder.stop(), 1000 * longestSeconds);
  playing?.abort();
  recorder.start();
  offer("Stop recording", () => recorder.stop());
  const recording = await recorded;
  clearTimeout(limit);
  release();
  await transcribe(recording);
}

/**
 * @param {string} audio in Base64
 * @param {AbortSignal} signal
 */
async function play(audio, signal) {
  speaker ??= new AudioContext();
  const source = speaker.createBufferSource();
  source.buffer = await speaker.decodeAudioData(Uint8Array.from(atob(audio), (byte) => byte.charCodeAt(0)).buffer);
  signal.throwIfAborted();
  source.connect(speaker.destination);
  source.start();
  signal.onabort = () => source.stop();
  await new Promise((resolve) => (source.onended = resolve));
}

/** @param {HTMLElement} button */
async function listen(button) {
  playing?.abort();
  if (button.getAttribute("aria-pressed") === "true") {
    return;
  }
  const { signal } = (playing = new AbortController());
  button.setAttribute("aria-pressed", "true");
  try {
    /** @type {Promise<unknown>} */
    let heard = Promise.resolve();
    // Each part is fetched while the one before it plays.
    for (let at = 0, more = true; more; at++) {
      const [spoken] = await Promise.all([post("speak", { run: button.dataset.speak, part: at }, signal), heard]);
      heard = play(spoken.audio ?? "", signal);
      more = spoken.more === true;
    }
    await heard;
  } catch (error) {
    if (!signal.aborted) {
      throw error;
    }
  } finally {
    button.setAttribute("aria-pressed", "false");
  }
}

/**
 * Offers what the settings turn on, and reads an answer that has just come if the person wants that.
 * @param {import("./server.js").Composer | undefined} composer
 */
export function showVoice(composer) {
  part("dictate").hidden = part("choose").hidden = composer?.dictation !== true;
  part("aloud-label").hidden = composer?.speech !== true;
  const buttons = [...part("view").querySelectorAll("button")].filter((button) => "speak" in button.dataset);
  const latest = buttons.at(-1);
  // A new task leads from the list to its own conversation, whose first answer may be there at once.
  const isSame = known.conversation === conversation() || (known.conversation === "" && buttons.length === 1);
  if (aloud.checked && isSame && latest && !known.runs.has(latest.dataset.speak)) {
    void attempt(() => listen(latest));
  }
  if (part("composer").hidden !== false) {
    // Nothing goes on recording where its button cannot be seen.
    interrupt?.();
  }
  known = { conversation: conversation(), runs: new Set(buttons.map((button) => button.dataset.speak)) };
}

part("dictate").onclick = () => (interrupt ? interrupt() : void attempt(dictate));
part("choose").onclick = () => chooser.click();
chooser.onchange = () => {
  const file = chooser.files?.[0];
  chooser.value = "";
  if (file) {
    void attempt(() => transcribe(file));
  }
};
part("view").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && "speak" in target.dataset) {
    void attempt(() => listen(target));
  }
});
