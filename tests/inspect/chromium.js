// Drives headless Chromium as a user would, with its DevTools protocol over a pipe.
/* eslint-env node */
"use strict";
const { spawn } = require("child_process");
const { EventEmitter, once } = require("events");
const path = require("path");

// Only a failing test waits this long. KEEL_PAGE_PATIENCE gives it in seconds.
const PATIENCE_MS = 1000 * (process.env.KEEL_PAGE_PATIENCE ?? 120);
const KEY_CODES = {
  Enter: 13, Escape: 27, " ": 32, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39,
  ArrowDown: 40,
};

// Gives the first true result of `attempt`.
async function until(what, attempt) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end;) {
    const result = await attempt();
    if (result) return result;
    await new Promise(wake => setTimeout(wake, 30));
  }
  throw new Error(`gave up waiting for ${what}`);
}

// Runs in the page: the middle of the first such element, if a click there would reach it.
function middleOf(selector, text) {
  const node = [...document.querySelectorAll(selector)].find(candidate =>
    candidate.getClientRects().length && !candidate.disabled &&
    (text === null || candidate.textContent.trim() === text));
  if (!node) return null;
  node.scrollIntoView({ block: "nearest" });
  const box = node.getBoundingClientRect();
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  return node.contains(document.elementFromPoint(x, y)) && { x, y };
}

class Browser extends EventEmitter {
  constructor(program, profile) {
    super();
    this.process = spawn(program, [
      "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
      "--disable-background-networking", "--disable-component-update", "--disable-sync",
      "--disable-extensions", "--disable-smooth-scrolling", "--no-proxy-server",
      "--no-startup-window", `--user-data-dir=${path.resolve(profile)}`,
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    ], { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
    this.calls = new Map();
    this.lastCall = 0;
    this.errors = [];
    this.requests = [];
    let log = "", unread = "";
    this.process.stderr.on("data", text => (log = (log + text).slice(-2000)));
    this.process.stdio[3].on("error", () => {}); // The exit below reports it.
    this.process.stdio[4].setEncoding("utf8").on("data", text => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages) this.receive(JSON.parse(message));
    });
    this.ended = once(this.process, "exit").then(() => {
      this.failure = new Error(`Chromium has ended: ${log}`);
      for (const { reject } of this.calls.values()) reject(this.failure);
    });
  }

  receive({ id, result, error, method, params }) {
    if (method) return this.emit(method, params);
    const { resolve, reject } = this.calls.get(id);
    this.calls.delete(id);
    return error ? reject(new Error(error.message)) : resolve(result);
  }

  send(method, params = {}, sessionId = this.session) {
    if (this.failure) return Promise.reject(this.failure);
    const id = ++this.lastCall;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    return new Promise((resolve, reject) => this.calls.set(id, { resolve, reject }));
  }

  async start() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    this.session = sessionId;
    this.on("Runtime.exceptionThrown", ({ exceptionDetails: { exception, text } }) =>
      this.errors.push(exception?.description ?? text));
    // Chromium logs each refused call as an error of the network, which is no fault of the page.
    this.on("Log.entryAdded", ({ entry }) => entry.level === "error" &&
      !(entry.source === "network" && entry.url.includes("/api/")) && this.errors.push(entry.text));
    this.on("Runtime.consoleAPICalled", ({ type, args }) =>
      this.errors.push(`console.${type}: ${args[0]?.value}`));
    this.on("Network.requestWillBeSent", ({ request }) => this.requests.push(request.url));
    for (const name of ["Runtime", "Log", "Network", "Page"]) await this.send(`${name}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  }

  async close() {
    this.session = undefined;
    await this.send("Browser.close").catch(() => {}); // It may end before it answers.
    await this.ended;
  }

  async open(url) {
    await Promise.all([once(this, "Page.loadEventFired"), this.send("Page.navigate", { url })]);
  }

  resize(width, height) {
    return this.send("Emulation.setDeviceMetricsOverride",
      { width, height, deviceScaleFactor: 1, mobile: false });
  }

  // Calls a function in the page.
  async run(code, ...values) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression: `(${code})(...${JSON.stringify(values)})`,
      returnByValue: true, awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  // What each such element on show says, or holds if it is a control.
  texts(selector) {
    return this.run(wanted => [...document.querySelectorAll(wanted)]
      .filter(node => node.getClientRects().length)
      .map(node => (node.matches("input, select") ? node.value : node.innerText)), selector);
  }

  // Waits for such an element to have this text, or to match this pattern, and gives its text.
  async sees(selector, wanted = /./) {
    let seen = [];
    const matches = text => (typeof wanted === "string" ? text === wanted : wanted.test(text));
    const look = async () => (seen = await this.texts(selector)).some(matches);
    await until(`${wanted} in ${selector}`, look).catch(error => {
      throw new Error(`${error.message}, which has ${JSON.stringify(seen)}`);
    });
    return seen.find(matches);
  }

  seesNo(selector) {
    return until(`no ${selector}`, async () => !(await this.texts(selector)).length);
  }

  async clickAt({ x, y }) {
    await Promise.all(["mousePressed", "mouseReleased"].map(type =>
      this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 })));
  }

  async click(selector, text = null) {
    const look = () => this.run(middleOf, selector, text);
    await this.clickAt(await until(`${selector} ${text ?? ""}`, look));
  }

  async press(key, modifiers = 0, commands = []) {
    const text = key === "Enter" ? "\r" : key.length === 1 && !modifiers ? key : undefined;
    await Promise.all(["keyDown", "keyUp"].map(type => this.send("Input.dispatchKeyEvent",
      { type, key, text, modifiers, commands, windowsVirtualKeyCode: KEY_CODES[key] })));
  }

  // Replaces what a box holds.
  async type(selector, text) {
    await this.click(selector);
    await this.press("a", 2, ["selectAll"]);
    await this.send("Input.insertText", { text });
  }
}

module.exports = { Browser, until };
