// The dependency graph, in columns by depth, and the reasons around the chosen step.
const NODE = { height: 38, gapY: 12, inset: 12, longest: 170, margin: 4 };
const GAP_X = { least: 18, most: 110 };
const LEAST_READABLE = 0.7; // The scale below which the graph scrolls instead of shrinking.
const LANE = 2; // The height that a long edge keeps free in each column that it crosses.
const MOST_LANES = 20000;

// Gives each step a box, and each edge the boxes that it passes through.
function makeColumns() {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  const columns = [];
  for (const step of steps) {
    const depth = greatest(step.earlier.map(edge => steps[edge.from].box.depth + 1));
    const title = shorten(pen, step.label, NODE.longest);
    const facts = timed ? [duration(step.work_ns)] : [step.kind];
    if (step.slices >= 2) facts.push(`in ${Math.round(step.slices)}`);
    const subtitle = facts.join(" ");
    const width = 2 * NODE.inset +
      Math.max(pen.measureText(title).width, 0.9 * pen.measureText(subtitle).width);
    step.box = { depth, title, subtitle, width, height: NODE.height, before: [], after: [] };
    (columns[depth] ??= []).push(step.box);
  }
  // Long edges that end at one step share their lanes.
  let lanes = 0;
  for (const step of steps) {
    const shared = [];
    for (const edge of step.earlier) {
      const first = steps[edge.from].box;
      edge.route = [first];
      for (let depth = first.depth + 1; depth < step.box.depth; depth++) {
        if (!shared[depth] && lanes++ < MOST_LANES)
          columns[depth].push(shared[depth] = { depth, height: LANE, before: [], after: [] });
        if (shared[depth]) edge.route.push(shared[depth]);
      }
      edge.route.push(step.box);
      edge.route.slice(1).forEach((box, i) => {
        box.before.push(edge.route[i]);
        edge.route[i].after.push(box);
      });
    }
  }
  return columns;
}

const gapAfter = box => (box.width ? NODE.gapY : NODE.gapY / 2);

// Centres a column on the critical path, so that the path is one straight line at any size.
function stack(column) {
  let y = 0;
  for (const box of column) {
    box.y = y + (box.height + gapAfter(box)) / 2;
    y += box.height + gapAfter(box);
  }
  const centre = column.find(box => box.critical)?.y ?? y / 2;
  for (const box of column) box.y -= centre;
}

// Sweeps back and forth, sorting each column by where its neighbours are, to untangle the edges.
// The gaps between columns take up what is left of `room`.
function placeColumns(columns, room) {
  for (const step of steps) step.box.critical = step.critical;
  for (const edge of report.edges.filter(isCritical))
    for (const box of edge.route) box.critical = true;
  columns.forEach(stack);
  for (const side of ["before", "after", "before", "after", "before"]) {
    for (const column of side === "before" ? columns : [...columns].reverse()) {
      for (const box of column)
        if (box[side].length && !box.critical)
          box.y = box[side].reduce((sum, b) => sum + b.y, 0) / box[side].length;
      stack(column.sort((a, b) => a.y - b.y));
    }
  }
  const reach = sign =>
    NODE.margin + greatest(columns.flat().map(box => sign * box.y + box.height / 2));
  const [above, below] = [reach(-1), reach(1)];
  const widths = columns.map(column => greatest(column.map(box => box.width ?? 0)));
  const spare = room - widths.reduce((sum, width) => sum + width, 2 * NODE.margin);
  const gap = Math.max(GAP_X.least, Math.min(GAP_X.most, spare / columns.length));
  let x = NODE.margin;
  columns.forEach((column, i) => {
    for (const box of column) Object.assign(box, { x, width: widths[i], y: box.y + above });
    x += widths[i] + gap;
  });
  return { width: x - gap + NODE.margin, height: above + below };
}

