// Shows the view that the address names, and keeps it and the bar up to date.
import { get, Refusal } from "./api.js";
import * as devices from "./devices.js";
import { h, patch } from "./dom.js";
import * as editor from "./editor.js";
import { clock, setReceiverTime } from "./format.js";
import { currentRoute } from "./route.js";
import { setShard } from "./shard.js";
import * as topics from "./topics.js";

const refreshInterval = 2000;

// A view has open(parameters), which follows a change of the address, and refresh().
const views = new Map(Object.entries({ topics, devices, editor }));
const tabOf = (name) => document.querySelector(`#views a[href^="#${name}"]`);
let shown;
let firstStart;
let timer;

function followAddress() {
  const { view, parameters } = currentRoute();
  shown = views.has(view) ? view : "topics";
  for (const name of views.keys()) {
    document.getElementById(`view-${name}`).hidden = name !== shown;
    tabOf(name).ariaCurrent = name === shown ? "page" : null;
  }
  views.get(shown).open(parameters);
  // A tab leads back to where the reader was in its view.
  tabOf(shown).href = view === shown ? location.hash : `#${shown}`;
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  let isStale = false;
  try {
    showReceiver(await get("receiver"));
    await views.get(shown).refresh();
  } catch (error) {
    isStale = true;
    const reason = error instanceof Refusal ? error.message : "the Collector does not answer";
    document.getElementById("stale").textContent = `Out of date: ${reason}`;
  }
  document.body.classList.toggle("stale", isStale);
  clearTimeout(timer);
  timer = setTimeout(refresh, refreshInterval);
}

function showReceiver({ id, shard, connected, started, now }) {
  setReceiverTime(now);
  setShard(shard);
  firstStart ??= started;
  document.title = `${tabOf(shown).textContent} · ${id}`;
  patch(document.getElementById("connection"),
    connected ? h("span", { class: "state good" }, "Connected") : h("span", { class: "state outage" }, "Not connected"));
  patch(document.getElementById("started"),
    started === firstStart
      ? `Started ${clock(started)}`
      : h("span", { class: "after-reload" }, `Reloaded ${clock(started)}; the lists start anew`));
}

addEventListener("hashchange", followAddress);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("keydown", (event) => {
  const filter = document.querySelector("main:not([hidden]) input[type=search]");
  if (event.key === "/" && filter && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    filter.focus();
  }
});
followAddress();
