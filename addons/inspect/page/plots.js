// Plots of values and counts against the frame. The host samples them while the page asks.
/* global call, canEdit, clearCanvas, control, extentOf, formatCount, formatNumber, host, inThePast,
   keepDrawn, keepLive, keyedList, make, makeIconButton, part, seekTo, setText, showTip,
   themeColour */
/* exported plotOf, plots, startPlots, togglePlot */

const MOST_PLOTS = 8;
const MOST_PLOTTED_FRAMES = 600;

/**
 * @typedef {object} Plot
 * @property {PlotSubject} subject
 * @property {string} title
 * @property {number[]} frames Rising.
 * @property {(number | null)[]} values
 */

const plots = {
  /** @type {Plot[]} */
  list: [],
  /** @type {(() => void)[]} Told when a plot comes or goes. */
  listeners: [],
};

/** @param {PlotSubject} subject */
const plotOf = subject =>
  plots.list.find(plot => JSON.stringify(plot.subject) === JSON.stringify(subject));

/**
 * Adds a plot, in place of the oldest if there are too many, or removes it.
 * @param {PlotSubject} subject
 * @param {string} title
 */
function togglePlot(subject, title) {
  const old = plotOf(subject);
  plots.list = old ? plots.list.filter(plot => plot !== old)
    : [...plots.list, { subject, title, frames: [], values: [] }].slice(-MOST_PLOTS);
  part("plots").hidden = !plots.list.length;
  for (const listener of plots.listeners) listener();
}

/**
 * @param {Plot} plot
 * @param {number} width
 * @returns {(frame: number) => number} Where a frame is drawn.
 */
function frameScale({ frames }, width) {
  const span = Math.max(10, frames[frames.length - 1] - frames[0]);
  return frame => 3 + (frame - frames[0]) / span * (width - 6);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Plot} plot
 */
function drawPlot(canvas, plot) {
  const { frames, values } = plot;
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = clearCanvas(canvas);
  const [least, most] = extentOf(values);
  if (least > most) return;
  const [top, bottom] = [14, height - 15];
  const xOf = frameScale(plot, width);
  const yOf = (/** @type {number} */ value) =>
    bottom - (bottom - top) * (most > least ? (value - least) / (most - least) : 0.5);
  pen.fillStyle = themeColour("line");
  for (const value of [least, most]) pen.fillRect(0, Math.round(yOf(value)), width, 1);
  pen.beginPath();
  values.forEach((value, i) => {
    if (value === null) return;
    if (typeof values[i - 1] !== "number") pen.moveTo(xOf(frames[i]) - 1, yOf(value));
    pen.lineTo(xOf(frames[i]), yOf(value));
  });
  Object.assign(pen, { strokeStyle: themeColour("accent"), lineWidth: 1.75, lineJoin: "round" });
  pen.stroke();
  pen.fillStyle = themeColour("critical");
  if (inThePast()) pen.fillRect(Math.round(xOf(host.state.frame)), top - 4, 1, bottom - top + 8);
  pen.fillStyle = themeColour("muted");
  pen.fillText(formatNumber(most), 0, yOf(most) - 4);
  if (most > least) pen.fillText(formatNumber(least), 0, height - 2);
  pen.textAlign = "right";
  pen.fillText(`frames ${formatCount(frames[0])} to ${formatCount(frames[frames.length - 1])}`,
    width, height - 2);
}

/**
 * @param {Plot} plot
 * @returns {Widget<Plot>}
 */
function makePlot(plot) {
  const canvas = make("canvas", { role: "img", "aria-label": `Plot of ${plot.title}` });
  const present = make("b");
  const close = makeIconButton("close", `Close the plot of ${plot.title}`,
    () => togglePlot(plot.subject, plot.title));
  const redraw = keepDrawn(canvas, () => drawPlot(canvas, plot));
  const textAt = (/** @type {number} */ i) => {
    const value = plot.values[i];
    return typeof value === "number" ? formatNumber(value) : "no value";
  };
  /** @param {MouseEvent} event */
  function sampleAt({ offsetX }) {
    const xOf = frameScale(plot, canvas.clientWidth);
    const distances = plot.frames.map(frame => Math.abs(xOf(frame) - offsetX));
    return distances.indexOf(Math.min(...distances));
  }
  const canVisit = (/** @type {number} */ frame) =>
    canEdit() && frame >= (host.state.history?.first ?? Infinity);
  canvas.onpointermove = event => {
    const i = sampleAt(event);
    showTip(event, i < 0 ? "" : `${textAt(i)} at frame ${formatCount(plot.frames[i])}` +
      (canVisit(plot.frames[i]) ? "\nClick to go there" : ""));
  };
  canvas.onpointerleave = event => showTip(event, "");
  canvas.onclick = event => {
    const frame = plot.frames[sampleAt(event)];
    if (canVisit(frame)) control(() => seekTo(frame));
  };
  return {
    node: make("div", { class: "plot" },
      make("div", { class: "card-head" }, make("span", {}, plot.title), present, close), canvas),
    update() {
      const i = inThePast() ? plot.frames.indexOf(host.state.frame) : plot.frames.length - 1;
      setText(present, i < 0 ? "" : textAt(i));
      redraw();
    },
  };
}

/**
 * Takes in the samples up to the present. Those of later frames stay while the history has them.
 * @param {Plot} plot
 * @param {number[]} frames
 * @param {(number | null)[]} values
 */
function setSamples(plot, frames, values) {
  const present = frames[frames.length - 1] ?? Infinity;
  const last = inThePast() ? host.state.history?.last ?? 0 : 0;
  const isLater = (/** @type {number} */ i) => plot.frames[i] > present && plot.frames[i] <= last;
  plot.values = [...values, ...plot.values.filter((_, i) => isLater(i))];
  plot.frames = [...frames, ...plot.frames.filter((_, i) => isLater(i))];
}

function startPlots() {
  const show = keyedList(part("plots"), (/** @type {Plot} */ plot) => JSON.stringify(plot.subject),
    makePlot);
  let known = 0;
  const refresh = keepLive(part("plots"), 150, async () => {
    const asked = plots.list;
    const since = Math.max(0, host.state.frame - MOST_PLOTTED_FRAMES);
    const { frames, values } = await call("series", { plots: asked.map(p => p.subject), since });
    asked.forEach((plot, i) => setSamples(plot, frames, values[i]));
    show(plots.list);
    // Each call fills in some more of a new plot's past, from the history.
    const before = known;
    known = values.flat().filter(value => value !== null).length;
    if (host.state.paused && known > before) refresh();
  });
  plots.listeners.push(() => show(plots.list), refresh);
}
