// One run, with a lane for each worker. A canvas keeps it quick with many thousands of slices.
function showTimeline() {
  const LEFT = 70;
  const TOP = 20;
  const ROW = report.threads > 16 ? 16 : 30;
  const canvas = byId("timeline");
  const pen = canvas.getContext("2d");
  const tip = byId("tip");
  const height = TOP + ROW * report.threads;
  const view = { parts: [], from: 0, to: 1, drag: null };
  const xOf = ns => LEFT + (ns - view.from) / (view.to - view.from) * (canvas.clientWidth - LEFT);
  const timeOf = x =>
    view.from + Math.max(0, x - LEFT) / (canvas.clientWidth - LEFT) * (view.to - view.from);

  function drawGrid(color) {
    const rough = (view.to - view.from) * 120 / (canvas.clientWidth - LEFT);
    const power = 10 ** Math.max(0, Math.floor(Math.log10(rough)));
    const tick = power * ([1, 2, 5].find(factor => factor * power >= rough) ?? 10);
    const figures = Math.max(3, Math.ceil(Math.log10(view.to / power)));
    for (let ns = Math.ceil(view.from / tick) * tick; ns < view.to; ns += tick) {
      pen.fillStyle = color("--line");
      pen.fillRect(Math.round(xOf(ns)), 0, 1, height);
      pen.fillStyle = color("--muted");
      pen.fillText(duration(ns, figures), xOf(ns) + 5, TOP / 2 - 2);
    }
    pen.fillStyle = color("--muted");
    for (let worker = 0; worker < report.threads; worker++)
      pen.fillText(`worker ${worker}`, 0, TOP + ROW * (worker + 0.5));
  }

  // Draws one worker's parts of a step as a band, with one name over them all.
  function drawBand(band, critical) {
    const { step, worker } = band[0];
    const y = TOP + ROW * worker + 2;
    const leftOf = part => Math.max(LEFT, xOf(part.start));
    const rightOf = part => Math.min(canvas.clientWidth, xOf(part.end));
    pen.globalAlpha = choice.step && choice.step !== step ? 0.2 : 1;
    for (const part of band) {
      const width = rightOf(part) - leftOf(part);
      pen.fillStyle = colorOf(step);
      pen.fillRect(leftOf(part), y, width > 6 ? width - 0.5 : width + 0.3, ROW - 4);
      pen.fillStyle = critical;
      if (step.critical) pen.fillRect(leftOf(part), y + ROW - 7, width + 0.3, 3);
    }
    const left = leftOf(band[0]);
    const room = rightOf(band.at(-1)) - left - 8;
    pen.fillStyle = "#17202e";
    if (room > 20) pen.fillText(shorten(pen, step.label, room), left + 4, y + (ROW - 5) / 2);
    pen.globalAlpha = 1;
  }

  function draw() {
    const style = getComputedStyle(document.body);
    const color = name => style.getPropertyValue(name);
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    if (canvas.clientWidth <= LEFT) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    drawGrid(color);
    const bands = [];
    for (const part of view.parts.filter(p => p.end > view.from && p.start < view.to)) {
      const last = bands.at(-1)?.at(-1);
      if (last?.step === part.step && last.worker === part.worker && xOf(part.start) - xOf(last.end) < 3)
        bands.at(-1).push(part);
      else bands.push([part]);
    }
    for (const band of bands) drawBand(band, color("--critical"));
    if (view.drag) {
      pen.fillStyle = color("--accent");
      pen.globalAlpha = 0.25;
      pen.fillRect(view.drag.from, 0, view.drag.to - view.drag.from, height);
    }
  }

  function load() {
    const run = report.timelines[byId("run").value];
    view.parts = run.parts
      .map(([step, worker, start, length, stage]) =>
        ({ step: steps[step], worker, start, end: start + length, slice: stage % 2 === 1 }))
      .sort((a, b) => a.worker - b.worker || a.start - b.start);
    Object.assign(view, { from: 0, to: Math.max(1, run.elapsed_ns) });
    draw();
  }

  function partAt({ offsetX, offsetY }) {
    const worker = Math.floor((offsetY - TOP) / ROW);
    const [early, late] = [timeOf(offsetX - 0.5), timeOf(offsetX + 0.5)];
    return offsetX < LEFT ? null
      : view.parts.find(part => part.worker === worker && part.start <= late && part.end >= early);
  }

  canvas.onpointerdown = event => (view.drag = { from: event.offsetX, to: event.offsetX });
  canvas.onpointermove = event => {
    const part = partAt(event);
    tip.hidden = !part;
    if (part) {
      tip.textContent = `${part.step.label}\n${part.slice ? "slice" : "serial part"} of ` +
        `${duration(part.end - part.start)}, at ${duration(part.start)}`;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    }
    if (!view.drag) return;
    view.drag.to = event.offsetX;
    draw();
  };
  canvas.onpointerup = event => {
    if (!view.drag) return;
    const ends = [view.drag.from, event.offsetX].sort((a, b) => a - b);
    const [from, to] = ends.map(timeOf);
    view.drag = null;
    if (ends[1] - ends[0] < 4) toggle(partAt(event)?.step ?? null);
    else Object.assign(view, { from, to: Math.max(to, from + 10) });
    draw();
  };
  canvas.onpointerleave = () => {
    tip.hidden = true;
    view.drag = null;
    draw();
  };

  for (const [name, run] of Object.entries(report.timelines))
    byId("run").append(html("option", { value: name },
      `The ${name} run: number ${run.run}, ${duration(run.elapsed_ns)}`));
  byId("run").onchange = byId("timeline-fit").onclick = load;
  choice.listeners.push(draw);
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  load();
}

if (timed) showTimeline();
