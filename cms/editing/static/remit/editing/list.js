// An entry list: ticking rows, and the dialog that adds a filter.
import { on } from "./events.js";
import { pickEntry } from "./picker.js";

const boxes = [...document.querySelectorAll("#bulk [name=entry]")];
const all = document.querySelector("[data-tick-all]");

function count() {
  const ticked = boxes.filter((box) => box.checked).length;
  document.querySelector("[data-ticked]").textContent = `${ticked} selected`;
  if (all) Object.assign(all, { checked: ticked === boxes.length, indeterminate: ticked > 0 && ticked < boxes.length });
}

all?.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  count();
});

let last = null;
on("click", "#bulk [name=entry]", (box, event) => {
  const ends = [boxes.indexOf(box), boxes.indexOf(event.shiftKey && last ? last : box)];
  for (const each of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) each.checked = box.checked;
  last = box;
  count();
});
addEventListener("pageshow", count);

on("submit", "#export", (menu) => (menu.open = false));

// For the breadcrumbs of the pages that this tab goes on to.
addEventListener("pageshow", () => sessionStorage.setItem(`list:${location.pathname}`, location.search));

const fields = JSON.parse(document.getElementById("filterable").textContent);
const [where, test, holder] = ["where", "test", "filter-value"].map((id) => document.getElementById(id));
const INPUT_TYPES = { date: "date", datetime: "date" };

function valueControl(field) {
  const options = field.kind === "boolean" ? [["Yes", "true"], ["No", "false"]] : field.choices.map((each) => [each, each]);
  const control = document.createElement(options.length ? "select" : "input");
  if (options.length) control.append(...options.map((pair) => new Option(...pair)));
  else Object.assign(control, { type: INPUT_TYPES[field.kind] ?? "text" });
  return Object.assign(control, { id: "value", name: "value", required: true });
}

function referenceControl(field) {
  const id = Object.assign(document.createElement("input"), { type: "hidden", name: "value" });
  const button = Object.assign(document.createElement("button"), { type: "button", id: "value", className: "button" });
  button.textContent = "Choose an entry";
  button.onclick = async () => {
    const card = await pickEntry(`Choose ${field.label}`, { types: field.to });
    if (card) [id.value, button.textContent] = [card.id, card.title];
  };
  return [button, id];
}

function showTest() {
  holder.hidden = document.getElementById("value").disabled = ["empty", "filled", "stale", "fresh"].includes(test.value);
}

function showField() {
  const field = fields[where.selectedIndex];
  test.replaceChildren(...field.tests.map(([value, words]) => new Option(words, value)));
  const controls = ["reference", "file"].includes(field.kind) ? referenceControl(field) : [valueControl(field)];
  holder.replaceChildren(holder.firstElementChild, ...controls);
  showTest();
}

where.addEventListener("change", showField);
test.addEventListener("change", showTest);
if (fields.length) showField();
