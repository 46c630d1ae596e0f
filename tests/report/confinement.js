// The tests of the page's part on confined systems, which browser.js runs.
/* global expect */ // And open(), which browser.js defines in place of the window's.
/* exported confinementTests */

function confinedSystemsAndGainsAreListedAsText() {
  const { all, one, texts } = open("confined");
  expect(texts("#confined td button").join() === "pipeline,<b>near,far", "each step has a row");
  expect(texts("#confined td.names")[2].includes("shares Left with <b>near"), "it says how");
  expect(texts("#would-gain td button").join() === "with,without", "both of a pair would gain");
  expect(!one("#confined b"), "no name became an element");
  expect(!one("#confinement-summary").textContent, "the note is empty");
  all("#would-gain td button")[1].click();
  expect(one("#detail").textContent.includes("without"), "a click chooses the step");
}

function aPlanWithNothingToConfineSaysSo() {
  const { one } = open("unrun");
  expect(!one("#confined").offsetParent && !one("#would-gain").offsetParent, "no table is shown");
  expect(one("#confinement-summary").textContent.startsWith("No system"), "the note says so");
}

const confinementTests = [confinedSystemsAndGainsAreListedAsText, aPlanWithNothingToConfineSaysSo];
