// The throughput chart, drawn at the size that it is shown at so that its text stays legible on a phone.

import * as format from "./format.js";

const MARGIN = { top: 10, right: 4, bottom: 24, left: 52 };
const MIN_SECONDS_SHOWN = 30;
const MIN_PIXELS_PER_TICK = 90;
const TICK_SECONDS = [5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 345600];

function add(svg, tag, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  svg.append(element);
}

/** The least of 1, 2 or 5 times a power of ten that is at least `value`. */
function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= value) ?? 10);
}

/** `points` are pairs of a time in seconds and a rate, oldest first. */
export function drawChart(svg, { spanSeconds, points }) {
  const { width, height } = svg.getBoundingClientRect();
  svg.replaceChildren();
  if (points.length < 2) {
    const message = "Not enough samples yet";
    svg.setAttribute("aria-label", message);
    add(svg, "text", { x: width / 2, y: height / 2, "text-anchor": "middle" }, message);
    return;
  }

  const [now, latest] = points.at(-1);
  const seconds = Math.min(spanSeconds, Math.max(MIN_SECONDS_SHOWN, now - points[0][0]));
  const shown = points.filter(([time]) => now - time <= seconds);
  const peak = Math.max(...shown.map(([, rate]) => rate));
  const rateStep = roundStep((peak || 4) / 4);
  const steps = Math.max(1, Math.ceil(peak / rateStep));
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const x = (age) => right - (age / seconds) * (right - left);
  const y = (rate) => bottom - (rate / (steps * rateStep)) * (bottom - MARGIN.top);

  for (let step = 0; step <= steps; step++) {
    const level = y(step * rateStep);
    add(svg, "line", { x1: left, x2: right, y1: level, y2: level });
    add(svg, "text", { x: left - 8, y: level + 4, "text-anchor": "end" }, format.rate(step * rateStep));
  }
  const tick = TICK_SECONDS.find((age) => right - x(age) >= MIN_PIXELS_PER_TICK) ?? seconds;
  for (let age = 0; age <= seconds; age += tick) {
    const label = age ? `${format.duration(age)} ago` : "now";
    add(svg, "text", { x: x(age), y: height - 5, "text-anchor": age ? "middle" : "end" }, label);
  }

  const line = shown.map(([time, rate]) => `${x(now - time)},${y(rate)}`).join(" ");
  add(svg, "polygon", { points: `${x(now - shown[0][0])},${bottom} ${line} ${right},${bottom}` });
  add(svg, "polyline", { points: line });
  svg.setAttribute("aria-label", `Units a second: ${format.rate(latest)} now, ${format.rate(peak)} at the peak`);
}
