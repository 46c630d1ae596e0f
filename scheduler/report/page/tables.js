// The sortable tables of steps and memory, and the group advice.

// A column has a `name`, a `value` of an item, and optionally `show`, `text`, `share` and `help`.
// A value is undefined where it does not apply, and null where the machine could not count it.
function makeCell(column, item) {
  const value = column.value(item);
  if (value === undefined || value === null)
    return html("td", { class: "note" }, value === null ? "unavailable" : "");
  const content = (column.show ?? (column.text ? String : count))(value, item);
  if (column.text) return html("td", { class: "text", title: value }, content);
  const style = `--share: ${100 * value / (column.share || 1)}%`;
  return html("td", column.share ? { class: "share", style } : {}, content);
}

// Returns the rows, in the order of the items.
function showTable(table, columns, items, firstSorted) {
  const rows = items.map(item => html("tr", {}, columns.map(column => makeCell(column, item))));
  const body = html("tbody", {}, rows);
  const headings = columns.map(column => html("th",
    { class: column.text ? "text" : "", title: column.help ?? "" },
    html("button", { class: "plain" }, column.name)));
  function sortBy(index) {
    const { value, text, rising } = columns[index];
    const was = headings[index].getAttribute("aria-sort");
    const ascending = was ? was === "descending" : Boolean(text || rising);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = text
      ? new Intl.Collator("en", { numeric: true }).compare
      : (a, b) => (a ?? -1) - (b ?? -1);
    const order = items.map((item, i) => ({ key: value(item), row: rows[i] }))
      .sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
    fill(body, {}, order.map(entry => entry.row));
  }
  headings.forEach((heading, index) => (heading.onclick = () => sortBy(index)));
  table.append(html("thead", {}, html("tr", {}, headings)), body);
  sortBy(Math.max(0, columns.findIndex(column => column.name === firstSorted)));
  return rows;
}

const titleOf = key => key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");

function showSteps() {
  const time = (name, key, help) => ({ name, help, value: step => step[key], show: ns => duration(ns) });
  const columnsOf = group => Object.keys(steps.find(step => step[group])?.[group] ?? {})
    .map(key => ({ name: titleOf(key), value: step => step[group]?.[key] }));
  const columns = [
    { name: "#", value: step => step.index, rising: true, help: "Its place in plan order" },
    { name: "Step", value: step => step.label, text: true, show: (label, step) => stepButton(step, label) },
    { name: "Latest", value: step => step.outcome, text: true, help: "What became of it last time" },
    ...(timed ? [
      { ...time("Work", "work_ns", "On all threads together"), share: greatest(steps.map(s => s.work_ns)) },
      time("Elapsed", "elapsed_ns", "From its start to its end"),
      time("Path", "path_ns", "With a core for every slice"),
      { name: "Slices", value: step => step.slices },
    ] : []),
    // A counter that is 0 for every system is not worth its width.
    ...columnsOf("counters").filter(column => steps.some(column.value)),
    ...columnsOf("perf"),
  ];
  const rows = showTable(byId("steps"), columns, steps, "Work");
  steps.forEach((step, i) => rows[i].classList.toggle("critical", Boolean(step.critical)));
  choice.listeners.push(chosen =>
    steps.forEach((step, i) => rows[i].classList.toggle("chosen", step === chosen)));
  byId("filter").oninput = event => {
    const wanted = event.target.value.toLowerCase();
    steps.forEach((step, i) => (rows[i].hidden = !step.label.toLowerCase().includes(wanted)));
  };
}

function showMemory() {
  const { used, reserved } = report.memory.total;
  byId("memory-total").append(
    `${bytes(used)} used of ${bytes(reserved)} reserved, with the entity table`);
  if (!report.storages.length) return;
  const share = greatest(report.storages.map(storage => storage.total.reserved));
  showTable(byId("memory"), [
    { name: "Type", value: storage => storage.type, text: true },
    { name: "Rows", value: storage => storage.rows },
    { name: "Reserved", value: storage => storage.total.reserved, show: bytes, share },
    { name: "Used", value: storage => storage.total.used, show: bytes },
    ...["values", "ids", "sparse", "stamps", "logs"].map(key =>
      ({ name: titleOf(key), value: storage => storage[key].used, show: bytes, help: "Bytes used" })),
  ], report.storages, "Reserved");
}

function showAdvice() {
  for (const { code, gain_ns, upkeep_ns, systems } of report.advice)
    byId("advice").append(html("pre", {}, code), html("p", { class: "note" },
      `By estimate, it would have saved ${duration(gain_ns)} so far and cost ` +
      `${duration(upkeep_ns)} to keep. It helps: ${systems.join(", ")}`));
  if (!report.advice.length)
    byId("advice").append(html("p", { class: "note" }, "No new group would pay for its upkeep."));
}

showSteps();
showArrangement(report.arrangement, { byId, html, count, counted, duration });
showMemory();
showAdvice();
