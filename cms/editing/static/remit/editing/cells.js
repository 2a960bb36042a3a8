// Typing into a list's cells, with a spreadsheet's keys and one save for all.
import { fetchJson } from "./events.js";

const grid = JSON.parse(document.getElementById("grid").textContent);
const body = document.querySelector("#bulk tbody");
const bar = document.getElementById("cells-bar");
const [count, alerts] = bar.querySelectorAll("[role]");
const rows = [...body.rows].map((row) => [...row.querySelectorAll("[data-field]")]);
const typed = new Map();
const steps = [];
let current = null;
let editor = null;
let isSaving = false;

const entryOf = (cell) => cell.parentElement.dataset.entry;
const columnOf = (cell) => grid.columns[cell.dataset.field];
const stored = (cell) => (columnOf(cell) ? grid.rows[entryOf(cell)]?.values[cell.dataset.field] : undefined);
const isEditable = (cell) => stored(cell) !== undefined;
const valueOf = (cell) => typed.get(cell) ?? stored(cell);
const wordsOf = (cell, value) => columnOf(cell).options.find(([each]) => each === value)?.[1] ?? value;
const nameOf = (cell) => `${columnOf(cell).label} of ${titles.get(cell.parentElement)}`;
const titles = new Map([...body.rows].map((row) => [row, row.querySelector(".title-link").textContent]));
const shown = new Map(rows.flat().map((cell) => [cell, cell.querySelector("bdi").textContent]));

function beside(cell, down, right) {
  const row = rows[cell.parentElement.sectionRowIndex];
  return rows[cell.parentElement.sectionRowIndex + down]?.[row.indexOf(cell) + right];
}

// The table is one stop for Tab, which is the cell last used.
function select(cell, focus = true) {
  if (!cell) return;
  if (current) current.tabIndex = -1;
  (current = cell).tabIndex = 0;
  if (focus) cell.focus();
}

function draw(cell) {
  cell.querySelector("bdi").textContent = typed.has(cell) ? wordsOf(cell, typed.get(cell)) : shown.get(cell);
  cell.classList.toggle("typed", typed.has(cell));
  cell.classList.toggle("editable", isEditable(cell));
  cell.classList.remove("faulty");
  cell.title = typed.has(cell) ? `Was: ${shown.get(cell) || "empty"}` : shown.get(cell);
}

function drawBar() {
  bar.hidden = !typed.size;
  count.textContent = `${typed.size} cell${typed.size === 1 ? "" : "s"} changed`;
  if (!typed.size) alerts.replaceChildren();
}

function put(changes) {
  for (const [cell, value] of changes) {
    if (value === stored(cell)) typed.delete(cell);
    else typed.set(cell, value);
    draw(cell);
  }
  drawBar();
}

// One step for undo, however many cells it changes.
function change(changes) {
  const real = changes.filter(([cell, value]) => isEditable(cell) && value !== valueOf(cell));
  if (isSaving || !real.length) return;
  steps.push(real.map(([cell]) => [cell, typed.get(cell)]));
  put(real);
}

function undo() {
  const step = isSaving ? null : steps.pop();
  if (!step) return;
  put(step.map(([cell, value]) => [cell, value ?? stored(cell)]));
  select(step[0][0]);
}

function tell(...lines) {
  alerts.replaceChildren(...lines.map(([text, cell]) => {
    const line = Object.assign(document.createElement(cell ? "button" : "p"), { textContent: text });
    if (cell) line.onclick = () => select(cell);
    return line;
  }));
  bar.hidden = false;
}

// With `replaces`, the key that is being pressed lands in an empty box.
function edit(cell, replaces = false) {
  if (!isEditable(cell) || editor || isSaving) return;
  const { options, kind } = columnOf(cell);
  const control = document.createElement(options.length ? "select" : "input");
  if (options.length) control.append(new Option("", ""), ...options.map(([value, words]) => new Option(words, value)));
  else if (kind === "date") control.type = "date";
  control.value = replaces && control.type === "text" ? "" : valueOf(cell);
  Object.assign(control, { className: "cell-editor", ariaLabel: nameOf(cell), autocomplete: "off", dir: "auto" });
  editor = { cell, control, replaces: replaces && control.type === "text" };
  control.onblur = () => document.hasFocus() && finish();
  cell.append(control);
  control.focus();
}

