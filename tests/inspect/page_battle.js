// What a user does with the page of `skirmish --inspect`, which starts paused here.
/* eslint-env node */
"use strict";
const assert = require("assert/strict");
const { until } = require("./chromium.js");

const HOSTILE_NAME = "</script><img src=x onerror=console.error(1)>";
const named = label => `[aria-label="${label}"]`;
const HEALTH = `input${named("Health")}`;

const frameOf = async host => (await host.call("state")).frame;
const seesFrame = (page, frame) => page.sees("#frame", `Frame ${frame.toLocaleString("en-US")}`);

async function choose(page, text, name = text) {
  await page.type("#search", text);
  await page.sees("#found", "1 match");
  await page.click(".row .name", name);
  await page.sees("#entity-name", name);
}

async function step(page, host) {
  const before = await frameOf(host);
  await page.click(named("Step"));
  await seesFrame(page, before + 1);
}

// As choosing from a menu does, which is outside the page.
const pickOption = (page, id, value) => page.run((menu, wanted) =>
  Object.assign(document.getElementById(menu), { value: wanted })
    .dispatchEvent(new Event("change")), id, value);

const battleTests = {
  async "a user finds a unit, edits its health, steps back and learns what hurt it"(page, host) {
    await seesFrame(page, await frameOf(host));
    await step(page, host);
    await choose(page, "goli", "Goliath");
    const { id } = await host.find("Goliath");
    await page.sees(HEALTH, await host.value(id, "Health"));
    await page.type(HEALTH, "9007199254740993"); // A JavaScript number cannot hold this.
    await page.press("Enter");
    await page.seesNo(".typed");
    assert.equal(await host.value(id, "Health"), "9007199254740993");

    const hurt = await until("a hit", async () => {
      await host.call("control", { action: "step" });
      const health = await host.value(id, "Health");
      return health !== "9007199254740993" && health;
    });
    const frame = await frameOf(host);
    await page.sees(HEALTH, hurt);
    await page.click(named("Step back"));
    await seesFrame(page, frame - 1);
    await page.sees(HEALTH, "9007199254740993");
    await page.sees("#status", "In the past");
    await page.press(".");
    await page.sees(HEALTH, hurt);

    await page.click(named("Why is Health so?"));
    await page.sees(".why li", new RegExp(`^take_hits\\s+9007199254740993 \u2192 ${hurt}$`));
    await page.sees(".why .visit", `Frame ${frame}`);
    await page.click(".why button", "Earlier");
    await page.sees(".why li", /^An edit.*9007199254740993$/s);
    await page.click(named("Why is Health so?"));
  },

  async "a bad edit changes nothing, and its field says why"(page, host) {
    const { id } = await host.find("Goliath");
    const health = await host.value(id, "Health");
    await page.type(HEALTH, "plenty");
    await page.press("Enter");
    await page.sees(`${named("Health")} .error`, /plenty/);
    await page.sees("[aria-invalid]", "plenty");
    assert.equal(await host.value(id, "Health"), health);
    await page.press("Escape");
    await page.sees(HEALTH, health);
    await page.seesNo("[aria-invalid]");
  },

  async "an update leaves what is being typed alone"(page, host) {
    const { id } = await host.find("Goliath");
    await page.type(named("Pose.at.x"), "12.");
    for (const path of ["at.x", "at.y"])
      await host.call("edit", { op: "set", id, type: "Pose", path, value: "-7" });
    await page.sees(named("Pose.at.y"), "-7");
    await page.press("5");
    await page.press("Enter");
    await until("the edit", async () => await host.value(id, "Pose", "at.x") === "12.5");
  },

  async "links are followed, and back and forward retrace them"(page) {
    await page.click(`${named("Serves to")} a`, "red army");
    await page.sees("#entity-name", "red army");
    await page.click(named("Back"));
    await page.sees("#entity-name", "Goliath");
    await page.click(named("Forward"));
    await page.sees(`${named("Serves from")} .note`, /^from 1,\d+ entities/);
    await page.click("#ancestors a", "World");
    await page.click(`${named("Battle")} a`, "blue army");
    await page.sees("#entity-name", "blue army");
  },

  async "a field that refers to an entity takes another"(page, host) {
    const { index } = await host.find("David");
    await page.click("#ancestors a", "World");
    await page.click(named("Edit Battle.shell"));
    const shell = await page.sees(named("Battle.shell"), /^#\d+$/);
    for (const [text, name] of [[`#${index}`, "David"], [shell, "shell"]]) {
      await page.send("Input.insertText", { text });
      await page.press("Enter");
      await page.sees(".reference a", name);
      await page.click(named("Edit Battle.shell"));
    }
  },

  async "a click on the map selects the unit that is there"(page, host) {
    await page.sees("#legend", /RED\s+BLUE/);
    assert.deepEqual(await page.texts("#map select"), ["Pose.at.x", "Pose.at.y", "Side"]);
    // The map is fitted with a margin of a twentieth, and David is put far to the right of all.
    const { id } = await host.find("David");
    for (const [path, value] of [["at.x", "5000"], ["at.y", "0"]])
      await host.call("edit", { op: "set", id, type: "Pose", path, value });
    await page.click(named("Fit the map"));
    const point = await page.run(() => {
      const { left, top, width, height } =
        document.getElementById("map-canvas").getBoundingClientRect();
      return { x: left + width * 1.05 / 1.1, y: top + height / 2 };
    });
    await until("David's tip", async () => {
      await page.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...point });
      return (await page.texts("#tip"))[0]?.includes("Pose.at.x = 5000");
    });
    await page.clickAt(point);
    await page.sees("#entity-name", "David");
  },

  async "a plot follows a value, and the scrubber goes back and on"(page, host) {
    await page.click(named("Plot Pose.at.x"));
    await page.sees(".plot b", "5000");
    const { first, last } = (await host.call("state")).history;
    await page.click("#scrubber");
    await page.sees("#status", "In the past");
    await page.sees(".plot b", /^-?\d\d?(\.\d+)?$/);
    await page.press("Home");
    await seesFrame(page, first);
    await page.press("End");
    await seesFrame(page, last);
    await page.sees("#history-memory", /^[\d.]+ [kM]B of \d+ MB$/);
    await page.click(named("Close the plot of Pose.at.x of David"));
  },

  async "a name that looks like markup stays text"(page) {
    await choose(page, "onerror", HOSTILE_NAME);
    assert.equal(await page.run(() => document.querySelectorAll("img, script").length), 1);
  },

  async "a component is added and removed, and a despawned entity says so"(page, host) {
    const { id } = await host.find("onerror");
    await page.sees("#add-type");
    await pickOption(page, "add-type", "Medkit");
    await page.click("#add button");
    await page.sees(`input${named("Medkit")}`, "0");
    await page.click(named("Remove Medkit"));
    await page.seesNo(named("Medkit"));
    assert.equal(await host.value(id, "Medkit"), undefined);
    await page.click("#despawn");
    await page.sees("#entity-note", /not alive/);
    await page.sees("#found", "Nothing matches.");
    await page.click(named("Step back"));
    await page.seesNo("#entity-note");
    await page.sees("#found", "1 match");
  },

  async "a search takes types and values, and explains a bad one"(page) {
    await page.type("#search", "Health > 1000000 Side = RED");
    await page.sees(".row .name", "Goliath");
    await page.sees("#found", "1 match");
    await page.type("#search", "Pose.nowhere > 1");
    await page.sees("#found.error", /nowhere/);
  },

  async "the report's graph is live, and a switch disables a system"(page, host) {
    await page.click("[role=tab]", "Systems");
    await page.sees("#system-list label", "tick");
    await page.click("#system-list label", "tick");
    await page.sees("#system-list tr.off", /tick\s+disabled/);
    const before = await host.value(null, "Clock", "step");
    await step(page, host);
    assert.equal(await host.value(null, "Clock", "step"), before);
    await until("times", async () => {
      await step(page, host);
      return (await page.texts("#timeline")).length;
    });
    await page.type("#find", "take_hits");
    await page.sees("#detail b", "take_hits");
  },

  async "types and archetypes lead to their entities"(page) {
    await page.click("[role=tab]", "Storage");
    await page.sees("#memory-summary", /B$/);
    await page.sees("#archetype-rows tr", /Pose/);
    await page.click("[role=tab]", "Types");
    await page.click("#type-rows button", "Medkit");
    await page.sees(".row .name", "medkit");
  },

  async "the page says so if the host keeps no history"(page) {
    await page.run(() => {
      const send = (window.realFetch = fetch);
      window.fetch = async (url, options) => {
        const response = await send(url, options);
        if (!url.endsWith("state")) return response;
        const state = { ...await response.json(), history: null, canReplay: false };
        return new Response(JSON.stringify(state));
      };
    });
    await page.sees("#history-range", /^History is off/);
    await page.seesNo("#scrubber, #step-back:enabled");
    await page.click("#ancestors a", "World");
    await page.click(named("Why is Clock.step so?"));
    await page.sees(".why", /The host allows that with replay and history_bytes/);
    await page.run(() => void (window.fetch = window.realFetch));
    await page.sees("#scrubber");
  },

  async "a hidden tab does not poll"(page) {
    const polls = await page.run(async () => {
      const send = fetch;
      let count = 0;
      window.fetch = (url, options) => {
        count += url.endsWith("state");
        return send(url, options);
      };
      Object.defineProperty(document, "hidden", { value: true, configurable: true });
      // Timers fire in order, so a poll that was due has come before this one.
      await new Promise(wake => setTimeout(wake, 600));
      window.fetch = send;
      delete document.hidden;
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
      return count;
    });
    assert.equal(polls, 0);
  },

  async "the battle resumes, and the page says when the host has gone"(page, host) {
    await page.click(named("Resume"));
    await page.sees("#status", "Running");
    assert.equal(await host.stop(), 0);
    await page.sees("#status", "Host gone");
    await page.sees("#banner", /does not answer/);
    await page.seesNo("#transport button:enabled");
  },
};

module.exports = { battleTests, HOSTILE_NAME };
