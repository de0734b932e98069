// Builds elements and updates them in place. Text only ever becomes a text node or an attribute's value.

const svgTags = new Set(["svg", "polyline", "circle", "title"]);

// h makes an element. An attribute or a child that is false, null or undefined is left out.
export function h(tag, attributes, ...children) {
  const element = svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (isPresent(child)) element.append(child);
  }
  return element;
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

// patch gives an element new children. It keeps the nodes that it can, so that focus, selection and scrolling stay.
// A child with data-key is matched by that, and any other by its place.
export function patch(parent, ...children) {
  patchChildren(parent, h("div", null, children));
}

function patchChildren(parent, wanted) {
  const wantedKeys = new Set([...wanted.children].map(keyOf));
  const byKey = new Map();
  for (const child of [...parent.children].filter((each) => keyOf(each) !== undefined)) {
    if (wantedKeys.has(keyOf(child))) byKey.set(keyOf(child), child);
    else child.remove();
  }
  let next = parent.firstChild;
  for (const fresh of [...wanted.childNodes]) {
    const old = byKey.get(keyOf(fresh)) ?? next;
    byKey.delete(keyOf(fresh));
    const isReused = old?.nodeName === fresh.nodeName && keyOf(old) === keyOf(fresh);
    if (isReused) patchNode(old, fresh);
    if (isReused && old === next) next = next.nextSibling;
    else parent.insertBefore(isReused ? old : fresh, next);
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

function keyOf(node) {
  return node.dataset?.key;
}

function patchNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

// holdsSelection is true while the reader has selected text in an element.
export function holdsSelection(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

// onClick handles the clicks on all elements under root that fit a selector, including later ones.
export function onClick(root, selector, handle) {
  root.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target);
  });
}
