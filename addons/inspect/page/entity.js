// The right pane: the selected entity's components and links, or the world's uniques.
/* global call, canEdit, countOf, edit, host, keepLive, keyedList, labelOf, make, makeEntityLink,
   makeField, makeIconButton, part, partAs, plots, Refusal, selection, setChoices, setText */
/* exported startEntity */

// The pane shows these as a name, ancestors and children.
const HIERARCHY_TYPES = ["keel_named", "keel_node"];
const MOST_CHILD_LINKS = 50;

/** @param {string} message */
const reportOnEntity = message => setText(part("entity-error"), message);

/**
 * @param {string | null} id
 * @param {Component} first
 * @returns {Widget<Component>}
 */
function makeComponent(id, { type, role }) {
  const [fields, more] = [make("div"), make("p", { class: "note" })];
  const error = make("p", { class: "error", role: "alert" });
  const remove = makeIconButton("close", `Remove ${type}`,
    () => id !== null && edit({ op: "remove", id, type }, message => setText(error, message)));
  const showFields = keyedList(fields,
    (/** @type {ShownField} */ field) => `${field.kind} ${field.path}`,
    field => makeField(id, type, field));
  const head = make("div", { class: "card-head" }, make("h3", { title: type }, type),
    make("span", { class: "note" }, role === "component" ? "" : role), remove);
  const node = make("div", { class: "card", role: "group", "aria-label": type },
    head, fields, more, error);
  return {
    node,
    update(component) {
      node.classList.toggle("single", component.fields[0]?.path === "");
      node.classList.toggle("removable", id !== null && !host.state.readOnly);
      const editable = component.editable && canEdit() && selection.entity !== null;
      remove.hidden = !editable || id === null;
      showFields(component.fields.map(field => ({ ...field, editable })));
      setText(more, component.more ? `and ${countOf(component.more, "more field")}` : "");
    },
  };
}

/** @returns {Widget<LinkItem>} */
function makeLinkItem() {
  const [link, values] = [makeEntityLink(), make("span", { class: "note" })];
  return {
    node: make("li", {}, link.node, " ", values),
    update({ row, fields }) {
      link.update(row);
      setText(values, fields.map(({ path, value }) => `${path} ${value}`.trim()).join(", "));
    },
  };
}

/**
 * @param {Links} first
 * @returns {Widget<Links>}
 */
function makeLinks({ type, direction }) {
  const [list, count] = [make("ul"), make("span", { class: "note" })];
  const showItems = keyedList(list, item => item.row.id, makeLinkItem);
  const way = { out: "to", in: "from" }[direction] ?? "";
  return {
    node: make("div", { class: "card", role: "group", "aria-label": `${type} ${way}`.trim() },
      make("div", { class: "card-head" }, make("h3", {}, type), count), list),
    update({ total, items }) {
      const cut = items.length < total ? `, of which ${items.length} are shown` : "";
      setText(count, `${way} ${countOf(total, "entity", "entities")}${cut}`);
      showItems(items);
    },
  };
}

/**
 * @param {string | null} id
 * @returns {Promise<Entity>} With its children as one more list of links.
 */
async function fetchEntity(id) {
  const entity = await call("entity", { id });
  if (!entity.row?.children) return entity;
  const { total, rows } =
    await call("children", { parent: id, offset: 0, limit: MOST_CHILD_LINKS });
  const items = rows.map(row => ({ row, fields: [] }));
  return { ...entity, links: [{ type: "Children", direction: "", total, items }, ...entity.links] };
}

class EntityPane {
  constructor() {
    /** @type {{id: string | null, entity: Entity} | null} It stays on show after its death. */
    this.last = null;
    this.dead = false;
    /** @type {TypeInfo[]} */
    this.types = [];
    this.typesDue = 0;
    this.showAncestors = keyedList(part("ancestors"), row => row?.id ?? "", makeEntityLink);
    this.showComponents = keyedList(part("components"),
      (/** @type {Component} */ { type }) => `${selection.id} ${type}`,
      component => makeComponent(selection.id, component));
    this.showLinks = keyedList(part("links"),
      links => `${links.direction} ${links.type}`, makeLinks);
  }

  async fetch() {
    const { id } = selection;
    const answer = await fetchEntity(id).catch(error => {
      if (error instanceof Refusal) return error;
      throw error;
    });
    if (id !== null && canEdit() && performance.now() > this.typesDue) {
      this.types = (await call("types", {})).types;
      this.typesDue = performance.now() + 5000;
    }
    if (id === selection.id) this.receive(id, answer);
  }

  /**
   * @param {string | null} id
   * @param {Entity | Refusal} answer
   */
  receive(id, answer) {
    if (this.last?.id !== id) {
      this.last = null;
      reportOnEntity("");
    }
    selection.entity = answer instanceof Refusal ? null : answer;
    if (selection.entity) this.last = { id, entity: selection.entity };
    this.dead = answer instanceof Refusal;
    this.draw();
    for (const listener of selection.listeners) listener();
  }

  note() {
    if (!this.dead) {
      const empty = selection.id === null && !selection.entity?.components.length;
      return empty ? "This world has no uniques. Choose an entity in the tree or on the map." : "";
    }
    return [
      "This entity is not alive now.", this.last ? "These are the last values seen." : "",
      this.last && host.state.canReplay ? 'Ask "why?" of one to see what became of it.' : "",
    ].join(" ");
  }

  draw() {
    if (this.last && this.last.id !== selection.id) return;
    /** @type {Entity} */
    const { row, ancestors, components, links } =
      this.last?.entity ?? { row: null, ancestors: [], components: [], links: [] };
    const editable = canEdit() && Boolean(row) && !this.dead;
    setText(part("entity-name"), row ? labelOf(row) : this.dead ? "No such entity" : "World");
    setText(part("entity-facts"), !row ? "" : [
      row.name === null ? "" : `#${row.index}`, row.hidden ? "hidden" : "",
    ].filter(Boolean).join(" \u00b7 "));
    setText(part("entity-note"), this.note());
    part("entity-note").hidden = !part("entity-note").textContent;
    part("entity-body").classList.toggle("dead", this.dead);
    this.showAncestors(selection.id === null ? [] : [null, ...ancestors]);
    this.showComponents(components.filter(({ type }) => !HIERARCHY_TYPES.includes(type)));
    this.showLinks(links);
    const addable = this.types.filter(type => type.addable && !row?.types.includes(type.name));
    setChoices(partAs("add-type", HTMLSelectElement), addable.map(({ name }) => [name, name]));
    part("add").hidden = !editable || !addable.length;
    part("despawn").hidden = !editable;
  }
}

function startEntity() {
  const pane = new EntityPane();
  const refresh = keepLive(part("entity"), 100, () => pane.fetch());
  let { id } = selection;
  selection.listeners.push(() => {
    if (id === selection.id) return;
    id = selection.id;
    refresh();
  });
  plots.listeners.push(() => pane.draw());
  let editable = canEdit();
  host.listeners.push(() => {
    if (editable === canEdit()) return;
    editable = canEdit();
    if (pane.last) pane.draw();
  });
  // These act on the entity that is on show, which a new selection has not yet replaced.
  part("despawn").onclick = () =>
    pane.last?.id && edit({ op: "despawn", id: pane.last.id }, reportOnEntity);
  part("add").onsubmit = event => {
    event.preventDefault();
    const type = partAs("add-type", HTMLSelectElement).value;
    if (pane.last?.id) edit({ op: "add", id: pane.last.id, type }, reportOnEntity);
  };
}
