// "Why is this value so?": the last frame that changed a field, and which systems changed it.
/* global call, canEdit, control, countOf, formatCount, host, make, makeButton, messageOf,
   nameOfField, seekTo, setAttribute */
/* exported makeWhy */

const NO_REPLAY = "To name the system, the inspector replays a frame. The host allows that with " +
  "replay and history_bytes.";

/**
 * @param {Change} change
 * @returns {[who: string, how: string]}
 */
function describeCause({ system, how }) {
  if (how === "edit") return ["An edit", "in the inspector"];
  if (how === "host") return ["The host", "outside any system"];
  if (how === "outside") return ["Something else", "that the replay did not repeat"];
  const ways = {
    commands: "by a command", reset: "was reset", reduce: "added its part",
    timer: "timer's handler", change: "change handler",
  };
  return [system ?? "", new Map(Object.entries(ways)).get(how) ?? ""];
}

/** @param {Change} change */
function makeChange(change) {
  const [who, how] = describeCause(change);
  const { what, before, after } = change;
  const values = what === "changed" ? `${before} \u2192 ${after}`
    : after === null ? what : `${what} with ${after}`;
  return make("li", {}, make("span", {}, who), make("span", { class: "note" }, how),
    make("span", { class: "values" }, values));
}

/**
 * @param {Explanation} explanation
 * @param {boolean} first Whether it is about the latest change.
 */
function makeExplanation({ frame, changes, more, notice }, first) {
  if (frame === null) {
    const since = formatCount(host.state.history?.first ?? 0);
    return make("p", { class: "note" },
      `No ${first ? "" : "earlier "}change since frame ${since}, where the history starts.`);
  }
  const visit = makeButton(`Frame ${formatCount(frame)}`, () => control(() => seekTo(frame)),
    { class: "plain visit", title: "Go to this frame" });
  visit.disabled = !canEdit();
  return make("div", {}, visit, make("ol", {}, ...changes.map(makeChange)),
    make("p", { class: "note" }, more ? `and ${countOf(more, "more change")}` : ""),
    make("p", { class: "error" }, notice ?? ""));
}

/**
 * @param {EntityField} subject
 * @returns {{button: HTMLElement, panel: HTMLElement, update: (value: string) => void}}
 */
function makeWhy(subject) {
  const name = nameOfField(subject);
  const panel = make("div", { class: "why", role: "status", hidden: "" });
  const button = makeButton("why?", toggle, {
    class: "quiet ask", "aria-label": `Why is ${name} so?`, "aria-expanded": "false",
    title: "Pause, and find what last changed it",
  });
  let value = "", question = 0, pausing = false;

  /** @param {number} [frame] Where to look back from, if not from the present. */
  async function ask(frame) {
    const asked = ++question;
    const waiting = make("p", { class: "note" }, "Looking back\u2026");
    if (frame === undefined) panel.replaceChildren(waiting);
    else panel.append(waiting);
    try {
      const answer = await call("explain", { ...subject, frame, latest: true });
      if (asked !== question) return;
      const focused = document.activeElement === panel.querySelector(".earlier");
      panel.querySelector(".earlier")?.remove();
      waiting.replaceWith(makeExplanation(answer, frame === undefined));
      const before = (answer.frame ?? 0) - 1;
      const earlier = makeButton("Earlier", () => panel.lastChild === earlier && ask(before),
        { class: "earlier" });
      if (before >= 0) panel.append(earlier);
      if (focused) (before >= 0 ? earlier : button).focus();
    } catch (error) {
      if (asked === question) waiting.replaceWith(make("p", { class: "error" }, messageOf(error)));
    }
  }

  /** @param {boolean} open */
  function show(open) {
    question++;
    panel.hidden = !open;
    panel.replaceChildren();
    setAttribute(button, "aria-expanded", open);
  }

  async function toggle() {
    show(panel.hidden);
    if (panel.hidden) return;
    if (!host.state.canReplay) {
      panel.append(NO_REPLAY);
      return;
    }
    pausing = true;
    if (!host.state.paused && canEdit()) await control(() => ({ action: "pause" }));
    pausing = false;
    if (!panel.hidden) ask();
  }

  return {
    button,
    panel,
    // An answer is about one value. It is renewed after a step or an edit, and closed on resuming.
    update(latest) {
      const changed = latest !== value;
      value = latest;
      if (panel.hidden || pausing || !changed || !host.state.canReplay) return;
      if (host.state.paused) ask();
      else if (canEdit()) show(false);
    },
  };
}
