// The tabs. A wide window always shows the tree and the selected entity; a narrow one, one pane.
/* global part, refreshViews, setAttribute */
/* exported showPane, startPanes */

const narrowWindow = matchMedia("(max-width: 899px)");
const tabs = [...part("tabs").querySelectorAll("button")];

/** @param {HTMLElement} tab */
const paneOf = tab => tab.getAttribute("aria-controls") ?? "";

/** @param {string} id */
function showPane(id) {
  const wanted = tabs.find(tab => paneOf(tab) === id);
  if (!narrowWindow.matches && wanted?.classList.contains("narrow")) return;
  for (const tab of tabs) {
    setAttribute(tab, "aria-selected", tab === wanted);
    tab.tabIndex = tab === wanted ? 0 : -1;
    part(paneOf(tab)).classList.toggle("current", tab === wanted);
  }
  refreshViews();
}

function startPanes() {
  for (const tab of tabs) tab.onclick = () => showPane(paneOf(tab));
  part("tabs").onkeydown = event => {
    const shown = tabs.filter(tab => tab.offsetParent);
    const by = { ArrowLeft: shown.length - 1, ArrowRight: 1 }[event.key];
    if (!by) return;
    const next = shown[(shown.findIndex(tab => tab === event.target) + by) % shown.length];
    next.focus();
    next.click();
  };
  narrowWindow.onchange = () => {
    if (!narrowWindow.matches && !document.querySelector(".view.current")) showPane("map");
  };
  showPane(narrowWindow.matches ? "entities" : "map");
}
