// The editor's messages. Each is an object as in a message file, and keeps the keys that have no field here.
import { h, onClick } from "./dom.js";
import { clock } from "./format.js";

const list = document.getElementById("messages");
let messages = [];
let changed = () => {};

export function all() {
  return messages;
}

export function setAll(newMessages) {
  messages = newMessages;
  list.replaceChildren(...messages.map(messageView));
}

export function onChange(handle) {
  changed = handle;
}

function messageView(message, index) {
  const key = "payload_base64" in message ? "payload_base64" : "payload";
  const typed = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const facts = [key === "payload_base64" && "in base64", message.retain && "retained", message.received && clock(message.received)];
  return h("div", { class: "message", role: "group", "aria-label": `Message ${index + 1}`, "data-index": index },
    h("input", { ...typed, name: "topic", value: message.topic, "aria-label": "Topic", placeholder: "Topic" }),
    h("span", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    messages.length > 1 && h("button", { class: "remove" }, "Remove"),
    h("textarea", { ...typed, name: key, rows: 4, "aria-label": "Payload", placeholder: "Payload" }, message[key]));
}

function indexOf(element) {
  return Number(element.closest(".message").dataset.index);
}

list.addEventListener("input", ({ target }) => {
  messages[indexOf(target)][target.name] = target.value;
  changed();
});
onClick(list, ".remove", (button) => {
  setAll(messages.toSpliced(indexOf(button), 1));
  document.getElementById("add-message").focus();
  changed();
});
document.getElementById("add-message").addEventListener("click", () => {
  const { received: _received, ...last } = messages.at(-1);
  setAll([...messages, last]);
  list.lastElementChild.querySelector("textarea").focus();
  changed();
});
