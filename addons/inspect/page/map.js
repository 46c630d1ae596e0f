// The map pane: its menus, fetching its points, and panning, zooming and selecting on it.
/* global call, chooseMapFields, colouringOf, countOf, formatCount, formatNumber, keepDrawn,
   keepLive, labelOf, MapDrawing, mapFieldsOf, nameOfField, part, partAs, select, selection,
   setChoices, setText, showTip */
/* exported startMap */

const MOST_MAP_POINTS = 20000;
const PICKING_PIXELS = 12;

class MapPane {
  constructor() {
    this.menus = ["map-x", "map-y", "map-colour"].map(id => partAs(id, HTMLSelectElement));
    this.drawing = new MapDrawing(partAs("map-canvas", HTMLCanvasElement));
    /** @type {MapField[]} */
    this.fields = [];
    this.fieldsDue = 0;
    /** Whether the fields in the menus are still to be chosen, as no entity had any. */
    this.undecided = true;
    /** @type {"now" | "lazily" | "never"} When the view follows the points. */
    this.fitting = "now";
    /** Whether there are too many points for all of them, so that a closer view gets more. */
    this.sampled = false;
    this.redraw = keepDrawn(this.drawing.canvas, () => this.drawing.draw(this.marked()));
    this.refresh = keepLive(part("map"), 50, () => this.fetch());
  }

  chosen() {
    return this.menus.map(menu => this.fields.find(field => nameOfField(field) === menu.value));
  }

  /** Where the selected entity is. A sample may have left it out. */
  marked() {
    const { ids, x, y } = this.drawing.sample;
    const { id, entity } = selection;
    if (id === null) return null;
    const [i, label] = [ids.indexOf(id), entity?.row ? labelOf(entity.row) : ""];
    if (i >= 0) return { x: x[i], y: y[i], label };
    const [across, up] = this.chosen().map(field => Number(entity?.components
      .find(({ type }) => type === field?.type)?.fields
      .find(({ path }) => path === field?.path)?.value));
    return Number.isFinite(across + up) ? { x: across, y: up, label } : null;
  }

  async fetchFields() {
    this.fields = mapFieldsOf((await call("types", {})).types);
    this.fieldsDue = performance.now() + 2000;
    /** @type {[string, string][]} */
    const choices = this.fields.map(field => [nameOfField(field), nameOfField(field)]);
    this.menus.forEach((menu, i) => setChoices(menu, i < 2 ? choices : [["", "none"], ...choices]));
    if (!this.undecided) return;
    const first = await chooseMapFields(this.fields);
    if (!this.undecided) return; // The user has chosen meanwhile.
    first.forEach((field, i) => (this.menus[i].value = field ? nameOfField(field) : ""));
    this.undecided = !first[0];
  }

  async fetch() {
    if (this.undecided || performance.now() > this.fieldsDue) await this.fetchFields();
    const { drawing, fitting } = this;
    const [x, y, colour] = this.chosen();
    if (!x || !y) {
      part("map-empty").hidden = false;
      setText(part("map-count"), "");
      setText(part("map-empty"), "A map needs entities with numeric fields.");
      return;
    }
    const bounds = this.sampled && fitting === "never" ? drawing.bounds() : undefined;
    if (fitting === "now") this.fitting = "lazily";
    const sample = await call("map",
      { x, y, colour: colour ?? null, bounds, limit: MOST_MAP_POINTS });
    if (!bounds) this.sampled = sample.shown < sample.total;
    drawing.sample = sample;
    drawing.colouring = colouringOf(sample, colour);
    drawing.square = x.type === y.type && [x, y].every(({ path }) => /(\b[xyz]|\])$/i.test(path));
    if (this.fitting !== "never" && !bounds) drawing.fit(fitting === "lazily");
    part("legend").replaceChildren(...drawing.colouring.legend);
    setText(part("map-count"), sample.shown < sample.total
      ? `${formatCount(sample.shown)} of ${formatCount(sample.total)}: zoom in for more`
      : countOf(sample.total, "entity", "entities"));
    setText(part("map-empty"), "No entity has both of these fields.");
    part("map-empty").hidden = sample.total > 0 || Boolean(bounds);
    this.redraw();
  }

  fit() {
    this.fitting = "now";
    this.refresh();
  }

  /** @param {(drawing: MapDrawing) => void} change */
  move(change) {
    change(this.drawing);
    this.fitting = "never";
    this.redraw();
    if (this.sampled) this.refresh();
  }

  /** @param {number} i A point's index, or -1. */
  describe(i) {
    const { sample: { x, y, colour }, colouring } = this.drawing;
    const values = [x[i], y[i], colour?.[i]];
    return this.chosen().flatMap((field, k) => {
      const [value, textOf] = [values[k], k < 2 ? formatNumber : colouring.textOf];
      return field && typeof value === "number" ? `${nameOfField(field)} = ${textOf(value)}` : [];
    }).join("\n");
  }

  /**
   * @param {number} x In pixels.
   * @param {number} y
   * @param {number} within
   */
  pick(x, y, within) {
    const i = this.drawing.nearest(x, y, within);
    if (i >= 0) select(this.drawing.sample.ids[i]);
  }
}

/** @param {MapPane} pane */
function followPointerOnMap(pane) {
  const { canvas } = pane.drawing;
  /** @type {{x: number, y: number, dragging: boolean} | null} */
  let press = null;
  canvas.onpointerdown = event => {
    if (event.button || !event.isPrimary) return;
    press = { x: event.clientX, y: event.clientY, dragging: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const i = press ? -1 : pane.drawing.nearest(event.offsetX, event.offsetY, PICKING_PIXELS);
    canvas.classList.toggle("pointing", i >= 0);
    showTip(event, pane.describe(i));
    if (!press || !event.isPrimary) return;
    const [right, down] = [event.clientX - press.x, event.clientY - press.y];
    if (!press.dragging && Math.hypot(right, down) < 4) return;
    press = { x: event.clientX, y: event.clientY, dragging: true };
    pane.move(drawing => drawing.pan(right, down));
  };
  canvas.onpointerup = event => {
    if (press && !press.dragging) pane.pick(event.offsetX, event.offsetY, PICKING_PIXELS);
    press = null;
  };
  canvas.onpointercancel = () => (press = null);
  canvas.onpointerleave = event => showTip(event, "");
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    const factor = Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002));
    pane.move(drawing => drawing.zoom(factor, event.offsetX, event.offsetY));
  }, { passive: false });
}

function startMap() {
  const pane = new MapPane();
  const { canvas } = pane.drawing;
  const zoom = (/** @type {number} */ factor) => pane.move(drawing => drawing.zoom(factor));
  pane.menus.forEach((menu, i) => (menu.onchange = () => {
    pane.undecided = false;
    if (i < 2) pane.fit();
    else pane.refresh();
  }));
  part("map-in").onclick = () => zoom(1.6);
  part("map-out").onclick = () => zoom(1 / 1.6);
  part("map-fit").onclick = () => pane.fit();
  canvas.onkeydown = event => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const way = {
      ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1],
    }[event.key];
    const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
    const { width, height } = pane.drawing.scales();
    if (way) pane.move(drawing => drawing.pan(40 * way[0], 40 * way[1]));
    else if (factor) zoom(factor);
    else if (event.key === "Enter") pane.pick(width / 2, height / 2, Infinity);
    else return;
    event.preventDefault();
  };
  followPointerOnMap(pane);
  selection.listeners.push(pane.redraw);
}
