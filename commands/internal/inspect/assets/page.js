// Shows the view that the address names, and keeps it current.
import { progress, renewVerdict, showChain, toggleVerifying } from "./chain.js";
import { armQuestions, atEnd, followLive, scrollToEnd, showComposer } from "./chat.js";
import { draw, part, tick } from "./draw.js";
import { onKey } from "./keys.js";
import { fetchView, post, remembered, Unauthorised, waitForNews } from "./server.js";
import { showVoice } from "./voice.js";

const view = part("view");
let following = new AbortController();
/** The link of what is on the screen, and whether its clocks still tell the truth. */
let shown = "";
let current = false;

/**
 * @param {string} state
 * @param {string} banner
 */
function say(state, banner = "") {
  part("state").className = `state ${state}`;
  draw(part("state"), [state]);
  part("banner").hidden = banner === "";
  draw(part("banner"), [banner]);
}

/** @param {boolean} stopped */
function showStop(stopped) {
  part("stop").toggleAttribute("disabled", stopped);
  current = true;
  if (stopped) {
    say("stopped", "The emergency stop is engaged. Release it in a terminal with: localagent stop release");
  } else {
    say("live");
  }
}

/**
 * @param {import("../tree.js").Tree | undefined} report
 * @param {string} action
 */
function showSearch(report, action = "Search again") {
  part("search").hidden = report === undefined;
  draw(part("searched"), [report ?? ""]);
  draw(part("again"), [action]);
}

/**
 * @param {string} link
 * @param {AbortSignal} signal
 */
async function refresh(link, signal) {
  const began = Date.now();
  const frame = await fetchView(link, signal, (done, total) => {
    if (Date.now() - began > 150) {
      showSearch(progress("Searched", done, total), "Cancel");
    }
  });
  signal.throwIfAborted();
  const filtering = view.contains(document.activeElement) && document.activeElement?.closest("form");
  const arriving = shown !== link && !(filtering && shown.split("?")[0] === link.split("?")[0]);
  const keepsUp = link.startsWith("/chat/") ? arriving || atEnd() : link.startsWith("/runs/") && !arriving && scrollY > 0 && atEnd();
  if (arriving) {
    view.replaceChildren();
    scrollTo(0, 0);
    if (!part("composer").contains(document.activeElement)) {
      view.focus({ preventScroll: true });
    }
  }
  showComposer(frame.composer);
  draw(view, [frame.body]);
  tick();
  if (keepsUp) {
    scrollToEnd();
  }
  armQuestions();
  showVoice(frame.composer);
  document.title = `${frame.title ?? ""} · ${frame.project ?? ""} · localagent`;
  if (!arriving && link.startsWith("/audit")) {
    renewVerdict();
  }
  shown = link;
  draw(part("project"), [frame.project ?? ""]);
  showStop(frame.stopped === true);
  showSearch(frame.slow ? "This search went far back, so it is not repeated as records come in." : undefined);
  return frame;
}

async function follow() {
  following.abort();
  const { signal } = (following = new AbortController());
  const link = location.hash.slice(1) || "/runs";
  for (const tab of part("views").querySelectorAll("a")) {
    tab.setAttribute("aria-current", link.startsWith(tab.hash.slice(1)) ? "page" : "false");
  }
  showChain(link.startsWith("/audit"));
  void followLive(signal);
  try {
    let frame = await refresh(link, signal);
    // A hidden tab holds no connection, of which a browser allows few.
    while (!document.hidden) {
      const news = await waitForNews(frame, signal);
      if (frame.slow) {
        frame.news = news.news;
        showStop(news.stopped === true);
      } else {
        frame = await refresh(link, signal);
      }
    }
  } catch (error) {
    if (signal.aborted) {
      return;
    }
    current = false;
    if (error instanceof Unauthorised) {
      say("locked", "This page needs its token. Open the whole link that localagent printed.");
    } else {
      say("offline", "localagent has ended or cannot be reached, so this page is no longer current. If you start it again, use its new link.");
      // A tunnel or a phone's network may come back.
      setTimeout(() => signal.aborted || void follow(), 5000);
    }
  }
}

/** @type {number | undefined} */
let typing;

/** @param {Event} event */
function onFilter(event) {
  const form = event.target instanceof Element ? event.target.closest("form") : null;
  if (form === null) {
    return;
  }
  event.preventDefault();
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && value !== "") {
      query.set(name, value);
    }
  }
  const section = location.hash.split("?")[0] ?? "";
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (form.isConnected) {
      history.replaceState(null, "", query.size > 0 ? `${section}?${query.toString()}` : section);
      void follow();
    }
  }, event.target instanceof HTMLInputElement ? 200 : 0);
}

/** @param {string | null} theme */
function useTheme(theme) {
  document.documentElement.className = theme ?? "";
  part("theme").onclick = () => {
    const dark = theme === null ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
    useTheme(remembered("theme", dark ? "light" : "dark"));
  };
}

part("stop").onclick = () => {
  post("stop").then(follow, () => say("offline", "The stop was NOT engaged from here. Run this in a terminal: localagent stop"));
};
part("verify").onclick = toggleVerifying;
part("again").onclick = () => {
  if (part("again").textContent === "Cancel") {
    following.abort();
    say("paused");
    showSearch("The search was cancelled, so the records below are from before it.");
  } else {
    void follow();
  }
};
view.addEventListener("input", onFilter);
view.addEventListener("submit", onFilter);
addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  if (view.contains(document.activeElement)) {
    view.focus({ preventScroll: true });
  }
  void follow();
});
document.addEventListener("visibilitychange", () => (document.hidden ? following.abort() : void follow()));
setInterval(() => {
  if (current) {
    tick();
  }
}, 500);
useTheme(remembered("theme"));
void follow();
