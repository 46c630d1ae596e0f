// Polls the host's state, and refreshes each view that is on the screen and out of date.
/* global call, messageOf, NoAnswer, Refusal */
/* exported canEdit, control, edit, host, keepLive, poll, refreshViews */

const POLL_MS = { running: 60, paused: 250, gone: 2000 };

const host = {
  /** @type {State} */
  state: {
    title: "", frame: 0, time: 0, paused: false, readOnly: true, entities: 0, revision: -1,
    workloads: [], history: null, canReplay: false, notice: null,
  },
  connected: false,
  /** Whether a call went unanswered, as opposed to none having been made yet. */
  gone: false,
  /** Why the user's last action failed, if it has no better place on the page. */
  complaint: "",
  /** @type {(() => void)[]} Told whenever any of the above may have changed. */
  listeners: [],
  /** @type {(() => void)[]} Each starts one view's refresh, if that is due. */
  views: [],
  /** Counts the user's commands, so that a poll sent before the latest one is ignored. */
  commands: 0,
};

const canEdit = () => host.connected && !host.state.readOnly;

function refreshViews() {
  for (const refresh of host.views) refresh();
}

function announce() {
  for (const listener of host.listeners) listener();
  refreshViews();
}

/** @param {unknown} error Goes in the banner, until the next command. */
function complain(error) {
  host.complaint = messageOf(error);
  announce();
}

/**
 * Keeps a view up to date while it is on the screen. One refresh runs at a time, and a slow one
 * runs less often, so that looking takes a small share of the host's time.
 * @param {HTMLElement} pane
 * @param {number} interval The least milliseconds between refreshes, while the world runs.
 * @param {(outdated: () => boolean) => Promise<void>} refresh `outdated` tells whether the user
 *   has since asked for something else.
 * @returns {() => void} Asks for a refresh now.
 */
function keepLive(pane, interval, refresh) {
  let busy = false, asked = true, due = 0, refusal = "";
  let revision = host.state.revision;
  function refreshIfDue() {
    if (busy || !host.connected || document.hidden || !pane.offsetParent) return;
    const start = performance.now();
    const changed = revision !== host.state.revision && (host.state.paused || start >= due);
    if (!asked && !changed) return;
    [busy, asked, revision] = [true, false, host.state.revision];
    refresh(() => asked).then(() => {
      if (refusal && host.complaint === refusal) complain("");
    }, error => {
      if (error instanceof Refusal) complain((refusal = error.message));
      else if (error instanceof NoAnswer) revision = -1;
      else throw error;
    }).finally(() => {
      busy = false;
      due = start + Math.max(interval, 2 * (performance.now() - start));
      if (asked || revision !== -1) refreshIfDue();
    });
  }
  host.views.push(refreshIfDue);
  return () => {
    asked = true;
    refreshIfDue();
  };
}

async function fetchState() {
  const commands = host.commands;
  try {
    const state = await call("state", {});
    if (commands !== host.commands) return;
    Object.assign(host, { state, connected: true, gone: false });
  } catch (error) {
    Object.assign(host, { connected: false, gone: true });
  }
  announce();
}

async function poll() {
  for (;;) {
    if (document.hidden) {
      await new Promise(wake => addEventListener("visibilitychange", wake, { once: true }));
      continue;
    }
    await fetchState();
    const pace = host.gone ? "gone" : host.state.paused ? "paused" : "running";
    await new Promise(wake => setTimeout(wake, POLL_MS[pace]));
  }
}

/** @type {Promise<void>} The last of the commands, which reach the host in the order given. */
let lastControl = Promise.resolve();

/**
 * Pauses, resumes, steps or seeks.
 * @param {() => Control} choose Called once earlier commands are done, so it sees their state.
 */
function control(choose) {
  lastControl = lastControl.then(async () => {
    const state = await call("control", choose());
    host.commands++;
    Object.assign(host, { state, complaint: "" });
    announce();
  }).catch(complain);
  return lastControl;
}

/**
 * @param {Edit} change
 * @param {(message: string) => void} report Gets the reason for a refusal, or "".
 * @returns {Promise<boolean>} Whether the host made the change.
 */
async function edit(change, report) {
  try {
    await call("edit", change);
  } catch (error) {
    report(messageOf(error));
    return false;
  }
  host.commands++;
  report("");
  fetchState();
  return true;
}
