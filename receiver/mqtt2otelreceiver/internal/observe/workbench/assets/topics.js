// The view of topics: a tree, and beside it the chosen topic.
import { bindFilter } from "./route.js";
import * as topic from "./topic.js";
import * as tree from "./tree.js";

const view = document.getElementById("view-topics");
const fillFilter = bindFilter(view.querySelector("form"));

export function open(parameters) {
  const chosen = parameters.get("topic");
  fillFilter(parameters);
  view.classList.toggle("has-topic", chosen !== null);
  tree.open({ find: parameters.get("find") ?? "", show: parameters.get("show") ?? "" }, chosen);
  topic.open(chosen);
}

export async function refresh() {
  await Promise.all([tree.refresh(), topic.refresh()]);
}
