// The dependency graph, in columns by depth, and the reasons around the chosen step.
const NODE = { height: 38, gapX: 30, gapY: 12, inset: 12, longest: 170, margin: 4 };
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
    if (step.slices >= 2) facts.push(`\u00d7${Math.round(step.slices)}`);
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

function stack(column) {
  let y = -column.reduce((sum, box) => sum + box.height + gapAfter(box), 0) / 2;
  for (const box of column) {
    box.y = y + (box.height + gapAfter(box)) / 2;
    y += box.height + gapAfter(box);
  }
  return 2 * y;
}

// Sweeps back and forth, sorting each column by where its neighbours are, to untangle the edges.
function placeColumns(columns) {
  const height = greatest(columns.map(stack));
  for (const side of ["before", "after", "before", "after", "before"]) {
    for (const column of side === "before" ? columns : [...columns].reverse()) {
      for (const box of column)
        if (box[side].length) box.y = box[side].reduce((sum, b) => sum + b.y, 0) / box[side].length;
      stack(column.sort((a, b) => a.y - b.y));
    }
  }
  let x = NODE.margin;
  for (const column of columns) {
    const width = greatest(column.map(box => box.width ?? 0));
    for (const box of column) Object.assign(box, { x, width, y: box.y + height / 2 });
    x += width + NODE.gapX;
  }
  return { width: x - NODE.gapX + NODE.margin, height };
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
      "Choose a step to see why it waits." + (timed ? " Each shows its work and its slices." : "")));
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
  const LEAST_READABLE = 0.62;
  const TALLEST = 550;
  const graph = byId("graph");
  const frame = byId("graph-frame");
  const size = placeColumns(makeColumns());
  const edges = [...report.edges].sort((a, b) => isCritical(a) - isCritical(b));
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
