// The chosen topic: its last message, and what became of it.
import { get, newestOnly, post, Refusal } from "./api.js";
import { h, holdsSelection, onClick, patch } from "./dom.js";
import { ago, count, integer, visible } from "./format.js";
import { payloadView } from "./payload.js";
import { attributeList, pointTable, section, sharedAttributes, subjectOf } from "./results.js";
import { linkTo, linkWith } from "./route.js";
import { shardNote } from "./shard.js";

const pane = document.getElementById("topic");
const summary = document.querySelector("#topic-pane .summary");
const load = newestOnly(get);

let chosen = null;
// shown is the topic that the pane has, which lags behind chosen.
let shown = null;
// outcome says how the last request to lift a block went.
let outcome = "";

export function open(topic) {
  chosen = topic;
  outcome = "";
}

export async function refresh() {
  const topic = chosen;
  const answer = topic === null ? { topics: [] } : await load("topics", { filter: topic, recent: true });
  if (!answer || topic !== chosen) return;
  const isPaused = topic === shown && holdsSelection(pane);
  summary.textContent = isPaused ? "Paused while text is selected" : outcome;
  if (isPaused) return;
  if (topic !== shown) pane.scrollTop = 0;
  shown = topic;
  patch(pane, answer.topics.length > 0 ? topicView(answer.topics[0]) : emptyView(topic));
}

function backLink() {
  return h("a", { class: "back", href: linkWith({ topic: "" }) }, "‹ All topics");
}

function emptyView(topic) {
  if (topic === null) return h("p", { class: "empty" }, "Choose a topic to see its last message, and what the rules made of it.");
  return [backLink(), h("p", { class: "empty" }, "No message on ", h("code", null, visible(topic)), " has arrived since the start.", shardNote())];
}

// The parts whose height depends on the message come last, so that a new message moves little.
function topicView(row) {
  const facts = [count(row.messages, "message"), `the last ${ago(row.last_message)}`, `QoS ${row.qos}`, row.retained && "retained"];
  return [
    backLink(),
    h("header", null,
      h("h2", null, h("code", null, visible(row.topic))),
      h("a", { class: "button primary", href: linkTo("editor", { topic: row.topic }) }, "Open in the editor"),
      h("p", { class: "quiet" }, facts.filter(Boolean).join(" · "))),
    h("div", { class: "columns" },
      h("div", null, rulesView(row), outputView(row), failuresView(row), unreadView(row)),
      section("Payload", sizeOf(row), payloadView(row))),
  ];
}

function sizeOf(row) {
  return count(row.payload_size, "byte") + (row.payload_cut ? ", not all of them kept" : "");
}

function rulesView(row) {
  if (row.rules.length === 0) return section("Rules", null, h("p", { class: "rule state warning" }, "No rule reads this topic"));
  return section("Rules", null, row.rules.map((rule) => {
    const [tone, text] = ruleState(rule);
    const action = rule.deactivated ? { "data-rule": rule.name } : { "data-rule": rule.name, "data-topic": row.topic };
    return h("p", { class: "rule", "data-key": rule.name },
      h("code", null, visible(rule.name)), " ", h("span", { class: `state ${tone}` }, text), " ",
      (rule.deactivated || rule.blocked) && h("button", action, rule.deactivated ? "Reactivate" : "Unblock"));
  }));
}

function ruleState(rule) {
  if (rule.shard !== undefined) return ["idle", `Runs on shard ${rule.shard} for this topic`];
  if (rule.deactivated) return ["outage", "Deactivated, in whole or in part"];
  return rule.blocked ? ["outage", "Blocked on this topic"] : ["good", "Active"];
}

function outputView(row) {
  if (row.rules.length === 0) return null;
  const { points, logs, spans } = row.counts;
  const counts = [points > 0 && count(points, "point"), logs > 0 && count(logs, "log record"), spans > 0 && count(spans, "span")];
  const shared = sharedAttributes(row.points);
  return section("Gave", counts.filter(Boolean).join(", ") || "nothing",
    points > 0 && [h("p", null, attributeList(shared)), pointTable(row.points, shared)],
    points > row.points.length && h("p", { class: "quiet" }, `${integer(row.points.length)} of the points are listed.`));
}

function failuresView({ failures }) {
  return failures.length > 0 && section("Failures", null, failures.map((failure) => h("div", { class: "finding outage" },
    h("p", null, failure.rule && [h("code", null, subjectOf(failure)), ": "], visible(failure.summary)),
    failure.detail && h("p", { class: "detail" }, visible(failure.detail)))));
}

function unreadView({ unread }) {
  return unread.length > 0 && section("Unread", "numbers that no item reads",
    h("p", { class: "chips" }, unread.map((key) => [h("code", { class: "flag warning" }, visible(key)), " "])));
}

onClick(pane, "button[data-rule]", async (button) => {
  const { rule, topic } = button.dataset;
  try {
    await post("unblock", { rule, topic });
    outcome = `The blocks of ${visible(rule)} are lifted. It runs on the next message.`;
    pane.focus({ preventScroll: true });
    await refresh();
  } catch (error) {
    outcome = `Not lifted: ${error instanceof Refusal ? error.message : "the Collector does not answer"}`;
    summary.textContent = outcome;
  }
});