function finish(keeps = true) {
  if (!editor) return;
  const { cell, control } = editor;
  editor = control.onblur = null;
  // A half-typed date reads as empty, and must not empty the cell.
  if (keeps && !control.validity.badInput) change([[cell, control.value]]);
  if (document.activeElement === control) cell.focus();
  control.remove();
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function keyInEditor(cell, { key, shiftKey }) {
  const sign = shiftKey ? -1 : 1;
  const move = { Enter: [sign, 0], Tab: [0, sign], Escape: [0, 0] }[key] ?? (editor.replaces && ARROWS[key]);
  if (!move) return false;
  finish(key !== "Escape");
  select(beside(cell, ...move));
  return true;
}

function keyInCell(cell, { key, shiftKey, ctrlKey, metaKey, altKey }) {
  const row = rows[cell.parentElement.sectionRowIndex];
  const isCommand = (ctrlKey || metaKey) && !altKey;
  const next = key === "Tab" && beside(cell, 0, shiftKey ? -1 : 1);
  const above = beside(cell, -1, 0);
  if (ARROWS[key] && !altKey) select(beside(cell, ...ARROWS[key]));
  else if (next) select(next);
  else if (key === "Home" || key === "End") select(row.at(key === "Home" ? 0 : -1));
  else if (key === "Enter" && (isCommand || !isEditable(cell))) row[0].querySelector("a").click();
  else if (key === "Enter" || key === "F2") edit(cell);
  else if (key === "Delete" || key === "Backspace") change([[cell, ""]]);
  else if (isCommand && key === "z") undo();
  else if (isCommand && key === "d" && above && isEditable(above)) change([[cell, valueOf(above)]]);
  else {
    if (!isCommand && ([...key].length === 1 || key === "Process" || key === "Dead")) edit(cell, true);
    return false;
  }
  return true;
}

body.addEventListener("keydown", (event) => {
  const cell = editor?.control === event.target ? editor.cell : shown.has(event.target) && event.target;
  if (cell && !event.isComposing && (editor ? keyInEditor : keyInCell)(cell, event)) event.preventDefault();
});

// A second click on a cell opens it, which is also the way in on a phone.
let wasSelected = false;
body.addEventListener("pointerdown", ({ target }) => (wasSelected = target.closest("[data-field]") === document.activeElement));
body.addEventListener("click", ({ target }) => {
  const cell = target.closest("[data-field]");
  if (!cell || target.closest("a, .cell-editor")) return;
  select(cell);
  if (!wasSelected) return;
  edit(cell);
  // Enter may have selected the cell already. Clicking and typing must still replace its value, not add to it.
  editor?.control.select?.();
});

// Spreadsheets copy cells with tabs between them, and quote one that holds a line break.
function parseClipboard(text) {
  const table = [[]];
  for (const [, quoted, plain, end] of text.replace(/\r\n?/g, "\n").replace(/\n?$/, "\n").matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))([\t\n])/g)) {
    table.at(-1).push(plain ?? (/["\t\n]/.test(quoted) ? quoted.replaceAll('""', '"') : `"${quoted}"`));
    if (end === "\n") table.push([]);
  }
  return table.slice(0, -1);
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (document.activeElement !== current || !text) return;
  event.preventDefault();
  const targets = parseClipboard(text).flatMap((line, down) => line.map((value, right) => [beside(current, down, right), value]));
  const fitting = targets.filter(([cell, value]) => cell && isEditable(cell) && !value.includes("\n"));
  const named = (value) => (option) => option.some((each) => each.toLowerCase() === value.trim().toLowerCase());
  change(fitting.map(([cell, value]) => [cell, columnOf(cell).options.find(named(value))?.[0] ?? value]));
  if (fitting.length < targets.length) tell([`${targets.length - fitting.length} of the pasted cells had no place here, and were left out.`]);
});

document.addEventListener("copy", (event) => {
  if (document.activeElement !== current || !getSelection().isCollapsed) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", valueOf(current) ?? shown.get(current));
});

function showRefusal({ faults, rows: newer }) {
  for (const cell of rows.flat().filter((each) => newer[entryOf(each)] && isEditable(each))) {
    const value = newer[entryOf(cell)].values[cell.dataset.field];
    if (value !== undefined && value !== stored(cell)) shown.set(cell, wordsOf(cell, value));
    // A cell that was typed in stays open, even if its value has outgrown it.
    if (typed.has(cell)) newer[entryOf(cell)].values[cell.dataset.field] ??= null;
  }
  Object.assign(grid.rows, newer);
  rows.flat().forEach(draw);
  const lines = faults.map(({ entry, field, message }) => {
    const cells = [...typed.keys()].filter((cell) => entryOf(cell) === entry && (!field || columnOf(cell).id === field));
    for (const cell of cells) cell.classList.add("faulty");
    const row = body.querySelector(`[data-entry="${entry}"]`);
    return [`${field && cells.length ? nameOf(cells[0]) : titles.get(row)}: ${message}`, cells[0]];
  });
  tell(["Nothing was saved."], ...lines);
  select(lines[0][1]);
}

async function save() {
  finish();
  if (isSaving || !typed.size) return;
  const changed = {};
  for (const [cell, value] of typed) {
    changed[entryOf(cell)] ??= { version: grid.rows[entryOf(cell)].version, cells: {} };
    changed[entryOf(cell)].cells[columnOf(cell).id] = value;
  }
  isSaving = bar.ariaBusy = true;
  try {
    const answer = await fetchJson(bar.dataset.url, new URLSearchParams({ cells: JSON.stringify({ locale: grid.locale, rows: changed }) }));
    if (!answer.faults.length) {
      typed.clear();
      return location.reload();
    }
    showRefusal(answer);
  } catch (error) {
    tell([`Not saved. ${error.message}`]);
  }
  isSaving = bar.ariaBusy = false;
}

bar.querySelector("[data-save]").onclick = save;
bar.querySelector("[data-discard]").onclick = () => {
  change([...typed.keys()].map((cell) => [cell, stored(cell)]));
  drawBar();
  select(current);
};
addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  save();
});
addEventListener("beforeunload", (event) => {
  finish();
  if (typed.size) event.preventDefault();
});

for (const cell of rows.flat()) {
  cell.tabIndex = -1;
  cell.classList.toggle("editable", isEditable(cell));
  cell.title = shown.get(cell);
}
select(rows.flat().find(isEditable), false);
current?.setAttribute("aria-describedby", "cells-hint");
