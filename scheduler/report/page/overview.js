// The heading, the main figures and the predictions.
function showHeading() {
  const systems = steps.filter(step => step.kind === "system").length;
  const facts = [counted(systems, "system"), counted(report.edges.length, "edge")];
  facts.push(timed
    ? `mean of ${counted(report.runs, "run")} on ${counted(report.threads, "thread")}`
    : "no run recorded: call keel_report_start() for times");
  if (report.lost_runs) facts.push(`${counted(report.lost_runs, "run")} lost for lack of memory`);
  document.title = `${report.workload} \u2013 Keel report`;
  document.body.classList.toggle("untimed", !timed);
  byId("workload").append(report.workload);
  byId("scope").append(facts.join(" \u00b7 "));
}

function showFigures() {
  const figure = (name, value, kind = "") =>
    html("div", { class: `figure ${kind}` },
      html("span", { class: "note" }, name), html("strong", {}, value));
  const busy = report.work_ns / (report.elapsed_ns * report.threads || 1);
  byId("figures").append(
    figure("One run, measured", duration(report.elapsed_ns)),
    figure("Work on all threads", duration(report.work_ns)),
    figure("Critical path", duration(report.path_ns), "critical"),
    figure("Threads busy", `${Math.round(100 * busy)}%`));
}

function showPredictions() {
  const TALLEST = 52;
  const best = greatest(report.predictions.map(prediction => prediction.speedup));
  for (const { cores, speedup, elapsed_ns } of report.predictions) {
    const title = `Predicted: ${duration(elapsed_ns)} a run on ${counted(cores, "core")}`;
    byId("predictions").append(html("div", { title },
      html("b", {}, `${speedup.toFixed(1)}\u00d7`),
      html("i", { style: `height: ${TALLEST * speedup / best}px` }),
      html("span", { class: "note" }, count(cores))));
  }
  const { hand_over_ns, wake_ns, measured } = report.prices;
  byId("assumptions").append(
    `${(100 * report.serial_share).toFixed(1)}% of the work is serial. Simulated with ` +
    `${measured ? "measured" : "typical"} hand-overs (${duration(hand_over_ns)}) and wake-ups ` +
    `(${duration(wake_ns)}). Leaves out memory bandwidth.`);
}

showHeading();
if (timed) {
  showFigures();
  showPredictions();
}
