// The address after the # says which view is shown, and what in it: #topics?topic=tele/kiln/SENSOR.

export function currentRoute() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, parameters: new URLSearchParams(query.join("?")) };
}

// linkTo leaves out the parameters that are empty.
export function linkTo(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

// linkWith is the current address with some parameters changed.
export function linkWith(changes) {
  const { view, parameters } = currentRoute();
  return linkTo(view || "topics", { ...Object.fromEntries(parameters), ...changes });
}

// go follows a link. Successive steps of one kind, such as the keys of a filter, make one step in the history.
export function go(link, kind = null) {
  if (kind !== null && history.state === kind) history.replaceState(kind, "", link);
  else history.pushState(kind, "", link);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

// bindFilter keeps a form's fields in the address. It returns a function that fills the form from the address.
export function bindFilter(form) {
  const typingPause = 150;
  let timer;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (form.checkVisibility()) go(linkWith(Object.fromEntries(new FormData(form))), "filter");
    }, typingPause);
  });
  return (parameters) => {
    for (const field of form.elements) {
      const value = parameters.get(field.name) ?? "";
      if (field.value !== value) field.value = value;
    }
  };
}
