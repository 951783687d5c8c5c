// Builds the report from the JSON that run_report.cc and analysis_json.cc write.

const [run, validation] = ["run", "validation"].map((id) => JSON.parse(document.getElementById(id).textContent));
const analysis = validation?.analysis;
const threshold = analysis?.all.suggestion;

const hundredths = (number) => (number / 100).toFixed(2);
const figure = (number) => (Number.isFinite(number) ? number.toFixed(3) : "–");
const className = (label) => analysis.classes[label - 1].name;
const precision = (hits, at) => hits.correct[at] / (hits.correct[at] + hits.wrong[at]);
const recall = (hits, at) => hits.correct[at] / hits.objects;
const f1 = (hits, at) => (2 * hits.correct[at]) / (hits.objects + hits.correct[at] + hits.wrong[at]);
const section = (title, note, ...children) =>
  html("section", {}, html("h2", {}, title), html("p.faint", {}, note), children);

const curves = Object.entries(run.curves).map(([name, points]) => ({ name, points }));
const scoreCurves = curves.filter(({ name }) => name.startsWith("val_"))
  .map(({ name, points }) => ({ name: name.slice(4).replaceAll("_", " "), points }));

function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 100) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function header() {
  const left = run.state === "running" && run.step > 0 &&
    `, about ${duration((run.seconds / run.step) * (run.steps - run.step))} to go`;
  return html(`header.${run.state}`, {},
    html("div.row", {}, html("h1", {}, run.title), html("span.state", {}, run.state),
      html("span.faint", {}, `step ${whole(run.step)} of ${whole(run.steps)}, ${duration(run.seconds)} of training`, left)),
    html("p.faint", {}, [...run.facts, `as of ${new Date(run.written).toLocaleString()}`].join(" · ")),
    run.message && html("div.card.message", {}, run.message));
}

function tiles() {
  const tile = (name, value, note) =>
    html("div.card", {}, html("span.faint", {}, name), html("b", {}, value), html("small.faint", {}, note));
  const scores = scoreCurves.map(({ name, points }) => {
    const best = points.reduce((a, b) => (b[1] >= a[1] ? b : a));
    return tile(name, figure(points.at(-1)[1]), `best ${figure(best[1])} at step ${whole(best[0])}`);
  });
  if (!analysis) return html("div.tiles", {}, scores);
  const { all } = analysis;
  return html("div.tiles", {}, scores,
    tile("Suggested threshold", hundredths(threshold), `detect --min_score=${hundredths(threshold)}`),
    tile("Precision", figure(precision(all, threshold)), `false alarms: ${whole(all.wrong[threshold])}`),
    tile("Recall", figure(recall(all, threshold)),
      `missed: ${whole(all.objects - all.correct[threshold])} of ${whole(all.objects)}`));
}

function training() {
  const others = ["loss", "lr", "gradient_norm", "seconds"];
  const named = (name) => curves.filter((curve) => curve.name === name);
  const chart = (title, series, options) =>
    series.length > 0 && lineChart(title, series, { end: run.steps, ...options });
  const terms = curves.filter(({ name }) => !others.includes(name) && !name.startsWith("val_"));
  return section("Training",
    run.step ? "In a long run, a line is the mean of nearby steps, and its band their range." : "No step is done yet.",
    html("div.charts", {},
      chart("Validation", scoreCurves, { fraction: true }),
      chart("Loss", named("loss"), { band: true }),
      chart("Loss terms", terms, { logarithmic: true }),
      chart("Learning rate", named("lr")),
      chart("Gradient norm", named("gradient_norm"), { band: true, logarithmic: true }),
      chart("Seconds a step", named("seconds"), { band: true })));
}

function thresholdChart(hits) {
  const series = [["F1", f1], ["precision", precision], ["recall", recall]].map(([name, measure]) => ({
    name,
    points: hits.correct.map((_, at) => [at / 100, measure(hits, at)]).filter((point) => Number.isFinite(point[1])),
  })).filter(({ points }) => points.length > 0);
  if (series.length === 0) return html("div.card.faint", {}, "No objects, and no detections.");
  return lineChart(hits.name ?? "All classes", series,
    { end: 1, unit: "threshold", fraction: true, mark: hits.suggestion / 100 });
}

