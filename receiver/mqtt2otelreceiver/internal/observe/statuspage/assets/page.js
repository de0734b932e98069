// Keeps the page up to date. Without this script, the filter and the pages still work.
"use strict";

const refreshInterval = 5000;
const typingPause = 200;
const requestTimeout = 15000;

const bar = document.getElementById("bar");
const form = document.querySelector("form");
const liveParts = [...document.querySelectorAll("[data-live]")];
let timer;
let latestRequest = 0;

// refreshIn schedules the next refresh. One that the reader has asked for also replaces paused parts.
function refreshIn(delay, asked) {
  clearTimeout(timer);
  latestRequest++;
  const request = latestRequest;
  timer = setTimeout(async () => {
    if (document.hidden) return;
    const fresh = await load();
    // The reader has typed since, and a newer request is on its way.
    if (request !== latestRequest) return;
    document.body.classList.toggle("stale", fresh === null);
    if (fresh) show(fresh, asked);
    refreshIn(refreshInterval, false);
  }, delay);
}

// load returns the page as it is now, or null if the Collector does not give it.
async function load() {
  try {
    // Built from parts, since fetch refuses a URL that holds a login.
    const url = location.origin + location.pathname + location.search;
    const response = await fetch(url, { signal: AbortSignal.timeout(requestTimeout) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    return fresh.getElementById("summary") ? fresh : null;
  } catch {
    return null;
  }
}

function show(fresh, asked) {
  const place = notePlace();
  document.title = fresh.title;
  if (fresh.body.dataset.started !== document.body.dataset.started) {
    document.body.classList.add("reloaded");
  }
  for (const part of liveParts) {
    if (asked || !isPaused(part)) replace(part, fresh.getElementById(part.id));
  }
  markPaused();
  restorePlace(place);
}

function replace(part, next) {
  if (part.isEqualNode(next)) return;
  const focused = [...part.querySelectorAll("a")].indexOf(document.activeElement);
  part.replaceChildren(...next.childNodes);
  part.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
}

// isPaused is true for a part in which text is selected, since replacing it would end the selection. The bar never pauses.
function isPaused(part) {
  const selection = getSelection();
  return !bar.contains(part) && !selection.isCollapsed && selection.containsNode(part, true);
}

function markPaused() {
  for (const part of liveParts) {
    const mark = part.querySelector(".paused");
    if (!isPaused(part)) {
      mark?.remove();
    } else if (!mark) {
      part.prepend(document.getElementById("paused").content.cloneNode(true));
    }
  }
}

// notePlace records what the reader is looking at: the filter while it is in use, or else the first row or section in view.
function notePlace() {
  const edge = bar.getBoundingClientRect().bottom;
  const inView = (element) => {
    const box = element.getBoundingClientRect();
    return box.bottom > edge && box.top < innerHeight;
  };
  const filtering = form.contains(document.activeElement) && inView(form);
  const section = filtering ? form : [...document.querySelectorAll("header, section")].find(inView);
  if (!section) return null;
  const top = section.getBoundingClientRect().top;
  const row = top < edge ? [...section.querySelectorAll("tbody tr")].find(inView) : undefined;
  return { section, top, rowName: row?.cells[0].textContent, rowTop: row?.getBoundingClientRect().top };
}

// restorePlace scrolls so that the place is where it was. If a list has shrunk away from under the reader, it shows what is left.
function restorePlace(place) {
  if (!place) return;
  const row = [...place.section.querySelectorAll("tbody tr")].find((each) => each.cells[0].textContent === place.rowName);
  if (row) {
    scrollBy(0, row.getBoundingClientRect().top - place.rowTop);
    return;
  }
  const box = place.section.getBoundingClientRect();
  const bottomInOldPlace = place.top + box.height;
  if (place.rowName !== undefined && bottomInOldPlace < innerHeight / 2) {
    place.section.scrollIntoView();
  } else {
    scrollBy(0, box.top - place.top);
  }
}

// followAddress makes the field and the lists agree with the address, after Back or Forward.
function followAddress() {
  form.elements.topic.value = new URLSearchParams(location.search).get("topic") ?? "";
  refreshIn(0, true);
}

form.addEventListener("input", () => {
  const address = `?${new URLSearchParams(new FormData(form))}#topics`;
  // All the keys of one filter make one step in the history.
  if (history.state === "filter") {
    history.replaceState("filter", "", address);
  } else {
    history.pushState("filter", "", address);
  }
  refreshIn(typingPause, true);
});
addEventListener("popstate", followAddress);
addEventListener("pageshow", (event) => {
  if (event.persisted) followAddress();
});
document.addEventListener("selectionchange", markPaused);
document.addEventListener("visibilitychange", () => refreshIn(0, false));
refreshIn(refreshInterval, false);
