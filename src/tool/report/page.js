// Draws the run. Its text reaches the document only as text nodes and titles, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
// Times are in milliseconds. `hitch` is 0 for none, 2 if a draw lacked a pipeline, and 1 otherwise.
const frames = run.frames.map(([start, duration, present, blocked, misses, hitch], index) =>
  ({ index, start, duration, present, blocked, misses, hitch }));
const creations = run.creations.map(([start, duration, thread, work, blocking, name, digest]) =>
  ({ start, duration, thread, work, blocking, name, digest }));
// Each lasts until the next, but not across a loading screen.
const margins = run.margins.map(([start, inHand, workers], index) =>
  ({ start, duration: Math.min((run.margins[index + 1]?.[0] ?? start) - start, 500), inHand, workers }));
const slowest = [...creations].sort((a, b) => b.duration - a.duration);
const threads = [...new Set(creations.map((made) => made.thread))].sort((a, b) => a - b);

const frameKinds = [["frame", "frame"], ["warn", "other hitch"], ["bad", "hitch that lacked a pipeline"]];
const colorOfWork = (work) => work.replace(" ", "-");

// Text

const count = (number) => number.toLocaleString("en");
const counted = (number, one, many = one + "s") => `${count(number)} ${number === 1 ? one : many}`;

function time(ms) {
  const [value, unit] = ms >= 1000 ? [ms / 1000, "s"] : ms >= 1 || ms === 0 ? [ms, "ms"] : [ms * 1000, "\u00b5s"];
  return `${count(Number(value.toPrecision(3)))} ${unit}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function verdict() {
  const { late, missed } = run.counters;
  if (run.pipeline_hitches > 0) {
    return ["bad", `${counted(run.pipeline_hitches, "frame")} hitched for lack of a pipeline.`];
  }
  if (late + missed > 0) {
    return ["warn", `${counted(late + missed, "PSO was", "PSOs were")} not ready at the first draw.`];
  }
  return run.counters.hit > 0 ? ["good", "Every PSO was ready at its first draw."] : ["", "Nothing was drawn."];
}

function showOverview() {
  document.title = `${run.title} \u2013 psocache report`;
  byId("title").append(run.title);
  const pace = `${counted(frames.length, "frame")}, median ${time(run.median_frame_ms)}, p99 ${time(run.p99_frame_ms)}`;
  byId("subtitle").append([run.device, frames.length > 0 && pace].filter(Boolean).join(" \u00b7 "));
  [byId("verdict").className, byId("verdict").textContent] = verdict();

  const counters = run.counters;
  const tiles = [
    ["Ready in time", count(counters.hit)],
    ["Late", count(counters.late), counters.late > 0 && "warn"],
    ["Missed", count(counters.missed), counters.missed > 0 && "bad"],
    ["Never used", count(counters.never_used)],
    ["Compiled", count(counters.compiled)],
    ["From the cache", count(counters.cache_hits)],
    ["Draws waited", time(counters.blocked_ms), counters.blocked_ms > 0 && "bad"],
    ["Worst frame", frames.length > 0 ? time(run.worst_frame_ms) : "\u2013"],
  ];
  for (const [name, value, tone] of tiles) {
    byId("tiles").append(element("div", {}, element("dt", {}, name), element("dd", { className: tone || "" }, value)));
  }
  const chip = (name, value) => element("span", {}, `${name} `, element("b", {}, count(value)));
  byId("counters").append(...Object.entries(counters).map(([name, value]) => chip(name, value)));
  byId("causes").append(...run.causes.slice(0, 5).map((cause) => chip(cause.what, cause.misses)));
}

function showLegend(id, entries) {
  for (const [color, name] of entries) {
    byId(id).append(element("span", {}, element("i", { style: `background: var(--${color})` }), name));
  }
}

// Tables

/// Columns are [heading, class, cell of a record]. Only the rows on show exist, so any number of records is quick.
function showTable(id, records, whenEmpty, columns) {
  const section = byId(id);
  if (records.length === 0) {
    section.append(element("p", { className: "note" }, whenEmpty));
    return;
  }
  const firstRows = 6;
  const row = (tag, content) =>
    element("tr", {}, ...columns.map((column) => element(tag, { className: column[1] }, content(column))));
  const body = element("tbody", {});
  const more = element("button", { onclick: () => fill(body.rows.length + 200) });
  const filter = element("input", { type: "search", placeholder: "Filter", oninput: () => fill(firstRows) });

  function fill(limit) {
    const wanted = filter.value.trim().toLowerCase();
    const found = records.filter((record) => !wanted || Object.values(record).join(" ").toLowerCase().includes(wanted));
    body.replaceChildren(...found.slice(0, limit).map((record) => row("td", (column) => column[2](record))));
    more.hidden = found.length <= limit;
    more.textContent = `Show more of ${count(found.length)}`;
  }

  filter.hidden = records.length <= firstRows;
  section.querySelector(".bar").append(filter);
  section.append(element("table", {}, element("thead", {}, row("th", (column) => column[0])), body), more);
  fill(firstRows);
}

/// A miss with another shader differs in many fields, which stay folded until asked for.
function why(miss) {
  const fields = miss.why.split("; ");
  if (fields.length === 1) {
    return miss.why;
  }
  const summary = `${fields[0].split(" ")[0]} and ${counted(fields.length - 1, "other field")}`;
  return element("details", {}, element("summary", {}, summary), ...fields.map((field) => element("p", {}, field)));
}

function showTables() {
  const pso = ["PSO", "name", (record) => element("span", { title: record.digest }, record.name)];
  const link = (text, span) => span ? element("button", { onclick: () => reveal(span) }, text) : text;
  showTable("misses", run.misses, "None.", [
    ["Frame", "number", (miss) => link(count(miss.frame), frames[miss.frame])],
    pso,
    ["Why", "", why],
    ["Nearest precached", "name", (miss) => miss.nearest ?? ""],
  ]);
  showTable("slowest", slowest, "No creations were recorded.", [
    ["Time", "number", (made) => link(time(made.duration), made)],
    pso,
    ["Work", "word", (made) => made.blocking ? `${made.work}, in a draw` : made.work],
  ]);
  const hitches = frames.filter((frame) => frame.hitch).sort((a, b) => b.duration - a.duration);
  showTable("hitches", hitches, `No frame took ${time(run.hitch_ms)} longer than the median.`, [
    ["Frame", "number", (frame) => link(count(frame.index), frame)],
    ["Time", "number", (frame) => time(frame.duration)],
    ["Draws waited", "number", (frame) => time(frame.blocked)],
    ["Present", "number", (frame) => time(frame.present)],
    ["Misses", "number", (frame) => count(frame.misses)],
    ["Cause", "", (frame) => frame.hitch === 2 ? "a pipeline was not ready" : "no draw lacked a pipeline"],
  ]);
  showTable("failures", run.failures, "None.", [
    pso,
    ["Code", "word", (failure) => failure.code],
    ["Message", "", (failure) => failure.message],
  ]);
  showTable("rejected", run.rejected, "None.", [
    ["File", "name", (file) => file.path],
    ["Reason", "word", (file) => file.reason],
    ["Message", "", (file) => file.message],
  ]);
}

// Charts. Each draw function returns a function that describes the point under the pointer.

const gutter = 64;
const axisHeight = 20;
const runEnd = [...frames, ...creations].reduce((end, span) => Math.max(end, span.start + span.duration), 1);
let view = { from: 0, to: runEnd };
let selection = null; // The two ends of a drag, in pixels.

/// A cleared canvas, sharp at the screen's resolution.
function surface(canvas, height) {
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  const use = (color) => { context.fillStyle = style.getPropertyValue(`--${color}`); };
  return {
    width,
    bottom: height - axisHeight,
    x: (ms) => gutter + ((ms - view.from) / (view.to - view.from)) * (width - gutter),
    box(color, x, y, w, h, opacity = 1) {
      use(color);
      context.globalAlpha = opacity;
      context.fillRect(x, y, w, h);
      context.globalAlpha = 1;
    },
    text(text, x, y, align) {
      use("faint");
      context.textAlign = align;
      context.fillText(text, x, y);
    },
  };
}

/// A round step that divides `range` into at most `most` parts.
function roundStep(range, most) {
  const unit = 10 ** Math.floor(Math.log10(range / most));
  return unit * [1, 2, 5, 10].find((factor) => range / (unit * factor) <= most + 1e-9);
}

function drawTimeAxis(chart) {
  const step = roundStep(view.to - view.from, Math.max(chart.width / 90, 1));
  const decimals = Math.max(0, Math.ceil(3 - Math.log10(step) - 1e-9));
  const first = Math.ceil(view.from / step);
  for (let i = 0; i <= (view.to - view.from) / step; ++i) {
    const x = chart.x((first + i) * step);
    chart.box("line", x, 0, 1, chart.bottom + 3);
    if (x < chart.width - 24) {
      chart.text(`${(((first + i) * step) / 1000).toFixed(decimals)} s`, x, chart.bottom + 12, "center");
    }
  }
  if (selection) {
    chart.box("compile", selection.from, 0, selection.to - selection.from, chart.bottom, 0.2);
  }
}

/// For each column of pixels, the span there that `weight` ranks highest: a hitch never hides among its neighbours.
function toColumns(chart, spans, weight) {
  const columns = new Array(chart.width);
  for (const span of spans) {
    const first = Math.floor(chart.x(span.start));
    const last = Math.max(first, Math.floor(chart.x(span.start + span.duration)) - 1);
    for (let x = Math.max(first, gutter); x <= Math.min(last, chart.width - 1); ++x) {
      if (!columns[x] || weight(span) > weight(columns[x])) {
        columns[x] = span;
      }
    }
  }
  return columns;
}

/// Calls `draw(span, x, width)` for each run of columns, leaving a gap after those wide enough to afford one.
function eachRun(columns, draw) {
  for (let x = 0, end = 1; x < columns.length; x = end++) {
    while (end < columns.length && columns[end] === columns[x]) {
      ++end;
    }
    if (columns[x]) {
      draw(columns[x], x, end - x > 3 ? end - x - 1 : end - x);
    }
  }
}

function drawFrames(canvas) {
  const chart = surface(canvas, 190);
  // Logarithmic, since a hitch can be a thousand frames long.
  const low = Math.floor(Math.log10(Math.max(run.median_frame_ms, 0.01) / 2));
  const high = Math.max(Math.log10(Math.max(run.worst_frame_ms, 0.01) * 1.5), low + 1.2);
  const y = (ms) => chart.bottom * (1 - Math.max(Math.log10(Math.max(ms, 1e-6)) - low, 0.02) / (high - low));
  for (let power = low; power < high; ++power) {
    chart.box("line", gutter, y(10 ** power), chart.width, 1);
    chart.text(time(10 ** power), gutter - 8, Math.max(y(10 ** power), 7), "right");
  }
  drawTimeAxis(chart);
  const columns = toColumns(chart, frames, (frame) => frame.hitch * run.worst_frame_ms + frame.duration);
  eachRun(columns, (frame, x, width) => {
    const color = frameKinds[frame.hitch][0];
    chart.box(color, x, y(frame.duration), width, chart.bottom - y(frame.duration));
    if (frame.hitch && width < 5) {
      chart.box(color, x + width / 2 - 2.5, y(frame.duration) - 7, 5, 5);
    }
  });
  return (x) => {
    const frame = [0, -1, 1, -2, 2].map((by) => columns[x + by]).find((near) => near?.hitch) ?? columns[x];
    if (!frame) {
      return "";
    }
    const misses = run.misses.filter((miss) => miss.frame === frame.index);
    return [`Frame ${count(frame.index)}: ${time(frame.duration)}`,
      `Draws waited ${time(frame.blocked)}; ${counted(frame.misses, "miss", "misses")}`,
      ...misses.slice(0, 3).map((miss) => `${miss.name}: ${miss.why}`)].join("\n");
  };
}

function drawMargins(canvas) {
  const chart = surface(canvas, 130);
  const columns = toColumns(chart, margins, (margin) => -margin.inHand);
  const most = columns.reduce((longest, margin) => Math.max(longest, margin.inHand), 1000);
  const y = (ms) => chart.bottom - (ms / most) * (chart.bottom - 8);
  for (let ms = 0, step = roundStep(most, 4); ms <= most; ms += step) {
    chart.box("line", gutter, y(ms), chart.width, 1);
    chart.text(time(ms), gutter - 8, y(ms), "right");
  }
  drawTimeAxis(chart);
  columns.forEach((margin, x) => {
    const top = Math.min(y(margin.inHand), chart.bottom - 2);
    chart.box(margin.inHand > 0 ? "good" : "bad", x, top, 1, chart.bottom - top);
  });
  return (x) => columns[x] && `${time(columns[x].inHand)} in hand, ${counted(columns[x].workers, "worker")}`;
}

function drawWorkers(canvas) {
  // An engine that starts a thread for each job has too many to give each a lane of its own.
  const laneCount = Math.min(threads.length, 64);
  const lanes = Array.from({ length: laneCount }, () => []);
  const laneOf = new Map(threads.map((thread, index) => [thread, index % laneCount]));
  creations.forEach((made) => lanes[laneOf.get(made.thread)].push(made));
  const laneHeight = laneCount <= 20 ? 16 : 6;
  const chart = surface(canvas, laneCount * laneHeight + axisHeight);
  drawTimeAxis(chart);
  const columns = lanes.map((lane) => toColumns(chart, lane, (made) => made.blocking * runEnd + made.duration));
  columns.forEach((lane, index) => {
    if (laneHeight > 12) {
      chart.text(`thread ${threads[index]}`, gutter - 8, (index + 0.5) * laneHeight, "right");
    }
    eachRun(lane, (made, x, width) =>
      chart.box(made.blocking ? "bad" : colorOfWork(made.work), x, index * laneHeight + 1, width, laneHeight - 2));
  });
  return (x, y) => {
    const made = [0, -1, 1].map((by) => columns[Math.floor(y / laneHeight)]?.[x + by]).find(Boolean);
    return made && `${made.name}\n${made.work}, ${time(made.duration)}, thread ${made.thread}`;
  };
}

function drawHistogram(canvas) {
  const chart = surface(canvas, 226);
  const perDecade = 8;
  const binOf = (made) => Math.floor(Math.log10(Math.max(made.duration, 0.001)) * perDecade);
  const first = Math.floor(binOf(slowest.at(-1)) / perDecade) * perDecade;
  const last = (Math.floor(binOf(slowest[0]) / perDecade) + 1) * perDecade;
  const bins = Array.from({ length: last - first }, () => ({}));
  for (const made of creations) {
    const bin = bins[binOf(made) - first];
    bin[made.work] = (bin[made.work] ?? 0) + 1;
  }
  const most = Math.max(...bins.map((bin) => Object.values(bin).reduce((sum, number) => sum + number, 0)));
  const scale = (chart.bottom - 8) / most;
  const step = Math.max(roundStep(most, 5), 1);
  for (let number = 0; number <= most; number += step) {
    chart.box("line", gutter, chart.bottom - number * scale, chart.width, 1);
    chart.text(count(number), gutter - 8, chart.bottom - number * scale, "right");
  }
  const width = (chart.width - gutter - 24) / bins.length;
  const edge = (index) => time(10 ** ((first + index) / perDecade));
  for (let index = 0; index <= bins.length; index += perDecade) {
    chart.text(edge(index), gutter + index * width, chart.bottom + 12, "center");
  }
  bins.forEach((bin, index) => {
    let top = chart.bottom;
    for (const [work, number] of Object.entries(bin).sort()) {
      const height = Math.max(number * scale, 2);
      chart.box(colorOfWork(work), gutter + index * width, top -= height, width - 1, height);
    }
  });
  return (x) => {
    const index = Math.floor((x - gutter) / width);
    const lines = Object.entries(bins[index] ?? {}).map(([work, number]) => `${work}: ${count(number)}`);
    return lines.length > 0 && [`${edge(index)} to ${edge(index + 1)}`, ...lines].join("\n");
  };
}

// Interaction

const charts = [];

function redraw() {
  charts.forEach((chart) => { chart.describe = chart.draw(chart.canvas); });
}

function showSpan(from, length) {
  length = Math.min(Math.max(length, 0.05), runEnd);
  from = Math.min(Math.max(from, 0), runEnd - length);
  view = { from, to: from + length };
  redraw();
}

function reveal(span) {
  const margin = Math.max(span.duration * 2, run.median_frame_ms * 10);
  showSpan(span.start - margin, span.duration + 2 * margin);
  byId("controls").scrollIntoView({ block: "nearest" });
}

function showTip(text, event) {
  const tip = Object.assign(byId("tip"), { hidden: !text, textContent: text });
  tip.style.left = "0";
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${Math.max(Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4), 0)}px`;
}

