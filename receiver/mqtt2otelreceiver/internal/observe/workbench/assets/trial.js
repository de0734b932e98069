// Shows what the editor's rules gave.
import { h } from "./dom.js";
import { count, integer, plain, visible } from "./format.js";
import { attributeList, attributesOf, pointTable, section, sharedAttributes } from "./results.js";

const maxRows = 500;

export function verdictView({ errors, points, logs, spans, failures }) {
  const counts = Object.entries({ error: errors, point: points, "log record": logs, span: spans, failure: failures })
    .filter(([, list]) => list.length > 0)
    .map(([noun, list]) => count(list.length, noun));
  if (counts.length === 0) return h("span", { class: "state warning" }, "Gives nothing");
  return h("span", { class: `state ${errors.length + failures.length > 0 ? "outage" : "good"}` }, counts.join(", "));
}

export function resultView(result) {
  const shared = sharedAttributes(result.points);
  return [
    listView("Errors", null, result.errors, (errors) => errors.map(errorView)),
    listView("Failures", null, result.remarks.filter((remark) => remark.failed), (remarks) => remarks.map(remarkView)),
    listView("Points", attributeList(shared), result.points, (points) => pointTable(points, shared)),
    listView("Log records", null, result.logs, (logs) => logs.map((log) => recordView(log, plain(log.body ?? ""), [log.severity]))),
    listView("Spans", null, result.spans,
      (spans) => spans.map((span) => recordView(span, visible(span.name), [span.duration, span.status]))),
    listView("Unread", "choose a number to add an item for it", result.unread, (keys) => h("p", { class: "chips" }, keys.map(keyView))),
    listView("Notes", null, result.remarks.filter((remark) => !remark.failed), (remarks) => remarks.map(remarkView)),
    result.test !== "" && h("details", { "data-key": "test", open: document.querySelector("#result details")?.open },
      h("summary", null, "As a test case"), h("pre", { class: "payload" }, result.test)),
  ];
}

function listView(title, aside, list, view) {
  return list.length > 0 && section(title, aside, view(list.slice(0, maxRows)),
    list.length > maxRows && h("p", { class: "quiet" }, `These are the first ${maxRows} of ${integer(list.length)}.`));
}

function errorView({ line, message }) {
  return h("div", { class: "finding outage" },
    h("p", null, line && [h("button", { class: "link", "data-line": line }, `Line ${line}`), ": "], visible(message)));
}

function remarkView({ message, rule, text, detail, failed }) {
  return h("div", { class: `finding ${failed ? "outage" : "idle"}` },
    h("p", null, message && `Message ${message}: `, rule && [h("code", null, visible(rule)), " › "], visible(text)),
    detail && h("p", { class: "detail" }, visible(detail)));
}

function recordView(record, text, tags) {
  return h("div", { class: "finding good" },
    h("p", null, h("code", null, text), tags.filter(Boolean).map((tag) => [" ", h("span", { class: "tag" }, tag)])),
    h("p", null, attributeList(attributesOf(record))));
}

function keyView({ key, item }) {
  return [h("button", { class: "flag warning", "data-item": item, title: visible(item) }, `+ ${visible(key)}`), " "];
}
