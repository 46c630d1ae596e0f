// The header: pause, step and resume, the scrubber, and what state the host is in.
/* global canEdit, clamp, control, countOf, formatBytes, formatCount, formatNumber, host, part,
   partAs, setAttribute, setIcon, setText */
/* exported inThePast, seekTo, startTransport */

const NO_HISTORY = "History is off. The host turns it on with history_bytes.";
const HOST_GONE = "The host does not answer. It may have ended, be busy, or be stopped in a " +
  "debugger. This is the last that it showed.";

const inThePast = () => host.state.frame < (host.state.history?.last ?? 0);

/** @param {number} frame Is brought within the history. */
function seekTo(frame) {
  const { first, last } = host.state.history ?? { first: frame, last: frame };
  return /** @type {Control} */ ({ action: "seek", frame: clamp(frame, first, last) });
}

/** @returns {[text: string, style: string]} */
function describeHost() {
  if (host.gone) return ["Host gone", "gone"];
  if (host.state.readOnly) return ["Read-only", ""];
  if (!host.state.paused) return ["Running", "running"];
  return inThePast() ? ["In the past", "past"] : ["Paused", ""];
}

function showHost() {
  const { title, notice } = host.state;
  const [text, style] = describeHost();
  setText(part("status"), text);
  part("status").className = style;
  setText(part("title"), title);
  setAttribute(part("title"), "title", title);
  const heading = `${title} \u2013 Keel inspector`;
  if (title && document.title !== heading) document.title = heading;
  const banner = host.gone ? HOST_GONE : host.complaint || notice || "";
  setText(part("banner"), banner);
  part("banner").hidden = !banner;
  document.body.classList.toggle("gone", host.gone);
}

function showButtons() {
  const { frame, time, paused, history, readOnly } = host.state;
  const play = partAs("play", HTMLButtonElement);
  const back = partAs("step-back", HTMLButtonElement);
  part("transport").hidden = readOnly && !frame;
  setText(part("frame"), `Frame ${formatCount(frame)}`);
  setText(part("time"), time ? `time ${formatNumber(time)}` : "");
  setIcon(play, paused ? "play" : "pause");
  setAttribute(play, "aria-label", paused ? "Resume" : "Pause");
  setAttribute(play, "title", `${paused ? "Resume" : "Pause"} (Space)`);
  setAttribute(back, "title", history ? "Go one frame back (,)" : NO_HISTORY);
  play.disabled = partAs("step", HTMLButtonElement).disabled = !canEdit();
  back.disabled = !canEdit() || !history || frame <= history.first;
}

/** @param {boolean} held Whether the user has the scrubber's thumb. */
function showHistory(held) {
  const { frame, history, readOnly } = host.state;
  const scrubber = partAs("scrubber", HTMLInputElement);
  scrubber.hidden = !history;
  scrubber.disabled = !canEdit();
  if (!history) {
    setText(part("history-range"), readOnly ? "Nothing here can be changed." : NO_HISTORY);
    setText(part("history-memory"), "");
    return;
  }
  const { first, last, bytes, budget } = history;
  if (!held) Object.assign(scrubber, { min: first, max: last, value: frame });
  setText(part("history-range"), inThePast()
    ? `Resuming drops ${countOf(last - frame, "frame")}`
    : `Frames ${formatCount(first)} to ${formatCount(last)}`);
  setText(part("history-memory"), `${formatBytes(bytes)} of ${formatBytes(budget)}`);
}

function startTransport() {
  const scrubber = partAs("scrubber", HTMLInputElement);
  let held = false, seeking = 0, queued = false;
  part("play").onclick = () => control(() => ({ action: host.state.paused ? "resume" : "pause" }));
  part("step").onclick = () =>
    control(() => (inThePast() ? seekTo(host.state.frame + 1) : { action: "step" }));
  part("step-back").onclick = () => {
    control(() => ({ action: "pause" })); // Its answer says exactly where the host is.
    control(() => seekTo(host.state.frame - 1));
  };
  scrubber.onpointerdown = () => (held = true);
  for (const kind of ["pointerup", "pointercancel"]) addEventListener(kind, () => (held = false));
  // Dragging is faster than the host, so at most one seek waits. It goes to the latest position.
  scrubber.oninput = async () => {
    if (queued) return;
    queued = true;
    seeking++;
    await control(() => {
      queued = false;
      return seekTo(scrubber.valueAsNumber);
    });
    seeking--;
  };
  host.listeners.push(showHost, showButtons, () => showHistory(held || seeking > 0));
}
