// The editor: rules and messages, tried as one types.
import { get, post, Refusal } from "./api.js";
import * as code from "./code.js";
import { onClick, patch } from "./dom.js";
import * as messages from "./messages.js";
import { resultView, verdictView } from "./trial.js";

const typingPause = 250;
// The tab keeps the draft, so that it outlasts a visit to the status view.
const storageKey = `draft ${location.pathname}`;
const example = {
  rules: `metrics:
  - name: plugs
    topics: ['tele/{device}/SENSOR']
    items:
      - {name: plug.power, unit: W, value: 'data["ENERGY"]["Power"]'}
`,
  messages: [{ topic: "tele/kiln/SENSOR", payload: '{"ENERGY": {"Power": 40, "Voltage": 229}}' }],
  note: "This is an example. To start from a real message, open it under Topics.",
};

const note = document.getElementById("note");
const result = document.getElementById("result");
const restoreButton = document.getElementById("restore");
const testButton = document.getElementById("copy-test");

// wantedTopic is the one whose message is yet to be loaded.
let wantedTopic = null;
let isEdited = false;
let earlierDraft = null;
// needsTry is true while the result is not that of the draft.
let needsTry = true;
let isTrying = false;
let testCase = "";
let timer;

export function open(parameters) {
  wantedTopic = parameters.get("topic");
  // Going back or reloading must not load the message again, over the reader's edits.
  history.replaceState(null, "", "#editor");
}

export async function refresh() {
  if (wantedTopic !== null) await loadTopic(wantedTopic);
  await tryDraft();
}

async function loadTopic(topic) {
  try {
    const draft = await get("draft", { topic });
    if (wantedTopic !== topic) return;
    if (isEdited) earlierDraft = currentDraft();
    setDraft(draft);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    note.textContent = error.message;
  }
  wantedTopic = null;
}

function currentDraft() {
  return { rules: code.text(), messages: messages.all(), note: note.textContent, isEdited };
}

function setDraft(draft) {
  code.setText(draft.rules);
  messages.setAll(draft.messages);
  note.textContent = draft.note;
  isEdited = draft.isEdited ?? false;
  restoreButton.hidden = earlierDraft === null;
  needsTry = true;
}

// tryDraft has one request under way at a time, and asks again if the draft has changed meanwhile.
async function tryDraft() {
  if (!needsTry || isTrying) return;
  isTrying = true;
  needsTry = false;
  try {
    const answer = await post("try", { rules: code.text(), messages: messages.all() }).catch(refusalAsResult);
    if (!needsTry) show(answer);
  } catch (error) {
    needsTry = true;
    throw error;
  } finally {
    isTrying = false;
  }
  await tryDraft();
}

function refusalAsResult(error) {
  if (!(error instanceof Refusal)) throw error;
  return { errors: [{ message: error.message }], points: [], logs: [], spans: [], failures: [], remarks: [], unread: [], test: "" };
}

function show(answer) {
  code.showErrors(answer.errors);
  patch(document.getElementById("verdict"), verdictView(answer));
  patch(result, resultView(answer));
  testCase = answer.test;
  testButton.disabled = testCase === "";
}

function edited() {
  isEdited = true;
  needsTry = true;
  testButton.disabled = true;
  clearTimeout(timer);
  timer = setTimeout(() => tryDraft().catch(() => {}), typingPause); // The bar reports an error at its next refresh.
}

// copy falls back on the older command, since a page over plain HTTP has no navigator.clipboard.
async function copy(text, what) {
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
  }
  note.textContent = isCopied ? `Copied ${what}.` : "The browser does not allow copying. Select the text, and copy that.";
}

code.onChange(edited);
messages.onChange(edited);
onClick(result, "[data-line]", (button) => code.goToLine(Number(button.dataset.line)));
onClick(result, "[data-item]", ({ dataset }) => {
  if (!code.addItem(dataset.item)) note.textContent = `Add this to a rule's items: ${dataset.item}`;
});
document.getElementById("copy-rules").addEventListener("click", () => copy(code.text(), "the rules"));
testButton.addEventListener("click", () => copy(testCase, "a file for mqtt2otel test, which reads the rules from rules.yaml"));
restoreButton.addEventListener("click", () => {
  const draft = earlierDraft;
  earlierDraft = null;
  setDraft(draft);
  edited();
});
addEventListener("pagehide", () => sessionStorage.setItem(storageKey, JSON.stringify(currentDraft())));
setDraft(JSON.parse(sessionStorage.getItem(storageKey)) ?? example);
