// Shows points, attributes and failures, in the same way in every view.
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { clock, count, decimal, plain, visible } from "./format.js";

export function attributeList(attributes) {
  const pairs = Object.entries(attributes);
  return pairs.length > 0 && h("span", { class: "attributes" },
    pairs.map(([key, value]) => [h("span", null, `${visible(key)}=`, h("code", null, plain(value))), " "]));
}

// sharedAttributes returns those that all points have, with the same value. A resource counts as attributes.
export function sharedAttributes(points) {
  const [first = {}, ...rest] = points.map(attributesOf);
  const isShared = ([key, value]) => rest.every((other) => JSON.stringify(other[key]) === JSON.stringify(value));
  return Object.fromEntries(Object.entries(first).filter(isShared));
}

export function attributesOf(output) {
  return { ...output.resource, ...output.attributes };
}

// pointTable lists points, without the attributes in shared. It has a column of charts if the points bring their recent values.
export function pointTable(points, shared) {
  const hasCharts = points.some((point) => point.recent);
  return h("table", { class: "points" }, h("tbody", null, points.map((point) => {
    const own = Object.entries(attributesOf(point)).filter(([key]) => !Object.hasOwn(shared, key));
    const type = point.type && point.type !== "gauge" && h("span", { class: "tag" }, point.type);
    return h("tr", { class: point.ended && "ended" },
      h("th", { scope: "row" }, h("code", null, visible(point.name)), " ", type, " ", attributeList(Object.fromEntries(own))),
      hasCharts && h("td", { class: "chart" }, sparkline(point.recent)),
      h("td", { class: "value", title: `${valueOf(point)} at ${clock(point.time)}` }, valueOf(point)),
      h("td", { class: "unit", title: point.unit }, !point.ended && visible(point.unit ?? "")));
  })));
}

function valueOf(point) {
  if (point.ended) return "ended";
  if (point.count !== undefined) return `${count(point.count, "value")}, sum ${decimal(point.sum)}`;
  return decimal(point.value);
}

export function subjectOf({ rule, item }) {
  return visible([rule, item].filter(Boolean).join(" › "));
}

// section is a part of a pane, under a small heading.
export function section(title, aside, ...content) {
  return h("section", { "data-key": title }, h("h3", null, h("span", { class: "title" }, title), " ", aside), content);
}
