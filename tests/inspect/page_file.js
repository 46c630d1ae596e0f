// What a user does with the page of `keel view`, on a battle with a crowd of bystanders.
/* eslint-env node */
"use strict";
const assert = require("assert/strict");

// Enough that the tree's scroll bar has to be scaled.
const CROWD = 200000;

const fileTests = {
  async "the keys and the scroll bar reach every part of a long tree"(page, host) {
    const labelAt = async offset => {
      const [row] = (await host.call("children", { parent: null, offset, limit: 1 })).rows;
      return row.name ?? `#${row.index}`;
    };
    const { total } = await host.call("children", { parent: null, offset: 0, limit: 1 });
    assert.ok(total > CROWD);
    await page.click(".row .name", await labelAt(1));
    await page.press("End");
    await page.sees("#entity-name", await labelAt(total - 1));
    await page.press("ArrowUp");
    await page.sees(".row[aria-selected=true] .name", await labelAt(total - 2));
    await page.run(() => {
      const tree = document.getElementById("tree");
      tree.scrollTop = (tree.scrollHeight - tree.clientHeight) / 2;
    });
    await page.sees(".row .name", await labelAt(Math.floor(total / 2)));
    assert.ok((await page.texts(".row")).length < 40);
  },

  async "a branch opens and closes"(page) {
    await page.press("Home");
    await page.click(".row[aria-expanded=false] .twist");
    await page.click(".row[aria-level='2'] .name", "medkit");
    await page.sees("#ancestors a", "veteran");
    await page.press("ArrowLeft");
    await page.sees("#entity-name", "veteran");
    await page.press("ArrowLeft");
    await page.seesNo(".row[aria-level='2']");
  },

  async "the tree goes to an entity that a link leads to"(page) {
    await page.click("#ancestors a", "World");
    await page.click("[aria-label=Battle] a", "blue army");
    await page.sees(".row[aria-selected=true] .name", "blue army");
    await page.click("#back");
    await page.sees("#entity-name", "World");
    await page.click("#back");
    await page.sees(".row[aria-selected=true] .name", "veteran");
    await page.click("[aria-label=Children] a", "medkit");
    await page.sees(".row[aria-selected=true][aria-level='2'] .name", "medkit");
    await page.click("#ancestors a", "veteran");
  },

  async "a saved world offers no way to change it"(page) {
    await page.sees("#status", "Read-only");
    await page.sees("#map-x", "Pose.at.x");
    await page.sees("input[aria-label=Health]", "60");
    assert.deepEqual(await page.texts("#entity :is(input:not([readonly]), select:enabled), " +
      "#despawn, #add, [aria-label^=Remove], #transport button:enabled, #scrubber"), []);
  },

  async "a narrow window shows one pane at a time"(page) {
    await page.resize(400, 700);
    await page.seesNo("#entity");
    await page.press("/");
    await page.send("Input.insertText", { text: "david" });
    await page.press("Enter");
    await page.sees("#entity-name", "David");
    await page.seesNo("#tree");
    assert.ok(await page.run(() => document.body.scrollWidth <= innerWidth));
  },
};

module.exports = { fileTests, CROWD };
