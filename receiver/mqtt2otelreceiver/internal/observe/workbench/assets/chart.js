// Draws a value's recent points as a small line.
import { h } from "./dom.js";
import { count, decimal } from "./format.js";

const width = 84;
const height = 20;
const margin = 3;

// sparkline takes pairs of a time and a value, the oldest first. With fewer than two, it only keeps the room.
export function sparkline(samples = []) {
  const frame = { class: "sparkline", width, height, viewBox: `0 0 ${width} ${height}` };
  if (samples.length < 2) return h("svg", { ...frame, "aria-hidden": "true" });
  const values = samples.map(([, value]) => value);
  const low = Math.min(...values);
  const high = Math.max(...values);
  const x = scale(samples[0][0], samples.at(-1)[0], margin, width - margin);
  const y = scale(low, high, height - margin, margin);
  // What is either on or off changes in a step.
  const isSwitch = values.every((value) => value === 0 || value === 1);
  const points = samples.flatMap(([time, value], i) => {
    const point = [x(time), y(value)];
    return isSwitch && i > 0 ? [[x(time), y(values[i - 1])], point] : [point];
  });
  const [cx, cy] = points.at(-1);
  return h("svg", { ...frame, role: "img" },
    h("title", null, `The last ${count(samples.length, "point")}: lowest ${decimal(low)}, highest ${decimal(high)}`),
    h("polyline", { points: points.join(" ") }),
    h("circle", { cx, cy, r: 2 }));
}

// scale maps one range onto another. If the first has no extent, everything lies in the middle.
function scale(from, to, start, end) {
  return (value) => {
    const part = from === to ? 0.5 : (value - from) / (to - from);
    return (start + part * (end - start)).toFixed(1);
  };
}
