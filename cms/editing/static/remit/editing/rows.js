// Lists of rows that can be added, moved, folded and removed. The order of their inputs is the list's order.
import { changed, on } from "./events.js";

const BLANK = "__row__";
const NAMING = ["id", "name", "for", "data-list"];
const rowOf = (element) => element.closest("li[data-key]");

export function makeRow(list, blankName, key) {
  const blank = document.querySelector(`template[data-row="${blankName}"]`);
  const row = document.importNode(blank.content.firstElementChild, true);
  for (const element of row.querySelectorAll("*")) {
    for (const name of NAMING) {
      const value = element.getAttribute(name);
      if (value?.startsWith(BLANK)) element.setAttribute(name, value.replace(BLANK, `${list.dataset.list}.${key}`));
    }
  }
  row.dataset.key = key;
  Object.assign(row.querySelector("input"), { name: list.dataset.list, value: key });
  return row;
}

export function addRow(button, after = null) {
  const list = button.closest("[data-list]");
  // No field's name and no position starts with a capital.
  const row = makeRow(list, button.dataset.add, `N${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`);
  if (after) after.after(row);
  else list.querySelector("ol").append(row);
  row.querySelector("textarea, select, input:not([type=hidden])")?.focus();
  row.dispatchEvent(new Event("row-added", { bubbles: true }));
  changed(row);
  return row;
}

export function removeRow(row) {
  const list = row.closest("[data-list]");
  row.remove();
  list.querySelector(":scope > .adders button").focus();
  changed(list);
}

on("click", "[data-add]", (button) => addRow(button));

// A row that holds work leaves a way back, until the form is saved.
on("click", "[data-remove]", (button) => {
  const row = rowOf(button);
  if (!row.matches(".panel")) return removeRow(row);
  const gap = Object.assign(document.createElement("li"), { className: "removed" });
  const undo = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Undo" });
  gap.append(`Removed ${row.querySelector(".fold strong").textContent}. `, undo);
  undo.onclick = () => {
    gap.replaceWith(row);
    button.focus();
    changed(row);
  };
  row.replaceWith(gap);
  undo.focus();
  changed(gap);
});

on("click", "[data-move]", (button) => {
  const row = rowOf(button);
  if (button.dataset.move === "up") row.previousElementSibling?.before(row);
  else row.nextElementSibling?.after(row);
  button.focus();
  changed(row);
});

on("click", "[data-fold]", (button) => {
  button.setAttribute("aria-expanded", !rowOf(button).classList.toggle("folded"));
});

on("line-end", "li.line", (row) => addRow(row.closest("[data-list]").querySelector("[data-add]"), row));

let dragged = null;
on("dragstart", ".grip", (grip, event) => {
  dragged = rowOf(grip);
  event.dataTransfer.effectAllowed = "move";
  event.dataTransfer.setDragImage(dragged, 16, 16);
  dragged.classList.add("dragged");
});
document.addEventListener("dragover", (event) => {
  if (!dragged) return;
  event.preventDefault();
  const over = [...dragged.parentElement.children].find((row) => row !== dragged && row.contains(event.target));
  if (!over) return;
  const { top, height } = over.getBoundingClientRect();
  if (event.clientY < top + height / 2) over.before(dragged);
  else over.after(dragged);
});
document.addEventListener("dragend", () => {
  if (!dragged) return;
  dragged.classList.remove("dragged");
  changed(dragged);
  dragged = null;
});
