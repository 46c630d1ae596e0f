// The left pane: the tree of entities, or what a search finds.
/* global clamp, countOf, host, keepLive, keyedList, labelOf, make, MATCHES_AT_ONCE, part, partAs,
   Refusal, Scroller, Search, select, selection, setAttribute, setText, showPane, Tree */
/* exported searchFor, startEntities */

const LINES_AHEAD = 40;

/** @param {string} text */
function searchFor(text) {
  const box = partAs("search", HTMLInputElement);
  showPane("entities");
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

/** @returns {Widget<Line & {number: number, cursor: boolean}>} */
function makeLine() {
  const [name, types] = [make("span", { class: "name" }), make("span", { class: "note" })];
  const node = make("div", { class: "row", role: "treeitem" },
    make("span", { class: "twist" }), name, types);
  return {
    node,
    update({ row, depth, offset, siblings, open, number, cursor }) {
      setText(name, row ? labelOf(row) : "\u2026");
      setText(types, row?.types.filter(type => !type.startsWith("keel_")).join(" ") ?? "");
      node.id = `line-${number}`;
      node.dataset.line = String(number);
      node.style.paddingLeft = `${4 + 14 * Math.min(depth, 10)}px`;
      node.classList.toggle("cursor", cursor);
      node.classList.toggle("named", Boolean(row?.name));
      node.classList.toggle("hidden-entity", Boolean(row?.hidden));
      setAttribute(node, "aria-selected", row?.id === selection.id);
      setAttribute(node, "aria-expanded", open ?? null);
      setAttribute(node, "aria-level", depth + 1);
      setAttribute(node, "aria-posinset", offset + 1);
      setAttribute(node, "aria-setsize", siblings);
    },
  };
}

class EntityList {
  constructor() {
    this.tree = new Tree();
    /** @type {Search | null} */
    this.search = null;
    /** The line that the keyboard is on. */
    this.cursor = 0;
    /** @type {"" | "pass" | "stay"} How to select the cursor's row, once it has been fetched. */
    this.choosing = "";
    /** @type {string | null} The latest selection that the tree has gone to. */
    this.visited = null;
    this.showLines = keyedList(part("tree-rows"), line => String(line.number), makeLine);
    this.scroller = new Scroller(part("tree"), part("tree-rows"), part("tree-space"), () => {
      this.draw();
      if (this.lacksRows()) this.refresh();
    });
    this.refresh = keepLive(part("entities"), 400, outdated => this.fetch(outdated));
  }

  source() {
    return this.search ?? this.tree;
  }

  lines() {
    const { first, end } = this.scroller.sight();
    return Array.from({ length: Math.max(0, end - first) }, (_, i) =>
      ({ ...this.source().line(first + i), number: first + i, cursor: first + i === this.cursor }));
  }

  lacksRows() {
    if (!this.search) return this.lines().some(line => !line.row);
    return this.search.next !== null && this.search.length() < this.matchesWanted();
  }

  matchesWanted() {
    return this.scroller.sight().end + MATCHES_AT_ONCE / 2;
  }

  draw() {
    this.scroller.setLength(this.source().length());
    const lines = this.lines();
    this.showLines(lines);
    const { cut } = this.scroller.sight();
    [...part("tree-rows").children].forEach((node, i) => {
      if (node instanceof HTMLElement) node.style.marginTop = i ? "" : `${-cut}px`;
    });
    const current = lines.find(line => line.cursor);
    setAttribute(part("tree"), "aria-activedescendant", current ? `line-${this.cursor}` : null);
    setText(part("found"),
      this.search?.describe() ?? countOf(host.state.entities, "entity", "entities"));
    part("found").classList.toggle("error", Boolean(this.search?.error));
    if (this.choosing && current?.row) {
      const passing = this.choosing === "pass";
      this.choosing = "";
      if (!this.search) this.visited = current.row.id;
      select(current.row.id, passing);
    }
  }

  /** Whether an entity was selected elsewhere: on the map, by a link or in a search. */
  hasNewSelection() {
    return !this.search && Boolean(selection.entity?.row) && selection.id !== this.visited;
  }

  async visitSelection() {
    const { id, entity } = selection;
    if (!entity?.row || !this.hasNewSelection()) return;
    this.visited = id;
    const line = await this.tree.uncover([...entity.ancestors, entity.row]).catch(error => {
      if (error instanceof Refusal) return null; // An ancestor has died.
      throw error;
    });
    if (line === null || this.search || this.choosing || id !== selection.id) return;
    this.cursor = line;
    this.scroller.setLength(this.tree.length());
    const { first, end } = this.scroller.sight();
    if (line <= first || line >= end - 2) this.scroller.centre(line);
  }

  /** @param {() => boolean} outdated */
  async fetch(outdated) {
    const shown = this.search;
    if (!shown) {
      await this.visitSelection();
      // What is fetched may move an open branch, and so bring other lines into sight.
      for (let pass = 0; pass < 3 && (!pass || this.lacksRows()) && !outdated(); pass++) {
        const [{ first }, page] = [this.scroller.sight(), this.scroller.linesInAPage()];
        await this.tree.fetch(Math.max(0, first - LINES_AHEAD), first + page + LINES_AHEAD);
        this.draw();
      }
    } else if (this.lacksRows()) {
      await shown.extend(this.matchesWanted(), () => {
        this.draw();
        return this.search === shown;
      });
    } else {
      // The world has changed. The old matches stay until the new ones can replace them.
      const again = new Search(shown.text);
      await again.extend(this.matchesWanted(), () => !outdated());
      if (!outdated()) this.search = again;
    }
    this.draw();
  }

  /** @param {string} text */
  setSearch(text) {
    this.search = text ? new Search(text) : null;
    this.cursor = 0;
    this.choosing = "";
    this.visited = null;
    this.scroller.scrollTo(0);
    this.refresh();
    if (!text) this.draw();
  }

  /**
   * @param {number} line
   * @param {"pass" | "stay"} choosing Passing over an entity adds nothing to the history.
   */
  moveTo(line, choosing) {
    this.cursor = clamp(line, 0, this.source().length() - 1);
    this.choosing = choosing;
    this.scroller.reveal(this.cursor);
    this.scroller.moved();
  }

  /** @param {number} line */
  toggle(line) {
    this.tree.toggle(line);
    this.scroller.moved();
  }

  /** @param {MouseEvent} event */
  click({ target }) {
    const node = target instanceof HTMLElement && target.closest(".row");
    if (!(node instanceof HTMLElement)) return;
    const line = Number(node.dataset.line);
    if (target === node.firstChild && node.hasAttribute("aria-expanded")) this.toggle(line);
    else this.moveTo(line, "stay");
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { cursor } = this;
    const { open } = this.source().line(cursor);
    const page = this.scroller.linesInAPage() - 1;
    const line = {
      ArrowUp: cursor - 1, ArrowDown: cursor + 1, PageUp: cursor - page, PageDown: cursor + page,
      Home: 0, End: Infinity, Enter: cursor, ArrowRight: open ? cursor + 1 : cursor,
      ArrowLeft: this.search ? cursor : this.tree.parentLine(cursor),
    }[event.key];
    if (line === undefined) return;
    event.preventDefault();
    const togglingKey = open ? "ArrowLeft" : "ArrowRight";
    if (open !== undefined && event.key === togglingKey) this.toggle(cursor);
    else this.moveTo(line, event.key === "Enter" ? "stay" : "pass");
  }
}

function startEntities() {
  const list = new EntityList();
  const box = partAs("search", HTMLInputElement);
  box.oninput = () => list.setSearch(box.value.trim());
  box.onkeydown = event => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    part("tree").focus();
    list.moveTo(0, event.key === "Enter" ? "stay" : "pass");
  };
  part("tree").onclick = event => list.click(event);
  part("tree").onkeydown = event => list.press(event);
  selection.listeners.push(() => {
    list.draw();
    if (list.hasNewSelection()) list.refresh();
  });
}