function classes() {
  const bar = (value) =>
    [figure(value), html("span.bar", { style: `--share: ${Number.isFinite(value) ? 100 * value : 0}%` })];
  const tasks = [["bbox", "Box AP"], ["segm", "Mask AP"], ["keypoints", "Keypoint AP"]]
    .filter(([task]) => validation.scores[task]);
  const columns = [
    ["Class", (hits) => hits.name, (name) => html("button", { title: name }, name)],
    ["Objects", (hits) => hits.objects, whole],
    ...tasks.map(([task, title]) => [title, (hits) => validation.scores[task].per_class[hits.name]?.AP ?? NaN, figure]),
    ["Precision", (hits) => precision(hits, threshold), bar],
    ["Recall", (hits) => recall(hits, threshold), bar],
    ["Own threshold", (hits) => (hits.correct[1] ? hits.suggestion : NaN), (at) => (at ? hundredths(at) : "–")],
  ];
  const chart = html("div", {}, thresholdChart(analysis.all));
  const rows = analysis.classes.map((hits) => {
    const values = columns.map(([, value]) => value(hits));
    const node = html("tr.pick", {
      click() {
        const picked = !node.classList.contains("picked");
        for (const row of rows) row.node.classList.toggle("picked", picked && row.node === node);
        chart.replaceChildren(thresholdChart(picked ? hits : analysis.all));
      },
    }, columns.map(([, , show], i) => html("td", {}, show(values[i]))));
    return { values, node };
  });

  const body = html("tbody");
  function sortBy(column, sign) {
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort(({ values: { [column]: a } }, { values: { [column]: b } }) =>
      column === 0 ? sign * a.localeCompare(b) : Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0);
    body.replaceChildren();
    for (const { node } of rows) body.append(node);
  }
  const heads = columns.map(([title], i) => html("th", {}, html("button", {
    click: () => sortBy(i, heads[i].getAttribute("aria-sort") === "ascending" ? -1 : 1),
  }, title)));
  sortBy(2, 1);
  const search = html("input", {
    type: "search", placeholder: `Find among ${whole(rows.length)} classes`, "aria-label": "Find a class",
    input() {
      for (const { values, node } of rows) node.hidden = !values[0].toLowerCase().includes(search.value.toLowerCase());
    },
  });
  return section("Classes",
    `After step ${whole(validation.step)}, with boxes matched at IoU 0.5 and the threshold ${hundredths(threshold)}, ` +
    "which gives the best F1 over all classes. Pick a class to see how its threshold trades precision for recall.",
    html("div.pair", {},
      html("div.card", {}, rows.length > 12 && search,
        html("div.scroll", {}, html("table.list", {}, html("thead", {}, html("tr", {}, heads)), body))),
      chart));
}

function confusion() {
  const MOST_CLASSES = 16;
  const OTHERS = -1;
  const errors = analysis.confusion.filter(([truth, found]) => truth !== found).sort((a, b) => b[2] - a[2]);
  // Those that are taken for each other come first, since only a matrix shows them.
  const ranked = [...new Set([...errors.filter(([truth, found]) => truth && found), ...errors, ...analysis.confusion]
    .flatMap(([truth, found]) => [truth, found]).filter(Boolean))];
  const shown = ranked.slice(0, MOST_CLASSES).sort((a, b) => a - b);
  const labels = [...shown, ...(ranked.length > shown.length ? [OTHERS] : []), 0];
  const counts = labels.map(() => labels.map(() => 0));
  const index = (label) => labels.indexOf(labels.includes(label) ? label : OTHERS);
  for (const [truth, found, count] of analysis.confusion) counts[index(truth)][index(found)] += count;

  const name = (label, none) => (label === 0 ? none : label === OTHERS ? "all others" : className(label));
  const heading = (label, none) =>
    html("th", {}, html(label > 0 ? "div.clip" : "div.clip.faint", { title: name(label, none) }, name(label, none)));
  const rows = labels.map((truth, i) => {
    const total = counts[i].reduce((a, b) => a + b);
    return html("tr", {}, heading(truth, "background"), labels.map((found, j) => {
      if (counts[i][j] === 0) return html("td");
      const tone = i !== j ? "--bad" : truth === OTHERS ? "--c5" : "--good";
      return html("td", {
        title: `${name(truth, "background")} → ${name(found, "not found")}: ${whole(counts[i][j])} of ${whole(total)}`,
        style: `background: color-mix(in srgb, var(${tone}) ${12 + (58 * counts[i][j]) / total}%, var(--card))`,
      }, counts[i][j] < 1e4 ? counts[i][j] : brief(counts[i][j]));
    }));
  });
  const dense = labels.length > 7;
  const matrix = html(dense ? "table.matrix.dense" : "table.matrix", { style: `--cell: ${dense ? 30 : 84}px` },
    html("thead", {}, html("tr", {}, html("th"), labels.map((label) => heading(label, "not found")))),
    html("tbody", {}, rows));
  const commonest = html("table.list", {},
    html("tr", {}, html("th", {}, "Truth"), html("th.name", {}, "Taken for"), html("th", {}, "Times")),
    errors.slice(0, 100).map(([truth, found, count]) => html("tr", {},
      html(truth ? "td" : "td.faint", {}, name(truth, "background")),
      html(found ? "td.name" : "td.name.faint", {}, name(found, "not found")), html("td", {}, whole(count)))));
  return section("Confusion",
    ["Each row is a true class, and each column what it was taken for.",
      ranked.length > shown.length && ` These are the ${MOST_CLASSES} most confused classes.`],
    html("div.pair", {}, html("div.card.wide", {}, matrix),
      html("div.card", {}, html("h3", {}, "The commonest mistakes"),
        errors.length ? html("div.scroll", {}, commonest) : html("span.faint", {}, "There are none."))));
}

