// Runs the tests of the page in one browser: first on a battle, and then on a saved world.
/* eslint-env node */
"use strict";
const assert = require("assert/strict");
const { execFileSync } = require("child_process");
const fs = require("fs");
const { Browser } = require("./chromium.js");
const { Host } = require("./host.js");
const { battleTests, HOSTILE_NAME } = require("./page_battle.js");
const { fileTests, CROWD } = require("./page_file.js");

const { abs_srcdir: source, abs_builddir: build, CHROMIUM } = process.env;
const skirmish = `${build}/examples/skirmish`;
const STEPS_TO_THE_CLASH = 160;
const tally = { passed: 0, failed: 0 };
const addresses = [];

// Runs the example's battle with more entities, and gives the file that it is saved in.
function saveBattle(steps, prefabs, entities) {
  const scene = JSON.parse(fs.readFileSync(`${source}/examples/skirmish-src/scene.json`, "utf8"));
  scene.prefabs.push(...prefabs);
  scene.entities.push(...entities);
  fs.writeFileSync("scene.json", JSON.stringify(scene));
  execFileSync(skirmish,
    ["--scene", "scene.json", "--threads", "1", "--steps", `${steps}`, "--save", "battle.keel"]);
  return "battle.keel";
}

// A test may rely on what those before it did, so the first failure ends the list.
async function runTests(tests, page, host) {
  addresses.push(host.address);
  await page.open(host.address);
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test(page, host);
      assert.deepEqual(page.errors, [], "the console has no errors");
      assert.deepEqual(page.requests.filter(url => !addresses.some(own => url.startsWith(own))), [],
        "the page asks nobody but its host");
    } catch (error) {
      console.log(`FAIL ${name}\n${error.stack}\n${page.errors.splice(0).join("\n")}`);
      tally.failed++;
      return;
    }
    console.log(`ok   ${name}`);
    tally.passed++;
  }
}

async function main() {
  const page = new Browser(CHROMIUM, "profile");
  let host;
  try {
    await page.start();
    await page.resize(1100, 700);
    const battle = saveBattle(STEPS_TO_THE_CLASH, [], [{ name: HOSTILE_NAME }]);
    host = await Host.start(skirmish, "--inspect", "--threads", "1", "--load", battle);
    await host.call("control", { action: "seek", frame: 0 }); // So that each run is the same.
    await runTests(battleTests, page, host);
    await host.stop();

    const crowd = saveBattle(1, [{ name: "bystander" }], [{ prefab: "bystander", count: CROWD }]);
    host = await Host.start(`${build}/addons/cli/keel`, "view", crowd);
    await runTests(fileTests, page, host);
  } finally {
    await host?.stop();
    await page.close();
  }
}

main().catch(error => {
  console.log(`FAIL ${error.stack}`);
  tally.failed++;
}).then(() => {
  console.log(`${tally.passed} passed, ${tally.failed} failed`);
  process.exitCode = tally.failed ? 1 : 0;
});
