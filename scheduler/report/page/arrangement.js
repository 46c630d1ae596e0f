// The archetypes, the types that are left out of them, and what arranging would save.
/* exported showArrangement */

/**
 * @typedef {object} Archetype
 * @property {number} entities
 * @property {string[]} types
 *
 * @typedef {object} TypeOrder
 * @property {string} type
 * @property {string} reason
 * @property {string} why
 *
 * @typedef {object} Arrangement
 * @property {boolean} auto_group
 * @property {number} saving_ns
 * @property {Archetype[]} archetypes The largest first.
 * @property {TypeOrder[]} types
 *
 * @typedef {object} PageTools What common.js provides.
 * @property {(id: string) => HTMLElement} byId
 * @property {(tag: string, attributes: Record<string, string>,
 *   ...children: (string | Node | Node[])[]) => HTMLElement} html Strings become text nodes.
 * @property {(value: number) => string} count
 * @property {(value: number, noun: string) => string} counted
 * @property {(ns: number) => string} duration
 */

// The table grows by this many rows at a time, as laying out thousands would stall the page.
const ARCHETYPES_AT_ONCE = 100;

/** @param {Archetype[]} archetypes */
const entitiesIn = archetypes => archetypes.reduce((sum, { entities }) => sum + entities, 0);

/**
 * @param {Arrangement} arrangement
 * @param {PageTools} tools
 * @returns {string}
 */
function summarizeArrangement({ auto_group, saving_ns, archetypes, types }, tools) {
  if (!auto_group) {
    return "This world does not arrange its rows. By estimate, KEEL_WORLD() would have saved " +
      `its systems ${saving_ns ? tools.duration(saving_ns) : "nothing"} so far.`;
  }
  if (!archetypes.length) return "No entity has an arranged type.";
  const arranged = types.filter(order => order.reason === "arranged").length;
  return `${tools.counted(archetypes.length, "archetype")}, ` +
    `of ${tools.counted(arranged, "arranged type")}`;
}

/**
 * @param {Archetype[]} archetypes There is at least one.
 * @param {PageTools} tools
 */
function showArchetypes(archetypes, { byId, html, count, counted }) {
  const filter = /** @type {HTMLInputElement} */ (byId("archetype-filter"));
  const more = byId("more-archetypes");
  const body = html("tbody", {});
  const largest = archetypes[0].entities;
  let matches = archetypes;

  /** @param {Archetype} archetype */
  const makeRow = ({ entities, types }) => html("tr", {},
    html("td", { class: "share", style: `--share: ${100 * entities / largest}%` }, count(entities)),
    html("td", { class: "names" }, types.map(type => html("span", {}, type))));

  function showMore() {
    const first = body.childElementCount;
    body.append(...matches.slice(first, first + ARCHETYPES_AT_ONCE).map(makeRow));
    const shown = body.childElementCount;
    more.hidden = shown === matches.length;
    byId("archetypes-shown").textContent =
      `Showing ${count(shown)} of ${counted(matches.length, "archetype")}. ` +
      `Entities: ${count(entitiesIn(matches.slice(0, shown)))} of ${count(entitiesIn(matches))}.`;
  }

  filter.oninput = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    matches = archetypes.filter(({ types }) =>
      words.every(word => types.some(type => type.toLowerCase().includes(word))));
    body.replaceChildren();
    showMore();
  };
  more.onclick = showMore;
  byId("archetypes").append(body);
  filter.hidden = byId("archetype-list").hidden = false;
  showMore();
}

/**
 * A row for each reason. The summary already says why the types of a fixed world are left out.
 * @param {TypeOrder[]} types
 * @param {PageTools} tools
 */
function showTypesLeftOut(types, { byId, html }) {
  const leftOut = types.filter(({ reason }) => reason !== "arranged" && reason !== "fixed");
  const rows = [...new Set(leftOut.map(order => order.why))].map(why => html("tr", {},
    html("td", { class: "text" }, why),
    html("td", { class: "names" },
      leftOut.filter(order => order.why === why).map(order => html("span", {}, order.type)))));
  byId("left-out").append(html("tbody", {}, rows));
  byId("left-out-list").hidden = !rows.length;
}

/**
 * @param {Arrangement} arrangement
 * @param {PageTools} tools
 */
function showArrangement(arrangement, tools) {
  tools.byId("arrangement-summary").append(summarizeArrangement(arrangement, tools));
  if (arrangement.archetypes.length) showArchetypes(arrangement.archetypes, tools);
  showTypesLeftOut(arrangement.types, tools);
}
