// Elements and line charts. Strings only ever become text nodes and attributes, never markup.
"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

// html("p.faint", {title: "..."}, "text", child): a tag with its classes, attributes or listeners, and children.
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const whole = (number) => Math.round(number).toLocaleString("en");
const key = (colour) => html("span.key", { style: `background: ${colour}` });

function brief(number) {
  const size = Math.abs(number);
  const rounded = Number(number.toPrecision(3));
  if (size === 0) return "0";
  if (size < 1e-3 || size >= 1e6) return rounded.toExponential();
  return size < 1e4 ? String(rounded) : `${rounded / 1e3}k`;
}

// Round numbers that cover the range, and the place of a value among them, from 0 to 1.
function axis(least, most, logarithmic) {
  if (logarithmic) {
    const first = Math.floor(Math.log10(least));
    const step = Math.ceil((Math.log10(most) - first) / 5) || 1;
    const count = Math.ceil((Math.log10(most) - first) / step) || 1;
    return {
      ticks: Array.from({ length: count + 1 }, (_, i) => 10 ** (first + i * step)),
      place: (value) => Math.max(0, Math.log10(value) - first) / (count * step),
    };
  }
  const rough = (most - least || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(least / step);
  const count = Math.ceil(most / step - 1e-9) - first || 1;
  return {
    ticks: Array.from({ length: count + 1 }, (_, i) => (first + i) * step),
    place: (value) => (value / step - first) / count,
  };
}

// A card with one line for each of `series`, which is {name, points: [[x, y, least, most]]}. x runs from 0 to `end`.
// The legend gives the values under the pointer, or else at `mark` or at the end.
function lineChart(title, series, { end, unit = "step", logarithmic, band, fraction, mark }) {
  const [width, height, left, right, top, bottom] = [360, 200, 44, 346, 8, 178];
  const values = series.flatMap((one) => one.points.map((point) => point[1]));
  const most = Math.max(fraction ? 1 : 0, ...values);
  logarithmic &&= most > 0;
  const least = logarithmic ? Math.max(most / 1e4, Math.min(...values)) : Math.min(0, ...values);
  const vertical = axis(least, most, logarithmic);
  const x = (value) => left + ((right - left) * value) / end;
  const y = (value) => bottom - (bottom - top) * Math.min(1, vertical.place(value));
  const trace = (points, column) => points.map((point) => `${x(point[0])},${y(point[column])}`).join(" ");
  const colour = (index) => `var(--c${index % 7})`;

  const grid = vertical.ticks.map((tick) => [
    svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: "var(--rule)" }),
    svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, brief(tick)),
  ]);
  const labels = axis(0, end).ticks
    .filter((tick) => tick <= end && (unit !== "step" || Number.isInteger(tick)))
    .map((tick) => svg("text", { x: x(tick), y: height - 5, "text-anchor": "middle" }, brief(tick)));
  const lines = series.map(({ points }, index) => [
    band && svg("polygon", {
      points: `${trace(points, 2)} ${trace([...points].reverse(), 3)}`, fill: colour(index), opacity: 0.14,
    }),
    svg("polyline", {
      points: trace(points, 1), fill: "none", stroke: colour(index), "stroke-linejoin": "round",
      "stroke-width": points.length > 100 ? 1.4 : 1.8,
    }),
    points.length <= 30 && points.map(([a, b]) => svg("circle", { cx: x(a), cy: y(b), r: 2.8, fill: colour(index) })),
  ]);

  const cursor = svg("line", { y1: top, y2: bottom, stroke: "var(--faint)", "stroke-dasharray": "3 3" });
  const legend = html("div.legend");
  function pointAt(place) {
    const nearest = series.map(({ points }) =>
      points.reduce((a, b) => (Math.abs(b[0] - place) < Math.abs(a[0] - place) ? b : a)));
    const at = nearest[0][0];
    fill(cursor, { x1: x(at), x2: x(at) }, []);
    legend.replaceChildren(
      html("span", {}, `${unit} ${unit === "step" ? whole(at) : at.toFixed(2)}`),
      ...series.map(({ name }, i) => html("span", {}, key(colour(i)), name, " ", html("b", {}, brief(nearest[i][1])))));
  }
  const picture = svg("svg", {
    viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title,
    pointermove(event) {
      const frame = picture.getBoundingClientRect();
      pointAt((end * (((event.clientX - frame.left) * width) / frame.width - left)) / (right - left));
    },
    pointerleave: () => pointAt(mark ?? end),
  }, grid, labels, lines, cursor);
  pointAt(mark ?? end);
  return html("div.card.chart", {}, html("h3", {}, title), legend, picture);
}
