// The keyboard's short cuts. None engages the stop or answers a question, so a stray key cannot.
import { part } from "./draw.js";

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const view = part("view");
  if (event.target instanceof Element && event.target.matches("input, select, textarea")) {
    if (event.key === "Escape") {
      view.focus({ preventScroll: true });
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  if (/^[1-6]$/.test(event.key)) {
    part("views").querySelectorAll("a")[Number(event.key)]?.click();
  } else if (event.key === "c" && part("chat-tab").hidden === false) {
    part("chat-tab").click();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...view.querySelectorAll("a.row, summary")].filter((row) => row instanceof HTMLElement).filter((row) => row.checkVisibility());
    const at = rows.findIndex((row) => row === document.activeElement);
    rows[Math.max(0, at + (event.key === "j" ? 1 : -1))]?.focus();
  } else if (event.key === "e") {
    const all = [...view.querySelectorAll("details")];
    const open = all.some((one) => !one.open);
    all.forEach((one) => (one.open = open));
  } else if (event.key === "/") {
    view.querySelector("input")?.focus();
  } else {
    return;
  }
  event.preventDefault();
}
