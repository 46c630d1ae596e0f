// The tests of the page's part on archetypes, which browser.js runs.
/* global expect */ // And open(), which browser.js defines in place of the window's.
/* exported arrangementTests */

const namesIn = row => [...row.querySelectorAll(".names span")].map(name => name.textContent);
const withCommas = value => value.toLocaleString("en-US");

function thousandsOfArchetypesComeAFewAtATime() {
  const { all, one, data } = open("arranged");
  const { archetypes } = data.arrangement;
  const rows = () => all("#archetypes tbody tr");
  expect(one("#arrangement-summary").textContent === "2,048 archetypes, of 12 arranged types",
    "the summary counts them");
  expect(rows().length === 100, "only the largest are drawn");
  one("#more-archetypes").click();
  expect(rows().length === 200, "a click draws more");
  expect(rows().every((row, i) => row.cells[0].textContent === withCommas(archetypes[i].entities) &&
    namesIn(row).join() === archetypes[i].types.join()), "each row is its archetype");
  expect(/^Showing 200 of 2,048 archetypes.* of 131,072\.$/
    .test(one("#archetypes-shown").textContent), "the note says how many are left");
}

function theFilterFindsArchetypesThatAreNotDrawn() {
  const { all, one, type } = open("arranged");
  const wanted = ["Trait1", "Trait2", "Trait3", "Trait4", "Trait5", "Trait6"];
  type("#archetype-filter", ` ${wanted.join(" ").toUpperCase()} `);
  const rows = all("#archetypes tbody tr");
  expect(rows.length === 32 && one("#more-archetypes").hidden, "all that match are drawn");
  expect(rows.every(row => wanted.every(name => namesIn(row).includes(name))), "each has them all");
  type("#archetype-filter", "absent");
  expect(!one("#archetypes tbody tr"), "an unknown type matches none");
  type("#archetype-filter", "");
  expect(all("#archetypes tbody tr").length === 100, "clearing it starts again");
}

function typesLeftOutHaveTheirReasonsAndStayText() {
  const { all, one, texts } = open("arranged");
  const shown = all("#left-out tbody tr")
    .map(row => `${row.cells[0].textContent}: ${namesIn(row)}`);
  expect(shown.sort().join("; ") ===
    'it was sorted: Right; no system joins many of its rows with another type: <i>"T',
  "each has its reason");
  expect(one("#left-out").offsetParent && one("#archetypes").offsetParent, "both tables are seen");
  expect(texts("#archetypes .names span").includes("</script><u>"), "an archetype has the name");
  expect(all("script").length === 2 && !one("u, td i"), "no name became an element");
}

function aFixedWorldIsToldWhatItWouldSave() {
  const summary = id => open(id).one("#arrangement-summary").textContent;
  expect(/KEEL_WORLD\(\) would have saved its systems [\d.]+ .s /.test(summary("names")),
    "a drifted join would gain");
  expect(summary("unrun").includes("saved its systems nothing"), "an empty world would not");
  const { one } = open("names");
  expect(["#archetypes", "#archetype-filter", "#left-out"].every(id => !one(id).offsetParent),
    "no empty table is shown");
}

const arrangementTests = [thousandsOfArchetypesComeAFewAtATime,
  theFilterFindsArchetypesThatAreNotDrawn, typesLeftOutHaveTheirReasonsAndStayText,
  aFixedWorldIsToldWhatItWouldSave];
