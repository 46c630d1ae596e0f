// Uses the reports in this page's frames, then replaces the page with the verdict.
"use strict";
const given = JSON.parse(document.body.dataset.given);

function expect(condition, what) {
  if (!condition) throw new Error(`expected that ${what}`);
}

function open(id) {
  const page = document.getElementById(id).contentDocument;
  page.defaultView.onerror = message => failures.push(message);
  const all = selector => [...page.querySelectorAll(selector)];
  const one = selector => page.querySelector(selector);
  const texts = selector => all(selector).map(node => node.textContent);
  const type = (selector, value) =>
    Object.assign(one(selector), { value }).dispatchEvent(new Event("input"));
  return { page, all, one, texts, type, data: JSON.parse(one("#data").textContent) };
}

function namesStayText() {
  const { page, all, one, texts, data } = open("names");
  expect(page.title.startsWith(given.workload), "the title is the workload's name");
  for (const name of given.names) {
    expect(texts("#steps td button").includes(name), `the table has ${name}`);
    const node = all(".node").find(shape => shape.firstChild.textContent === name);
    node.dispatchEvent(new MouseEvent("click"));
    expect(one("#detail b").textContent === name, `the detail is of ${name}`);
  }
  expect(texts("#memory td").includes('<i>"T'), "the memory table has the type");
  expect(one("#advice").textContent.includes(given.names[0]), "the advice names the system");
  expect(one("#advice pre").textContent === data.advice[0].code, "the advice has its code");
  expect(all("script").length === 2 && !one("img, s, u, td i, td b"), "no name became an element");
  expect(texts("#steps td").includes("unavailable") ===
    Object.values(data.steps[0].perf).includes(null), "missing counters are unavailable");
}

function aLargeGraphIsUsable() {
  const { all, one, texts, type, data } = open("large");
  const boxes = all(".node .box").map(box => box.getBoundingClientRect());
  expect(boxes.length === 501 && all(".edge").length === data.edges.length, "all is drawn");
  const apart = (a, b) =>
    a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
  expect(boxes.every((a, i) => boxes.slice(0, i).every(b => apart(a, b))), "no boxes overlap");
  expect(data.edges.every(e => boxes[e.from].right < boxes[e.to].left), "edges run to the right");
  const critical = data.steps.filter(step => step.critical).length;
  expect(all(".node.critical").length === critical, "the critical steps are marked");
  expect(all(".edge.critical").length === critical - 1, "one path joins them");
  const tops = all(".node.critical .box").map(box => box.getBoundingClientRect().top);
  expect(tops.every(top => Math.abs(top - tops[0]) < 1), "the path is a straight line");

  const frame = one("#graph-frame");
  one("#graph-fit").click();
  expect(frame.scrollWidth <= frame.offsetWidth && frame.scrollHeight <= frame.offsetHeight, "it fits");
  type("#find", "system_437");
  const chosen = one(".node.chosen").getBoundingClientRect();
  expect(!apart(chosen, frame.getBoundingClientRect()) && chosen.height > 20, "it is found");
  const reasons = data.edges.filter(e => e.from === 437 || e.to === 437).map(e => e.why);
  expect(texts("#detail li").sort().join() === reasons.sort().join(), "its reasons are shown");
}

function theTableSortsAndFilters() {
  const { all, texts, type, data } = open("large");
  const order = () => texts("#steps tbody tr:not([hidden]) td:first-child").map(Number);
  const work = () => order().map(index => data.steps[index].work_ns);
  const sortBy = name => all("#steps th button").find(b => b.textContent === name).click();
  expect(work().every((ns, i, list) => !i || list[i - 1] >= ns), "the most work comes first");
  sortBy("Work");
  expect(work().every((ns, i, list) => !i || list[i - 1] <= ns), "a click turns the order");
  sortBy("Step");
  expect(order().slice(0, 4).join() === "500,0,1,2", "names sort with their numbers");
  type("#filter", "M_49");
  expect(order().length === 11, "the filter leaves 11 rows");
}

function theTimelineZoomsAndNames() {
  const { one, data } = open("large");
  const canvas = one("#timeline");
  const { left, top } = canvas.getBoundingClientRect();
  const point = (kind, x, y) =>
    canvas.dispatchEvent(new PointerEvent(kind, { clientX: left + x, clientY: top + y }));
  const run = data.timelines.median;
  const [step, worker, start, length] = run.parts.reduce((a, b) => (b[3] > a[3] ? b : a));
  const xOf = ns => 70 + ns / run.elapsed_ns * (canvas.clientWidth - 70);
  const y = 35 + 30 * worker;
  const whole = canvas.toDataURL();
  point("pointerdown", xOf(start + length / 2) - 4, y);
  point("pointerup", xOf(start + length / 2) + 4, y);
  expect(canvas.toDataURL() !== whole, "dragging zooms");
  let named = false;
  for (let x = 70; x < canvas.clientWidth && !named; x++) {
    point("pointermove", x, y);
    named = one("#tip").textContent.startsWith(`${data.steps[step].name}\n`);
  }
  expect(named, "the longest part is named in its worker's lane");
  one("#timeline-fit").click();
  expect(canvas.toDataURL() === whole, "Fit goes back");
}

function aPlanWithNoRunShowsNoTimes() {
  const { all, one } = open("unrun");
  expect(all(".node").length === 1 && !one("#timeline").offsetParent, "only the plan is shown");
  expect(one("#advice").textContent && !/NaN|undefined/.test(one("main").textContent), "it is whole");
}

const failures = [];
addEventListener("load", () => {
  for (const test of [namesStayText, theTimelineZoomsAndNames, aLargeGraphIsUsable,
    theTableSortsAndFilters, aPlanWithNoRunShowsNoTimes, ...arrangementTests, ...confinementTests]) {
    try {
      test();
    } catch (error) {
      failures.push(`${test.name}: ${error.message}`);
    }
  }
  document.body = document.createElement("body");
  document.body.append(failures.join("\n") || "all is well");
});
