// An address that ends in `#field-body`, or `#field-body.de`, opens the form at that field and locale.
import { focusControl } from "./prose.js";

function openLinkedField() {
  const [id, locale] = location.hash.slice(1).split(".");
  const field = id.startsWith("field-") && document.getElementById(id);
  if (!field) return;
  field.closest("details")?.setAttribute("open", "");
  if (locale) field.querySelector(`[data-locale="${CSS.escape(locale)}"]`)?.click();
  const controls = field.querySelectorAll("[data-slot] :is(textarea, input, select, [contenteditable], [data-pick])");
  const shown = [...controls].find((each) => each.offsetParent);
  if (shown) focusControl(shown, { preventScroll: true });
  field.scrollIntoView({ block: field.offsetHeight < innerHeight / 2 ? "center" : "start" });
}

for (const type of ["load", "hashchange"]) addEventListener(type, openLinkedField);
