// Shows a payload. JSON is indented token by token, since parsing it would round long numbers and reorder keys.
import { h } from "./dom.js";
import { visible } from "./format.js";

const jsonToken = /"(?:[^"\\]|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const maxDepth = 64;
const bytesShown = 1024;

// payloadView marks the numbers whose keys are in unread.
export function payloadView({ payload, payload_base64: base64, unread }) {
  if (base64) return h("pre", { class: "payload" }, hexDump(base64));
  if (payload === "") return h("pre", { class: "payload quiet" }, "The payload is empty.");
  return h("pre", { class: "payload", tabindex: 0 }, isJSON(payload) ? indented(payload, new Set(unread)) : visible(payload));
}

function isJSON(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function hexDump(base64) {
  const bytes = [...atob(base64)];
  const digits = bytes.slice(0, bytesShown).map((byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  return digits.join(" ") + (bytes.length > bytesShown ? " …" : "");
}

function indented(json, unread) {
  const tokens = json.match(jsonToken);
  const parts = [];
  // path has the key or the index at each level.
  const path = [];
  const newLine = () => `\n${"  ".repeat(Math.min(path.length, maxDepth))}`;
  const isOpening = (token) => token === "{" || token === "[";
  const isClosing = (token) => token === "}" || token === "]";
  for (const [i, token] of tokens.entries()) {
    if (isOpening(token)) {
      path.push(token === "[" ? 0 : "");
      parts.push(isClosing(tokens[i + 1]) ? token : token + newLine());
    } else if (isClosing(token)) {
      path.pop();
      parts.push(isOpening(tokens[i - 1]) ? token : newLine() + token);
    } else if (token === ",") {
      if (typeof path.at(-1) === "number") path[path.length - 1]++;
      parts.push(token + newLine());
    } else if (token === ":") {
      parts.push(": ");
    } else if (tokens[i + 1] === ":") {
      path[path.length - 1] = JSON.parse(token);
      parts.push(h("span", { class: "key" }, visible(token)));
    } else if (path.length <= maxDepth && unread.has(path.join("."))) {
      parts.push(h("mark", { title: "No item reads this number" }, token));
    } else {
      parts.push(visible(token));
    }
  }
  return parts;
}
