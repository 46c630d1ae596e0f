// The data, and what the parts of the page share. Names reach the page only as text nodes.
const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const timed = report.runs > 0;
const steps = report.steps;

steps.forEach((step, index) => {
  const derived = step.kind === "condition" || step.kind === "delivery";
  const label = derived ? `${step.kind} of ${step.name}` : step.name;
  Object.assign(step, { index, label, earlier: [], later: [] });
});
for (const edge of report.edges) {
  steps[edge.from].later.push(edge);
  steps[edge.to].earlier.push(edge);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

const greatest = values => values.reduce((a, b) => Math.max(a, b), 0);
const count = value => value.toLocaleString("en-US", { maximumFractionDigits: 1 });
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

function scaled(value, base, units, figures = 3) {
  let unit = 0;
  for (; unit < units.length - 1 && value >= 999.5; unit++) value /= base;
  return `${unit ? value.toPrecision(figures) : Math.round(value)} ${units[unit]}`;
}
const duration = (ns, figures) => scaled(ns, 1000, ["ns", "\u00b5s", "ms", "s"], figures);
const bytes = size => scaled(size, 1000, ["B", "kB", "MB", "GB", "TB"]);

// The golden angle keeps neighbours in the plan apart in hue.
const colorOf = step =>
  step.kind === "system" ? `hsl(${(210 + step.index * 137.5) % 360} 58% 66%)` : "#a9b4c4";

// Cuts text to a width in the pen's font.
function shorten(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const letters = [...text].slice(0, Math.ceil(width / 3));
  while (letters.length && pen.measureText(letters.join("") + "\u2026").width > width) letters.pop();
  return letters.length ? letters.join("") + "\u2026" : "";
}

// One step, or none, is chosen in all the views at once.
const choice = { step: null, listeners: [] };
function choose(step) {
  choice.step = step;
  for (const listener of choice.listeners) listener(step);
}
const toggle = step => choose(step === choice.step ? null : step);

function stepButton(step, text) {
  const button = html("button", { class: "plain" }, text);
  button.onclick = () => toggle(step);
  return button;
}
addEventListener("keydown", event => event.key === "Escape" && choose(null));
