// The tree of topics. It asks only for the branches that are open.
import { get, newestOnly } from "./api.js";
import { h, onClick, patch } from "./dom.js";
import { ago, count, integer, visible } from "./format.js";
import { go, linkWith } from "./route.js";
import { shardNote, shardSummary } from "./shard.js";
import { SteadyList } from "./steady.js";

const pageSize = 100;
const maxPageSize = 1000;
const maxOpenBranches = 64;
// A tree with no more topics than this starts with its branches open.
const smallTree = 40;

const list = document.getElementById("tree");
const summary = document.querySelector("#tree-pane .summary");
const steady = new SteadyList(list, render);
const load = newestOnly(get);

let filter = {};
let chosen = null;
let answer = { branches: {} };
// isOpen has an entry for each branch that has been seen, so that none opens or closes by itself later.
let isOpen = new Map();
let limit = pageSize;
let focusedKey = null;

export function open(newFilter, topic) {
  if (newFilter.find !== filter.find || newFilter.show !== filter.show) {
    filter = newFilter;
    isOpen = new Map();
    limit = pageSize;
    answer = { branches: {} };
    list.parentElement.scrollTop = 0;
  }
  chosen = topic;
  steady.release();
}

export async function refresh() {
  for (let wanted = openBranches(""); ; wanted = openBranches("")) {
    const under = wanted.slice(0, maxOpenBranches);
    const fresh = await load("tree", [...Object.entries({ ...filter, limit }), ...under.map((path) => ["under", path])]);
    if (!fresh) return;
    answer = fresh;
    if (openBranches("").slice(0, maxOpenBranches).every((path) => under.includes(path))) break;
  }
  render();
}

function childrenOf(path) {
  return answer.branches[path]?.children ?? [];
}

// openBranches lists a branch and the open ones below it. It decides for those that it sees for the first time.
function openBranches(path) {
  const branches = childrenOf(path).filter((child) => child.topics > 1);
  for (const { path: below } of branches) {
    if (!isOpen.has(below)) isOpen.set(below, answer.topics <= smallTree || Boolean(chosen?.startsWith(below)));
  }
  return [path, ...branches.filter((child) => isOpen.get(child.path)).flatMap((child) => openBranches(child.path))];
}

function rowsUnder(path, level) {
  const rows = childrenOf(path).flatMap((child) => {
    const isBranch = child.topics > 1;
    const row = { ...child, key: child.path, level, isBranch, label: (isBranch ? child.path : child.topic).slice(path.length) };
    return isBranch && isOpen.get(child.path) ? [row, ...rowsUnder(child.path, level + 1)] : [row];
  });
  // No topic has a #, so this key is the row's own.
  return answer.branches[path]?.more ? [...rows, { key: `${path}#`, level, isMore: true }] : rows;
}

function render() {
  const rows = steady.admit(rowsUnder("", 1));
  const tabStop = rows.find((row) => row.key === focusedKey) ?? rows[0];
  patch(list, rows.length > 0 ? rows.map((row) => rowView(row, row === tabStop)) : h("p", { class: "empty" }, emptyText(), shardNote()));
  summary.textContent = [
    count(answer.topics, "topic"),
    shardSummary(),
    answer.full && "full, so the longest silent give way",
    !answer.subscribes_to_all && 'set subscriptions: ["#"] to see all',
  ].filter(Boolean).join(" · ");
}

function emptyText() {
  return filter.find || filter.show ? "No topic fits the filter." : "No message has arrived yet.";
}

function rowView(row, isTabStop) {
  const common = { role: "treeitem", "data-key": row.key, "aria-level": row.level, tabindex: isTabStop ? 0 : -1 };
  const indent = Array.from({ length: Math.min(row.level - 1, 8) }, () => h("i", { class: "indent" }));
  if (row.isMore) {
    const text = limit < maxPageSize ? "Show more" : "The filter finds the others";
    return h("div", { ...common, class: "more" }, h("span", { class: "name" }, indent, text));
  }
  const kind = row.isBranch
    ? { "aria-expanded": String(isOpen.get(row.path)) }
    : { "aria-selected": String(row.topic === chosen), "data-topic": row.topic };
  return h("div", { ...common, ...kind },
    h("span", { class: "name", title: visible(row.isBranch ? row.path : row.topic) },
      indent, h("i", { class: "twist" }), h("code", null, visible(row.label || "(this level)")),
      row.isBranch && h("small", null, integer(row.topics))),
    h("span", { class: "flags" }, row.isBranch ? branchFlags(row) : topicFlag(row)),
    h("span", { class: "figure", title: "Messages" }, integer(row.messages)),
    h("span", { class: "figure" }, ago(row.last_message)));
}

function flag(tone, text) {
  return h("span", { class: `flag ${tone}` }, text);
}

// An open branch has no flags, since its rows do.
function branchFlags(row) {
  if (isOpen.get(row.path)) return null;
  if (row.failing > 0) return flag("outage", `${integer(row.failing)} failing`);
  return row.unmatched > 0 && flag("warning", `${integer(row.unmatched)} with no rule`);
}

function topicFlag(row) {
  if (row.failing > 0) return flag("outage", "failing");
  if (row.unmatched > 0) return flag("warning", "no rule");
  if (row.unread > 0) return flag("warning", `${integer(row.unread)} unread`);
  return row.silent > 0 && flag("idle", "gave nothing");
}

function activate(row) {
  if (row.dataset.topic !== undefined) {
    go(linkWith({ topic: row.dataset.topic }), "choice");
    return;
  }
  if (row.matches(".more")) limit = Math.min(limit * 3, maxPageSize);
  else isOpen.set(row.dataset.key, row.ariaExpanded !== "true");
  steady.release();
  refresh().catch(() => {}); // The bar reports that at its next refresh.
}

function parentOf(row) {
  let above = row;
  while (above && Number(above.ariaLevel) >= Number(row.ariaLevel)) above = above.previousElementSibling;
  return above;
}

const keys = new Map(Object.entries({
  ArrowDown: (row) => row.nextElementSibling?.focus(),
  ArrowUp: (row) => row.previousElementSibling?.focus(),
  ArrowRight: (row) => (row.ariaExpanded === "true" ? row.nextElementSibling?.focus() : activate(row)),
  ArrowLeft: (row) => (row.ariaExpanded === "true" ? activate(row) : parentOf(row)?.focus()),
  Home: () => list.firstElementChild.focus(),
  End: () => list.lastElementChild.focus(),
  Enter: activate,
  " ": activate,
}));

list.addEventListener("keydown", (event) => {
  if (!keys.has(event.key) || event.altKey || event.metaKey) return;
  event.preventDefault();
  keys.get(event.key)(event.target);
});
list.addEventListener("focusin", ({ target }) => {
  list.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
  focusedKey = target.dataset.key;
});
onClick(list, "[role=treeitem]", activate);
