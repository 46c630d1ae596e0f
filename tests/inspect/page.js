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
const tally = { passed: 0, failed: 0 };

// Writes the example's scene with more entities, and gives the options that use it.
function sceneWith(prefabs, entities) {
  const scene = JSON.parse(fs.readFileSync(`${source}/examples/skirmish-src/scene.json`, "utf8"));
  scene.prefabs.push(...prefabs);
  scene.entities.push(...entities);
  fs.writeFileSync("scene.json", JSON.stringify(scene));
  return ["--scene", "scene.json", "--threads", "1"];
}

// A test may rely on what those before it did, so the first failure ends the list.
async function runTests(tests, page, host) {
  await page.open(host.address);
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test(page, host);
      assert.deepEqual(page.errors, [], "the console has no errors");
      assert.deepEqual(page.requests.filter(url => !url.startsWith(host.address)), [],
        "the page asks nobody but its host");
    } catch (error) {
      console.log(`FAIL ${name}\n${error.stack}\n${page.errors.join("\n")}`);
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
    host = await Host.start(skirmish, "--inspect", ...sceneWith([], [{ name: HOSTILE_NAME }]));
    await host.call("control", { action: "pause" }); // Or a slow browser would miss the battle.
    await runTests(battleTests, page, host);
    await host.stop();

    const crowd = sceneWith([{ name: "bystander" }], [{ prefab: "bystander", count: CROWD }]);
    execFileSync(skirmish, [...crowd, "--steps", "1", "--save", "crowd.keel"]);
    host = await Host.start(`${build}/addons/cli/keel`, "view", "crowd.keel");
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
