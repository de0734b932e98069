// The field for a rule file. A plain textarea lies over a copy of its lines, which have the colors, numbers and errors.
import { h, patch } from "./dom.js";
import { visible } from "./format.js";

const field = document.getElementById("rules");
const lines = document.getElementById("lines");
const yamlToken = /(?<text>'(?:[^']|'')*'|"(?:[^"\\]|\\.)*")|(?<comment>(?<!\S)#.*)|(?<key>(?<![\w.])[\w.]+(?=:(?:\s|$)))/g;

let errors = [];

export function text() {
  return field.value;
}

export function setText(rules) {
  field.value = rules;
  showErrors([]);
}

export function onChange(handle) {
  field.addEventListener("input", handle);
}

// showErrors marks the line of each error that has one.
export function showErrors(newErrors) {
  errors = newErrors;
  field.ariaInvalid = String(errors.some((error) => error.line));
  render();
}

export function goToLine(number) {
  const all = field.value.split("\n");
  const start = all.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  const indent = Math.max(all[number - 1]?.search(/\S/) ?? 0, 0);
  field.focus({ preventScroll: true });
  field.setSelectionRange(start + indent, start + indent);
  lines.children[number - 1]?.scrollIntoView({ block: "center" });
}

// addItem puts an item first in a list of items that is written line by line. It reports whether there is such a list.
export function addItem(item) {
  const list = /^( *)items: *\n(?:( *)- )?/m.exec(field.value);
  if (!list) return false;
  const at = list.index + list[0].indexOf("\n") + 1;
  field.focus({ preventScroll: true });
  field.setSelectionRange(at, at);
  type(`${list[2] ?? `${list[1]}  `}- ${item}\n`);
  return true;
}

// type inserts text as typing would. No newer API keeps the browser's undo.
function type(inserted) {
  document.execCommand("insertText", false, inserted);
}

function render() {
  patch(lines, field.value.split("\n").map((line, index) => {
    const error = errors.find((each) => each.line === index + 1);
    return h("div", { class: error && "wrong" }, colored(line), error && h("span", { class: "error" }, visible(lastPart(error.message))));
  }));
}

// lastPart leaves out the rule and the item, which the line itself shows.
function lastPart(message) {
  return message.replace(/^((rule|item) "[^"]*": )+/, "");
}

function colored(line) {
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(yamlToken)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(line.slice(end, match.index), h("span", { class: kind }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}

field.addEventListener("input", render);
// Enter keeps the indent. Tab is left alone, so that the keyboard can leave the field.
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const line = field.value.slice(0, field.selectionStart).split("\n").at(-1);
  const indent = /^ *(- (?![{'"]))?/.exec(line)[0].length + (line.endsWith(":") ? 2 : 0);
  type(`\n${" ".repeat(indent)}`);
});
