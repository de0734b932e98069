// Keeps the page up to date. Without this script, the filter and the pages still work.
"use strict";

const refreshInterval = 5000;
const typingPause = 200;
const patience = 15000;

const form = document.querySelector("form");
let timer;
let latest = 0;

function refreshIn(delay, asked) {
  clearTimeout(timer);
  const turn = ++latest;
  timer = setTimeout(async () => {
    const fresh = document.hidden ? document : await load();
    // The reader has typed since, and a newer request is on its way.
    if (turn !== latest) return;
    document.getElementById("stale").hidden = fresh !== null;
    if (fresh) show(fresh, asked);
    refreshIn(refreshInterval, false);
  }, delay);
}

// load returns the page as it is now, or null if the Collector does not give it.
async function load() {
  try {
    // Built from parts, since fetch refuses a URL that holds a login.
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(patience) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    return fresh.getElementById("summary") ? fresh : null;
  } catch {
    return null;
  }
}

// show replaces the parts that have changed. Unless the reader has asked, it spares one whose text is being copied.
function show(fresh, asked) {
  document.title = fresh.title;
  const selection = getSelection();
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    const copying = selection.toString() !== "" && selection.containsNode(part, true);
    if (part.isEqualNode(next) || (copying && !asked)) continue;
    const focused = [...part.querySelectorAll("a")].indexOf(document.activeElement);
    part.replaceChildren(...next.childNodes);
    part.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
  }
}

form.addEventListener("input", () => {
  // A shorter list must not pull the field away from under the reader's eyes.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}#topics`);
  refreshIn(typingPause, true);
});
document.addEventListener("visibilitychange", () => refreshIn(0, false));
refreshIn(refreshInterval, false);
