// Makes and updates elements. The world's text reaches the page only as text nodes.
/* exported clamp, countOf, formatBytes, formatCount, formatNumber, keyedList, make, makeButton,
   makeIconButton, part, partAs, setAttribute, setChoices, setIcon, setShare, setText, showTip,
   submitSwitch */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function partAs(id, kind) {
  const node = document.getElementById(id);
  if (!(node instanceof kind)) throw new Error(`The page has no ${kind.name} called ${id}.`);
  return node;
}

/** @param {string} id */
const part = id => partAs(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(string | Node)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {Record<string, string>} attributes
 */
function makeButton(text, action, attributes = {}) {
  const button = make("button", attributes, text);
  button.onclick = action;
  return button;
}

/**
 * @param {string} icon
 * @param {string} label
 * @param {() => unknown} action
 */
function makeIconButton(icon, label, action) {
  const button = makeButton("", action, { class: "icon quiet", "aria-label": label, title: label });
  button.append(part("back").children[0].cloneNode(true));
  setIcon(button, icon);
  return button;
}

/**
 * @param {HTMLElement} button
 * @param {string} icon
 */
const setIcon = (button, icon) =>
  setAttribute(button.querySelector("use"), "href", `#icon-${icon}`);

/**
 * Sets text only if it differs, so a selection stays and a screen reader does not repeat it.
 * @param {Node} node
 * @param {string} text
 */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * @param {Element | null} node
 * @param {string} name
 * @param {string | number | boolean | null} value null removes the attribute.
 */
function setAttribute(node, name, value) {
  if (value === null) node?.removeAttribute(name);
  else if (node?.getAttribute(name) !== String(value)) node?.setAttribute(name, String(value));
}

/**
 * Offers new choices, and keeps the chosen one if it is among them.
 * @param {HTMLSelectElement} menu
 * @param {[value: string, text: string][]} choices
 */
function setChoices(menu, choices) {
  const old = [...menu.options].map(option => [option.value, option.textContent]);
  if (JSON.stringify(old) === JSON.stringify(choices)) return;
  const chosen = menu.value;
  menu.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  if (choices.some(([value]) => value === chosen)) menu.value = chosen;
}

/**
 * Offers a check box's new state, and undoes it if that is refused.
 * @param {HTMLInputElement} box
 * @param {(checked: boolean) => Promise<boolean>} offer
 */
function submitSwitch(box, offer) {
  const { checked } = box;
  offer(checked).then(taken => (box.checked = taken === checked));
}

/**
 * @template Item
 * @typedef {{node: HTMLElement, update: (item: Item) => void}} Widget
 */

/**
 * Gives a function that shows a list in `parent`. An item keeps its element for as long as its key
 * is in the list, so a live update takes away no focus, click or half-typed text.
 * @template Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => Widget<Item>} create
 * @returns {(items: Item[]) => void}
 */
function keyedList(parent, keyOf, create) {
  /** @type {Map<string, Widget<Item>>} */
  let widgets = new Map();
  return items => {
    const old = widgets;
    widgets = new Map();
    for (const item of items) {
      let key = keyOf(item);
      while (widgets.has(key)) key += "'";
      const widget = old.get(key) ?? create(item);
      widget.update(item);
      widgets.set(key, widget);
    }
    for (const [key, { node }] of old) if (!widgets.has(key)) node.remove();
    let next = parent.firstChild;
    for (const { node } of widgets.values()) {
      if (node === next) next = node.nextSibling;
      else parent.insertBefore(node, next);
    }
  };
}

/**
 * @param {HTMLElement} cell
 * @param {string} text
 * @param {number} share From 0 to 1: how much of the cell its bar fills.
 */
function setShare(cell, text, share) {
  setText(cell, text);
  cell.style.setProperty("--share", `${100 * share || 0}%`);
}

/**
 * @param {MouseEvent} event
 * @param {string} text Empty to hide the tip.
 */
function showTip(event, text) {
  const tip = part("tip");
  tip.hidden = !text;
  setText(tip, text);
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

const NUMBER_FORMAT = new Intl.NumberFormat("en-US");

/** @param {number} value */
const formatCount = value => NUMBER_FORMAT.format(value);

/**
 * @param {number} value
 * @param {string} one
 * @param {string} many
 */
const countOf = (value, one, many = `${one}s`) =>
  `${formatCount(value)} ${value === 1 ? one : many}`;

/** @param {number} size */
function formatBytes(size) {
  const unit = clamp(Math.floor(Math.log10(size / 0.9995) / 3), 0, 4);
  return unit ? `${(size / 1000 ** unit).toPrecision(3)} ${" kMGT"[unit]}B` : `${size} B`;
}

/** @param {number} value */
const formatNumber = value =>
  String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(5)));