function drawEdge(edge) {
  let path = "";
  edge.route.slice(1).forEach((to, i) => {
    const from = edge.route[i];
    const x = from.x + from.width;
    const middle = (x + to.x) / 2;
    path += `${i ? "L" : "M"}${x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  });
  const fence = edge.reason === "flush" || edge.reason === "barrier";
  const kind = `edge${fence ? " fence" : ""}${isCritical(edge) ? " critical" : ""}`;
  return (edge.shape = svg("path", { class: kind, d: path }, svg("title", {}, edge.why)));
}

const isCritical = edge => Boolean(steps[edge.from].critical && steps[edge.to].critical);

function drawStep(step) {
  const { x, y, width, height, title, subtitle } = step.box;
  step.shape = svg("g", {
    class: `node ${step.kind}${step.critical ? " critical" : ""}`,
    transform: `translate(${x} ${y - height / 2})`,
  },
  svg("title", {}, step.label),
  svg("rect", { class: "box", width, height, rx: 6 }),
  svg("rect", { x: 5, y: 7, width: 3, height: height - 14, rx: 1.5, fill: colorOf(step) }),
  svg("text", { x: NODE.inset + 1, y: 16 }, title),
  svg("text", { x: NODE.inset + 1, y: 30 }, subtitle));
  step.shape.onclick = () => toggle(step);
  return step.shape;
}

function showDetail(step) {
  if (!step) {
    byId("detail").replaceChildren(html("p", { class: "note" },
      "Choose a step to see why it waits." + (timed ? " Each shows its work, and in how many slices." : "")));
    return;
  }
  const side = (heading, edges, end) => html("div", {},
    html("span", { class: "note" }, edges.length ? heading : `${heading} nothing`),
    html("ul", {}, edges.map(edge => html("li", {}, stepButton(steps[edge[end]], edge.why)))));
  const facts = [step.kind, step.split && "split", step.main_thread && "main thread",
    timed && `${duration(step.work_ns)} of work`, step.critical && "on the critical path"];
  byId("detail").replaceChildren(
    html("b", {}, step.label), ` \u00b7 ${facts.filter(Boolean).join(" \u00b7 ")}`,
    html("div", { class: "sides" },
      side("Waits for", step.earlier, "from"), side("Holds up", step.later, "to")));
}

function highlight(chosen) {
  byId("graph").classList.toggle("focused", Boolean(chosen));
  for (const shape of byId("graph").querySelectorAll(".near, .chosen"))
    shape.classList.remove("near", "chosen");
  if (!chosen) return;
  chosen.shape.classList.add("chosen");
  for (const edge of [...chosen.earlier, ...chosen.later])
    for (const { shape } of [edge, steps[edge.from], steps[edge.to]]) shape.classList.add("near");
}

function showGraph() {
  const TALLEST = 550;
  const graph = byId("graph");
  const frame = byId("graph-frame");
  const columns = makeColumns();
  const crowded = columns.some(column => column.length * NODE.height > TALLEST);
  const size = placeColumns(columns, frame.offsetWidth / (crowded ? LEAST_READABLE : 1));
  const edges = [...report.edges].sort((a, b) => isCritical(a) - isCritical(b));
  graph.classList.toggle("crowded", crowded);
  fill(graph, { viewBox: `0 0 ${size.width} ${size.height}` },
    [edges.map(drawEdge), steps.map(drawStep)]);

  let scale = 1;
  const centre = (x, y) =>
    frame.scrollTo(x * scale - frame.clientWidth / 2, y * scale - frame.clientHeight / 2);
  const zoom = wanted => {
    const x = (frame.scrollLeft + frame.clientWidth / 2) / scale;
    const y = (frame.scrollTop + frame.clientHeight / 2) / scale;
    scale = wanted;
    fill(graph, { width: Math.floor(size.width * scale), height: size.height * scale }, []);
    centre(x, y);
  };
  const fitting = () => Math.min(1.1, frame.offsetWidth / size.width, TALLEST / size.height);
  const reveal = step => centre(step.box.x + step.box.width / 2, step.box.y);
  zoom(Math.max(fitting(), LEAST_READABLE));
  reveal(steps.find(step => step.critical) ?? steps[0]);
  byId("graph-fit").onclick = () => zoom(fitting());
  byId("graph-in").onclick = () => zoom(Math.min(3, scale * 1.4));
  byId("graph-out").onclick = () => zoom(Math.max(fitting(), scale / 1.4));
  frame.onpointermove = event => {
    if (event.buttons === 1 && event.pointerType === "mouse")
      frame.scrollBy(-event.movementX, -event.movementY);
  };
  byId("find").oninput = event => {
    const wanted = event.target.value.toLowerCase();
    const found = steps.filter(step => wanted && step.label.toLowerCase().includes(wanted));
    choose(found.find(step => step.label.length === wanted.length) ?? found[0] ?? null);
  };
  choice.listeners.push(highlight, showDetail, step => {
    if (!step) return;
    zoom(Math.max(scale, LEAST_READABLE));
    reveal(step);
  });
  showDetail(null);
}

showGraph();
