// How confined systems and pipelines run, and which systems would gain from being confined.
/* exported showConfinement */

/**
 * @typedef {object} Confinement
 * @property {{step: number, how: string}[]} steps
 * @property {{step: number, gain: string, why: string}[]} gains
 *
 * @typedef {object} ConfinementTools What common.js provides.
 * @property {(id: string) => HTMLElement} byId
 * @property {(tag: string, attributes: Record<string, string>,
 *   ...children: (string | Node | Node[])[]) => HTMLElement} html Strings become text nodes.
 * @property {{label: string}[]} steps
 * @property {(step: {label: string}, text: string) => HTMLElement} stepButton
 */

/**
 * @param {string} id A table, which stays hidden if it has no rows.
 * @param {{step: number, text: string}[]} lines
 * @param {ConfinementTools} tools
 */
function showStepLines(id, lines, { byId, html, steps, stepButton }) {
  const rows = lines.map(({ step, text }) => html("tr", {},
    html("td", { class: "text" }, stepButton(steps[step], steps[step].label)),
    html("td", { class: "names" }, text)));
  byId(id).append(html("tbody", {}, rows));
  byId(id).hidden = !rows.length;
}

/**
 * @param {Confinement} confinement
 * @param {ConfinementTools} tools
 */
function showConfinement({ steps, gains }, tools) {
  showStepLines("confined", steps.map(({ step, how }) => ({ step, text: how })), tools);
  showStepLines("would-gain", gains.map(({ step, why }) => ({ step, text: why })), tools);
  if (!gains.length) {
    tools.byId("confinement-summary").append(
      `No ${steps.length ? "other " : ""}system is known to gain from being confined.`);
  }
}
