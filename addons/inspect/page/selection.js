// The selected entity. It is in the address, so the browser's back and forward go through it.
/* global make, part, partAs, setAttribute, setText, showPane */
/* exported labelOf, makeEntityLink, select, selection, startSelection */

const selection = {
  /** @type {string | null} null stands for the world, whose components are the uniques. */
  id: null,
  /** @type {Entity | null} What was last heard of it, while it lives. */
  entity: null,
  /** @type {(() => void)[]} Told when `id` or `entity` changes. */
  listeners: [],
  /** How many selections lie behind the newest in the browser's history. */
  newest: 0,
};

/** @param {Row} row */
const labelOf = row => row.name ?? `#${row.index}`;

/** @returns {number} How many selections lie behind this one. */
const selectionDepth = () => history.state?.depth ?? 0;

function readAddress() {
  const id = /^#(\d+)$/.exec(location.hash)?.[1] ?? null;
  selection.newest = Math.max(selection.newest, selectionDepth());
  partAs("back", HTMLButtonElement).disabled = selectionDepth() === 0;
  partAs("forward", HTMLButtonElement).disabled = selectionDepth() === selection.newest;
  if (id === selection.id) return;
  Object.assign(selection, { id, entity: null });
  for (const listener of selection.listeners) listener();
}

/**
 * @param {string | null} id
 * @param {boolean} passing Whether it replaces the present selection in the history.
 */
function select(id, passing = false) {
  if (!passing) showPane("entity");
  if (id === selection.id) return;
  selection.newest = selectionDepth() + (passing ? 0 : 1);
  history[passing ? "replaceState" : "pushState"]({ depth: selection.newest }, "", `#${id ?? ""}`);
  readAddress();
}

/** @returns {Widget<Row | null>} A link to an entity, or to the world. */
function makeEntityLink() {
  const node = make("a");
  node.onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    select(node.hash.slice(1) || null);
  };
  return {
    node,
    update(row) {
      setText(node, row ? labelOf(row) : "World");
      setAttribute(node, "href", `#${row?.id ?? ""}`);
      setAttribute(node, "title", row ? row.types.join(", ") : "The uniques");
    },
  };
}

function startSelection() {
  part("back").onclick = () => history.back();
  part("forward").onclick = () => history.forward();
  addEventListener("popstate", readAddress);
  readAddress();
}
