// The panes of types and of storage.
/* global call, extentOf, formatBytes, formatCount, keepLive, keyedList, make, makeButton,
   makeIconButton, part, partAs, plotOf, plots, searchFor, select, setAttribute, setShare, setText,
   togglePlot */
/* exported makeTextCell, startStorage, startTypes */

/** @returns {HTMLTableCellElement} */
const makeTextCell = (/** @type {(string | Node)[]} */ ...children) =>
  make("td", { class: "text" }, ...children);

/**
 * @param {TypeInfo} type
 * @returns {Widget<TypeInfo & {share: number}>}
 */
function makeTypeRow({ name, role, size }) {
  const [count, bytes] = [make("td"), make("td", { class: "share" })];
  const plot = makeIconButton("plot", `Plot the count of ${name}`,
    () => togglePlot({ count: name }, `Count of ${name}`));
  const list = () => (["unique", "reduction"].includes(role) ? select(null) : searchFor(name));
  plot.hidden = role !== "component" && role !== "link";
  const node = make("tr", {},
    makeTextCell(role === "event" ? name : makeButton(name, list, { class: "plain" })),
    makeTextCell(role), make("td", {}, formatBytes(size)), count, bytes, make("td", {}, plot));
  return {
    node,
    update(type) {
      setText(count, formatCount(type.count));
      setShare(bytes, formatBytes(type.bytes), type.share);
      setAttribute(plot, "aria-pressed", Boolean(plotOf({ count: name })));
    },
  };
}

function startTypes() {
  const filter = partAs("type-filter", HTMLInputElement);
  const show = keyedList(part("type-rows"), type => type.name, makeTypeRow);
  const refresh = keepLive(part("types"), 500, async () => {
    const { types } = await call("types", {});
    const most = extentOf(types.map(type => type.bytes))[1];
    show(types.filter(type => type.name.toLowerCase().includes(filter.value.toLowerCase()))
      .map(type => ({ ...type, share: type.bytes / most })));
  });
  filter.oninput = refresh;
  plots.listeners.push(refresh);
}

/** @typedef {{names: string[], text: string, share: number}} Measure */

/**
 * @param {HTMLElement} table
 * @param {(names: string[]) => (string | Node)[]} describe
 */
const measureList = (table, describe) => keyedList(table,
  (/** @type {Measure} */ { names }) => JSON.stringify(names),
  ({ names }) => {
    const amount = make("td", { class: "share" });
    return {
      node: make("tr", {}, amount, make("td", { class: "names" }, ...describe(names))),
      update: ({ text, share }) => setShare(amount, text, share),
    };
  });

function startStorage() {
  const showArchetypes = measureList(part("archetype-rows"), names => {
    const button = makeButton("", () => searchFor(names.join(" ")),
      { class: "plain", title: "List the entities that have these types" });
    button.append(...names.map(name => make("span", {}, name)));
    button.style.whiteSpace = "normal";
    return [button];
  });
  const showMemory = measureList(part("memory-rows"), names => names);
  keepLive(part("storage"), 1000, async () => {
    const { archetypes, archetypeCount, memory } = await call("storage", {});
    showArchetypes(archetypes.map(({ types, entities }) =>
      ({ names: types, text: formatCount(entities), share: entities / archetypes[0].entities })));
    setText(part("archetype-summary"), !archetypes.length ? "No entity has an arranged type."
      : archetypes.length < archetypeCount
        ? `The ${archetypes.length} largest of ${formatCount(archetypeCount)}`
        : "Entities, by the arranged types that they have");
    const most = extentOf(memory.map(({ bytes }) => bytes))[1];
    showMemory(memory.map(use =>
      ({ names: [use.part], text: formatBytes(use.bytes), share: use.bytes / most })));
    setText(part("memory-summary"), formatBytes(memory.reduce((sum, { bytes }) => sum + bytes, 0)));
  });
}
