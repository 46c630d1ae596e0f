// The systems pane: the report's graph and timeline, kept live, and a switch for each system.
/* global call, canEdit, countOf, drawReport, edit, extentOf, formatCount, host, keepLive,
   keyedList, make, makeTextCell, part, partAs, setAttribute, setChoices, setShare, setText,
   submitSwitch */
/* exported startSystems */

/**
 * @typedef {object} DrawnReport What the report's scripts give. See drawReport() in page.html.
 * @property {Step[]} steps
 * @property {{step: Step | null}} choice
 * @property {(step: Step | null) => void} choose
 * @property {(step: Step) => string} colorOf
 * @property {(ns: number) => string} duration
 *
 * @typedef {{step: Step, enabled: boolean, share: number, drawn: DrawnReport}} SystemLine
 */

/**
 * @param {string} workload
 * @param {string} system
 * @returns {Widget<SystemLine>}
 */
function makeSystemRow(workload, system) {
  const box = make("input", { type: "checkbox" });
  const swatch = make("i", { class: "swatch" });
  const error = make("p", { class: "error", role: "alert" });
  const [outcome, work] = [makeTextCell(), make("td", { class: "share" })];
  const label = make("label", { title: "Whether it runs" }, box, swatch, system);
  const node = make("tr", {}, makeTextCell(label, error), outcome, work);
  box.onchange = () => submitSwitch(box, enabled =>
    edit({ op: "enable", workload, system, enabled }, text => setText(error, text)));
  return {
    node,
    update({ step, enabled, share, drawn }) {
      Object.assign(box, { checked: enabled, disabled: !canEdit() });
      node.classList.toggle("off", !enabled);
      swatch.style.background = drawn.colorOf(step);
      setText(outcome, enabled ? step.outcome : "disabled");
      setShare(work, step.work_ns === undefined ? "" : drawn.duration(step.work_ns), share);
    },
  };
}

class SystemsPane {
  constructor() {
    this.workloads = partAs("workload-choice", HTMLSelectElement);
    this.live = partAs("report-live", HTMLInputElement);
    /** @type {DrawnReport | null} */
    this.drawn = null;
    this.listening = new AbortController();
    this.showSystems = keyedList(part("system-rows"),
      (/** @type {SystemLine} */ { step }) => JSON.stringify([this.workloads.value, step.name]),
      ({ step }) => makeSystemRow(this.workloads.value, step.name));
  }

  /**
   * Draws anew, and keeps the chosen step and run.
   * @param {WorkloadReport} report
   */
  drawGraph(report) {
    const chosen = this.drawn?.choice.step;
    const run = this.drawn && partAs("run", HTMLSelectElement).value;
    const scrolled = part("systems").scrollTop;
    this.listening.abort();
    const { signal } = (this.listening = new AbortController());
    const template = partAs("report-parts", HTMLTemplateElement);
    part("report").replaceChildren(template.content.cloneNode(true));
    part("report").classList.toggle("untimed", !report.runs);
    part("data").textContent = JSON.stringify(report);
    /** @type {MediaQueryList[]} */
    const queries = [];
    signal.onabort = () => queries.forEach(query => (query.onchange = null));
    // @ts-expect-error: page.html makes it of the report's scripts, which have no types.
    const drawn = /** @type {DrawnReport} */ (drawReport(
      (/** @type {string} */ kind, /** @type {EventListener} */ listener) =>
        addEventListener(kind, listener, { signal }),
      (/** @type {string} */ text) => queries[queries.push(matchMedia(text)) - 1]));
    const again = drawn.steps.find(step => step.name === chosen?.name && step.kind === chosen.kind);
    if (again) drawn.choose(again);
    if (run && report.runs) {
      partAs("run", HTMLSelectElement).value = run;
      part("run").dispatchEvent(new Event("change"));
    }
    part("systems").scrollTop = scrolled;
    setText(part("report-summary"), report.runs
      ? `${drawn.duration(report.elapsed_ns ?? 0)} a run on ` +
        `${countOf(report.threads ?? 1, "thread")}, the mean of ${formatCount(report.runs)}`
      : "Times appear once it runs.");
    this.drawn = drawn;
  }

  async fetch() {
    const workload = this.workloads.value;
    const answer = workload ? await call("report", { workload }) : null;
    if (workload !== this.workloads.value) return;
    const empty = !answer?.report.steps.length;
    part("report").hidden = part("system-list").hidden = empty;
    if (!answer || empty) {
      setText(part("report-summary"), "There are no systems here. A saved world holds none.");
      return;
    }
    const { report, disabled } = answer;
    if (this.live.checked || !this.drawn) this.drawGraph(report);
    const { drawn } = this;
    const most = extentOf(report.steps.map(step => step.work_ns ?? 0))[1];
    if (!drawn) return;
    this.showSystems(report.steps.flatMap((step, index) => (step.kind !== "system" ? [] : {
      step: { ...step, index }, drawn,
      enabled: !disabled.includes(step.name), share: (step.work_ns ?? 0) / most,
    })));
  }
}

function startSystems() {
  const pane = new SystemsPane();
  host.listeners.push(() => {
    setChoices(pane.workloads, host.state.workloads.map(name => [name, name]));
    for (const label of part("systems").querySelectorAll(".bar > label"))
      setAttribute(label, "hidden", pane.workloads.length ? null : "");
  });
  const refresh = keepLive(part("systems"), 1000, () => pane.fetch());
  pane.workloads.onchange = () => {
    pane.drawn = null;
    refresh();
  };
  pane.live.onchange = refresh;
  // Drawing anew would undo the user's zoom, and take the focus away.
  for (const kind of ["pointerdown", "focusin"])
    part("report").addEventListener(kind, () => (pane.live.checked = false));
}
