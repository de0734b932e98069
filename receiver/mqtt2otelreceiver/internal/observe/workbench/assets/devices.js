// The view of devices, with the current value and a small chart for each series.
import { get, newestOnly } from "./api.js";
import { h, holdsSelection, onClick, patch } from "./dom.js";
import { ago, count, integer, visible } from "./format.js";
import { attributeList, pointTable, sharedAttributes } from "./results.js";
import { bindFilter, linkTo } from "./route.js";
import { shardNote, shardSummary } from "./shard.js";
import { SteadyList } from "./steady.js";

const pageSize = 50;
const maxPageSize = 200;
// A series of one of these names says whether its device is there.
const availability = /(^|\.)online$/;

const list = document.getElementById("devices");
const summary = document.querySelector("#view-devices .summary");
const fillFilter = bindFilter(document.querySelector("#view-devices form"));
const steady = new SteadyList(list, render);
const load = newestOnly(get);

let find = "";
let limit = pageSize;
let answer = { devices: [] };

export function open(parameters) {
  fillFilter(parameters);
  if (find !== (parameters.get("find") ?? "")) {
    find = parameters.get("find") ?? "";
    limit = pageSize;
    list.parentElement.scrollTop = 0;
  }
  steady.release();
}

export async function refresh() {
  const fresh = await load("devices", { find, limit });
  if (!fresh) return;
  answer = fresh;
  if (holdsSelection(list)) summary.textContent = "Paused while text is selected";
  else render();
}

function render() {
  const devices = steady.admit(answer.devices.map((device) => ({ ...device, key: JSON.stringify([device.name, device.id]) })));
  const canGrow = answer.more && limit < maxPageSize;
  const emptyText = find ? "No device fits the filter." : "No rule has given a point yet.";
  patch(list,
    devices.map(deviceView),
    devices.length === 0 && h("p", { class: "empty" }, emptyText, shardNote()),
    canGrow && h("button", { class: "more", "data-key": "more" }, "Show more"));
  summary.textContent = [
    answer.more ? `The first ${integer(devices.length)} devices; the filter finds the others` : count(devices.length, "device"),
    shardSummary(),
    answer.full && "the list is full, so look for others under Topics",
  ].filter(Boolean).join(" · ");
}

function deviceView(device) {
  const shared = sharedAttributes(device.points);
  const inName = new Set([device.name, ...device.name.split(" · ")]);
  const labels = Object.fromEntries(Object.entries(shared).filter(([, value]) => !inName.has(String(value))));
  const online = device.points.find((point) => availability.test(point.name) && !point.ended);
  return h("article", { "data-key": device.key },
    h("header", null,
      h("h2", null, visible(device.name) || "No attributes"),
      online && h("span", { class: `state ${online.value ? "good" : "outage"}` }, online.value ? "Online" : "Offline"),
      h("span", { class: "quiet" }, ago(device.last_point)),
      device.topic && h("a", { href: linkTo("topics", { topic: device.topic }) }, h("code", null, visible(device.topic))),
      attributeList(labels)),
    h("div", null,
      pointTable(device.points, shared),
      device.more && h("p", { class: "quiet" }, "The device has more series than are shown here.")));
}

onClick(list, ".more", () => {
  limit = Math.min(limit * 2, maxPageSize);
  steady.release();
  refresh().catch(() => {}); // The bar reports that at its next refresh.
});
