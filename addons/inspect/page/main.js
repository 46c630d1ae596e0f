// Starts each part of the page, and binds the keys that work anywhere on it.
/* global part, partAs, poll, showPane, startCanvases, startEntities, startEntity, startMap,
   startPanes, startPlots, startSelection, startStorage, startSystems, startTransport, startTypes */

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  const { target, key } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || !(target instanceof Element)) return;
  if (target.closest("dialog, select, input:not([type=range], [type=checkbox])")) return;
  if (key === " " && target.closest("button, [type=checkbox]")) return;
  const button = { " ": "play", ",": "step-back", ".": "step", "?": "open-help" }[key];
  if (button) {
    part(button).click();
  } else if (key === "/") {
    showPane("entities");
    partAs("search", HTMLInputElement).select();
    part("search").focus();
  } else {
    return;
  }
  event.preventDefault();
}

addEventListener("keydown", pressShortcut);
part("open-help").onclick = () => partAs("help", HTMLDialogElement).showModal();
startPanes();
startSelection();
startTransport();
startCanvases();
startEntities();
startEntity();
startMap();
startPlots();
startTypes();
startStorage();
startSystems();
poll();
