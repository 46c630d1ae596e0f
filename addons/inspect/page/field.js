// One field of the selected entity: its editor, its error, and its buttons to plot and explain it.
/* global edit, host, isNumeric, labelOf, make, makeButton, makeEntityLink, makeIconButton, makeWhy,
   nameOfField, plotOf, selection, setAttribute, setChoices, setText, submitSwitch, togglePlot */
/* exported makeField */

// Past these lengths a value gets smaller letters, and then a line of its own.
const LONG_VALUE = 13, LONGER_VALUE = 19;

/**
 * @typedef {FieldValue & {editable: boolean}} ShownField
 * @typedef {(value: string) => Promise<boolean>} Commit Gives whether the host took the value.
 */

/**
 * A box that live updates leave alone from the first key until the edit is applied or dropped.
 * @param {Commit} commit
 * @param {() => void} dropped
 * @returns {Widget<ShownField>}
 */
function makeTextEditor(commit, dropped) {
  const box = make("input", { autocomplete: "off", spellcheck: "false" });
  let latest = "";
  /** @type {string | null} What is on its way to the host, or was refused by it. */
  let sent = null;
  const typed = () => box.classList.contains("typed");
  async function apply() {
    const text = (sent = box.value);
    if (await commit(text) && box.value === text) box.classList.remove("typed");
  }
  box.oninput = () => {
    sent = null;
    box.classList.add("typed");
  };
  box.onfocus = () => box.select();
  box.onblur = () => {
    if (!typed()) box.value = latest;
    // Switching to another window does not apply the edit, and nor does the field's removal.
    else if (sent === null && document.hasFocus()) setTimeout(() => box.isConnected && apply());
  };
  box.onkeydown = ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === "Enter" && typed()) apply();
    if (key !== "Escape") return;
    box.classList.remove("typed");
    box.value = latest;
    dropped();
  };
  return {
    node: box,
    update({ value, editable }) {
      latest = value;
      box.readOnly = !editable;
      if (typed() || box.value === value) return;
      // With the caret placed in it, the user is about to type. If all is selected, it stays so.
      const focused = document.activeElement === box;
      const whole = box.selectionStart === 0 && box.selectionEnd === box.value.length;
      if (focused && !whole && sent === null && !host.state.paused) return;
      box.value = value;
      if (focused) box.select();
      sent = null;
    },
  };
}

/**
 * @param {Commit} commit
 * @returns {Widget<ShownField>}
 */
function makeLabelEditor(commit) {
  const menu = make("select");
  let latest = "", waiting = false;
  menu.onchange = () => {
    waiting = true;
    commit(menu.value).then(taken => {
      if (!taken) menu.value = latest;
      waiting = false;
    });
  };
  return {
    node: menu,
    update({ value, labels = [], editable }) {
      menu.disabled = !editable;
      if (waiting || (value === latest && menu.value === value)) return;
      latest = value;
      setChoices(menu, [...new Set([...labels, value])].map(label => [label, label]));
      menu.value = value;
    },
  };
}

/**
 * @param {Commit} commit
 * @returns {Widget<ShownField>}
 */
function makeSwitch(commit) {
  const box = make("input", { type: "checkbox" });
  box.onchange = () => submitSwitch(box, checked => commit(String(checked)));
  return {
    node: box,
    update: ({ value, editable }) =>
      Object.assign(box, { checked: value === "true", disabled: !editable }),
  };
}

/**
 * A link to the entity, and a button that swaps it for a box to type another in.
 * @param {Commit} commit
 * @param {() => void} dropped
 * @param {string} name
 * @returns {Widget<ShownField>}
 */
function makeReferenceEditor(commit, dropped, name) {
  const link = makeEntityLink();
  const editor = makeTextEditor(async value => {
    const taken = await commit(value);
    if (taken) editor.node.blur();
    return taken;
  }, dropped);
  const dead = make("span", { class: "note" }, "dead");
  let editing = false, linked = false, editable = false;
  const change = makeButton("edit", () => {
    editing = true;
    arrange();
    editor.node.focus();
  }, { class: "quiet ask", "aria-label": `Edit ${name}` });
  function arrange() {
    editor.node.hidden = linked && !editing;
    link.node.hidden = !editor.node.hidden;
    change.hidden = link.node.hidden || !editable;
  }
  editor.node.addEventListener("focus", () => (editing = true));
  editor.node.addEventListener("blur", () => {
    editing = editor.node.classList.contains("typed");
    arrange();
  });
  return {
    node: make("span", { class: "reference" }, link.node, editor.node, dead, change),
    update(field) {
      [linked, editable] = [Boolean(field.row), field.editable];
      editing = editor.node.matches(":focus, .typed");
      dead.hidden = linked || !/^[1-9]/.test(field.value);
      if (field.row) link.update(field.row);
      editor.update(field.row ? { ...field, value: `#${field.row.index}` } : field);
      arrange();
    },
  };
}

/**
 * @param {string | null} id
 * @param {string} type
 * @param {FieldValue} first
 * @returns {Widget<ShownField>}
 */
function makeField(id, type, { path, kind }) {
  const subject = { id, type, path };
  const name = nameOfField(subject);
  const error = make("p", { class: "error", role: "alert" });
  /** @param {string} message */
  function report(message) {
    setText(error, message);
    setAttribute(input, "aria-invalid", message ? true : null);
  }
  /** @type {Commit} */
  const commit = value => edit({ op: "set", ...subject, value }, report);
  const editor = kind === "bool" ? makeSwitch(commit)
    : kind === "enum" ? makeLabelEditor(commit)
      : (kind === "entity" ? makeReferenceEditor : makeTextEditor)(commit, () => report(""), name);
  const input = editor.node.querySelector("input") ?? editor.node;
  setAttribute(input, "aria-label", name);
  const plot = makeIconButton("plot", `Plot ${name}`, () => togglePlot(subject,
    selection.entity?.row ? `${name} of ${labelOf(selection.entity.row)}` : name));
  plot.style.visibility = isNumeric(kind) ? "" : "hidden";
  const why = makeWhy(subject);
  const node = make("div", { class: "field" }, make("span", { title: name }, path),
    editor.node, plot, why.button, error, why.panel);
  return {
    node,
    update(field) {
      // Cutting a number short could hide its exponent. The room is kept, so that nothing jumps.
      if (input === editor.node && kind !== "enum") {
        if (field.value.length > LONG_VALUE) node.classList.add("long");
        if (field.value.length > LONGER_VALUE) node.classList.add("longer");
      }
      editor.update(field);
      why.update(field.value);
      plot.hidden = why.button.hidden = host.state.readOnly && !host.state.frame;
      setAttribute(plot, "aria-pressed", Boolean(plotOf(subject)));
    },
  };
}