function closeUp({ file, view, jpeg, object, detection }, title, reason) {
  const frame = ([x, y, width, height]) => ({ x, y, width, height });
  const outline = (one, colour) => one && [
    svg("rect", { ...frame(one.box), stroke: "#0005", "stroke-width": 4.5 }),
    svg("rect", { ...frame(one.box), stroke: colour, "stroke-width": 3 }),
  ];
  return html("figure.card", {},
    jpeg && svg("svg", { viewBox: view.join(" "), role: "img", "aria-label": title },
      svg("image", { ...frame(view), preserveAspectRatio: "none", href: `data:image/jpeg;base64,${jpeg}` }),
      outline(object, "var(--object)"), outline(detection, "var(--detection)")),
    html("figcaption", {}, html("div.clip", { title }, html("b", {}, title)), html("div.clip", { title: reason }, reason),
      html("small.faint.clip", { title: file }, file.split("/").at(-1))));
}

function drawMiss(miss) {
  const { object, detection, score } = miss;
  let reason = score > 0 ? `Scores only ${score.toFixed(2)}` : "Not found at any threshold";
  if (detection) reason = detection.label === object.label ? "The box is off" : `Taken for ${className(detection.label)}`;
  return closeUp(miss, className(object.label), reason);
}

function drawFalseAlarm(alarm) {
  const { object, detection, kind } = alarm;
  const reasons = {
    background: "Nothing of its class is labelled here",
    misplaced: "The box is off",
    duplicate: "This object already has a box",
    wrong_class: object && `Labelled ${className(object.label)}`,
  };
  return closeUp(alarm, `${className(detection.label)} · ${detection.score.toFixed(2)}`, reasons[kind]);
}

function gallery(title, note, cards) {
  if (cards.length === 0) return section(title, "There are none at this threshold.");
  return section(title, [note, " ", key("var(--object)"), "label ", key("var(--detection)"), "detection"],
    html("div.gallery", {}, cards));
}

function appendix() {
  const tasks = Object.entries(validation?.scores ?? {}).map(([task, scores]) =>
    html("table.list", { style: "align-self: start" }, html("tr", {}, html("th", { colspan: 2 }, task)),
      Object.entries(scores).filter(([, value]) => typeof value === "number").map(([name, value]) =>
        html("tr", {}, html("td", {}, name),
          html("td", {}, value === -1 ? "–" : Number.isInteger(value) ? whole(value) : figure(value))))));
  return html("section", {}, html("h2", {}, "Details"),
    validation && html("details.card", {}, html("summary", {}, "All scores"), html("div.charts", {}, tasks)),
    html("details.card", {}, html("summary", {}, "Settings"), html("pre", {}, run.settings)));
}

// Follows a live run, whenever the reader has been still for a while.
function reloadWhileRunning() {
  if (run.state !== "running" || Date.now() - run.written > 3600e3) return;
  let timer;
  function postpone() {
    clearTimeout(timer);
    timer = setTimeout(() => location.reload(), 60e3);
  }
  for (const event of ["pointermove", "keydown", "wheel"]) addEventListener(event, postpone);
  postpone();
}

document.title = `${run.title} · ${run.state}`;
fill(document.querySelector("main"), {}, [
  header(), tiles(), training(),
  analysis && [
    classes(), confusion(),
    gallery("Worst misses", "The objects that came least near to being found.", analysis.misses.map(drawMiss)),
    gallery("Worst false alarms", "The most confident ones, which are often objects that nobody labelled.",
      analysis.false_alarms.map(drawFalseAlarm)),
  ],
  appendix(),
]);
reloadWhileRunning();
