// The state of the audit log's hash chain. Verifying reads every record, so a long log is verified only when asked.
import { draw, part } from "./draw.js";
import { fetchView } from "./server.js";

/** @type {AbortController | undefined} */
let verifying;
/** Whether the last verifying was quick enough to repeat unasked, and whether records have been read since it began. */
let quick = false;
let outdated = false;

/**
 * @param {string} doing
 * @param {number} done
 * @param {number} total
 * @returns {import("../tree.js").Tree}
 */
export function progress(doing, done, total) {
  const words = `${doing} ${done.toLocaleString("en")} of ${total.toLocaleString("en")} records`;
  return ["div", { class: "verdict" }, ["progress", { value: String(done), max: String(total), "aria-label": doing }], ["span", {}, words]];
}

/** @param {boolean} shown */
export function showChain(shown) {
  const arriving = shown && part("chain").hidden !== false;
  part("chain").hidden = !shown;
  if (arriving && !part("verdict").hasChildNodes()) {
    void toggleVerifying();
  } else if (arriving) {
    renewVerdict();
  }
}

/** The records have been read anew. An earlier "intact" says nothing of them, and must not stand above them. */
export function renewVerdict() {
  if (verifying) {
    outdated = true;
  } else if (quick) {
    void verify(false);
  } else if (part("verdict").querySelector(".good")) {
    draw(part("verdict"), ["The hash chain has not been verified since these records were read."]);
  }
}

export async function toggleVerifying() {
  if (verifying) {
    verifying.abort();
  } else {
    await verify(true);
  }
}

/** @param {boolean} announced */
async function verify(announced) {
  const verdict = part("verdict");
  const began = Date.now();
  verifying = new AbortController();
  outdated = false;
  if (announced) {
    part("verify").textContent = "Cancel";
    draw(verdict, ["Verifying the hash chain."]);
  }
  try {
    const frame = await fetchView("/chain", verifying.signal, (done, total) => {
      if (announced) {
        draw(verdict, [progress("Verified", done, total)]);
      }
    });
    draw(verdict, [frame.body]);
    quick = Date.now() - began < 1000;
  } catch {
    draw(verdict, ["The hash chain was not verified to its end."]);
    quick = false;
  }
  finishVerifying();
}

function finishVerifying() {
  verifying = undefined;
  part("verify").textContent = "Verify again";
  if (outdated) {
    renewVerdict();
  }
}
