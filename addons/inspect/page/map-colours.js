// The map's colours: one for each label, or a ramp over a range of numbers, and their legend.
/* global extentOf, formatNumber, make */
/* exported colouringOf, NO_COLOUR */

// These can be told apart on both themes. A label that names one gets it.
const PALETTE = new Map([
  ["blue", "#3b82f6"], ["orange", "#f08c1a"], ["green", "#22a565"], ["red", "#e5484d"],
  ["purple", "#9b6bf2"], ["cyan", "#14b0c4"], ["pink", "#e368b4"], ["yellow", "#c7ab12"],
]);
// From violet through green to yellow, and ever lighter, so that the order shows without hues.
const RAMP = Array.from({ length: 24 },
  (_, i) => `rgb(${30 + 0.9 * (i - 9) ** 2 + i} ${60 + 6.3 * i} ${190 - 0.3 * i ** 2})`);
const NO_COLOUR = "#8b96a8";
const MOST_LEGEND_LABELS = 12;

/**
 * @typedef {object} Colouring
 * @property {(value: number | null) => string} colourOf
 * @property {(value: number) => string} textOf
 * @property {HTMLElement[]} legend
 */

/**
 * @param {string} colour
 * @param {string} text
 */
function makeLegendEntry(colour, text) {
  const swatch = make("i");
  swatch.style.background = colour;
  return make("span", {}, swatch, text);
}

/**
 * @param {Map<number, string>} labels
 * @returns {Colouring}
 */
function colourByLabel(labels) {
  const named = [...labels.values()].map(label => label.toLowerCase());
  const free = [...PALETTE].filter(([name]) => !named.includes(name)).map(([, colour]) => colour);
  let next = 0;
  const colours = new Map([...labels.keys()].map((value, i) =>
    [value, PALETTE.get(named[i]) ?? free[next++] ?? `hsl(${137.5 * i % 360} 55% 55%)`]));
  /** @param {number | null} value */
  const colourOf = value => colours.get(value ?? NaN) ?? NO_COLOUR;
  const legend = [...labels].slice(0, MOST_LEGEND_LABELS)
    .map(([value, label]) => makeLegendEntry(colourOf(value), label));
  if (labels.size > legend.length) legend.push(make("span", {}, `+${labels.size - legend.length}`));
  return { colourOf, textOf: value => labels.get(value) ?? String(value), legend };
}

/**
 * @param {(number | null)[]} values
 * @returns {Colouring}
 */
function colourByRamp(values) {
  const [least, most] = extentOf(values);
  const ramp = make("i", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${RAMP.join()})`;
  const scale = (RAMP.length - 1) / (most - least || 1);
  return {
    colourOf: value => RAMP[Math.round(((value ?? NaN) - least) * scale)] ?? NO_COLOUR,
    textOf: formatNumber,
    legend: least > most ? [] : [make("span", {}, formatNumber(least), ramp, formatNumber(most))],
  };
}

/**
 * @param {MapSample} sample
 * @param {MapField | undefined} field
 * @returns {Colouring}
 */
function colouringOf({ colour, labels }, field) {
  if (!field || !colour) return { colourOf: () => "#3b82f6", textOf: String, legend: [] };
  const names = field.kind === "bool" ? new Map([[0, "false"], [1, "true"]]) : 
    new Map(labels?.map(({ value, name }) => [value, name]));
  const colouring = names.size ? colourByLabel(names) : colourByRamp(colour);
  if (colour.includes(null)) colouring.legend.push(makeLegendEntry(NO_COLOUR, `no ${field.type}`));
  return colouring;
}