function zoomOnDrag(canvas) {
  const column = (event) => Math.min(Math.max(event.offsetX, gutter), canvas.clientWidth);
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    selection = { from: column(event), to: column(event) };
  };
  canvas.addEventListener("pointermove", (event) => {
    if (selection) {
      selection.to = column(event);
      redraw();
    }
  });
  canvas.onlostpointercapture = () => {
    const pixels = Math.abs(selection.to - selection.from);
    const perPixel = (view.to - view.from) / (canvas.clientWidth - gutter);
    const from = view.from + (Math.min(selection.from, selection.to) - gutter) * perPixel;
    selection = null;
    pixels > 4 ? showSpan(from, pixels * perPixel) : redraw();
  };
}

function addChart(id, records, whenEmpty, draw) {
  const canvas = byId(id);
  if (records.length === 0) {
    canvas.replaceWith(element("p", { className: "note" }, whenEmpty));
    return;
  }
  const chart = { canvas, draw };
  charts.push(chart);
  canvas.onpointermove = (event) => showTip(chart.describe(Math.floor(event.offsetX), event.offsetY), event);
  canvas.onpointerleave = (event) => showTip("", event);
  if (draw !== drawHistogram) {
    zoomOnDrag(canvas);
  }
}

function showCharts() {
  addChart("frames", frames, "No frames were recorded. Set Options::trace and call Cache::end_frame.", drawFrames);
  if (margins.length > 0) {
    byId("early-start").hidden = false;
    byId("margin-note").append(`How far compiling was ahead of play; least ${time(run.least_in_hand_ms)}`);
    addChart("margins", margins, "", drawMargins);
  }
  addChart("workers", creations, "No creations were recorded.", drawWorkers);
  addChart("histogram", creations, "No creations were recorded.", drawHistogram);
  showLegend("frame-legend", frameKinds.filter((_, kind) => frames.some((frame) => frame.hitch === kind)));
  showLegend("work-legend", [...new Set(creations.map((made) => made.work))].map((work) => [colorOfWork(work), work]));
  showLegend("work-legend", creations.some((made) => made.blocking) ? [["bad", "in a draw"]] : []);

  const compiles = slowest.filter((made) => made.work === "compile");
  if (compiles.length > 0) {
    const beyond = (share) => time(compiles[Math.floor(compiles.length * share)].duration);
    byId("percentiles").append(`${counted(compiles.length, "compile")}, median ${beyond(0.5)}, p99 ${beyond(0.01)}`);
  }

  // Each moves the view by a share of its length, and scales it.
  const moves = { earlier: [-0.5, 1], later: [0.5, 1], "zoom-in": [0.25, 0.5], "zoom-out": [-0.5, 2] };
  for (const [id, [shift, scale]] of Object.entries(moves)) {
    byId(id).onclick = () => showSpan(view.from + (view.to - view.from) * shift, (view.to - view.from) * scale);
  }
  byId("whole").onclick = () => showSpan(0, runEnd);
  byId("controls").hidden = charts.length === 0;
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  addEventListener("resize", redraw);
  redraw();
}

showOverview();
showTables();
showCharts();
