// The entry form: references, locales, and small helps for typing.
import { changed, on } from "./events.js";
import "./field_link.js";
import { guard } from "./guard.js";
import { pickEntry, showCard } from "./picker.js";
import "./prose.js";
import { removeRow } from "./rows.js";

const form = document.getElementById("entry-form");

function refer(reference, card) {
  reference.classList.toggle("chosen", Boolean(card));
  reference.querySelector("input").value = card?.id ?? "";
  reference.querySelector("a").href = card?.url ?? "";
  showCard(reference, card ?? { title: "" });
  reference.querySelector("[data-pick]").focus();
  changed(reference);
}

async function choose(reference) {
  const card = await pickEntry(`Choose ${reference.dataset.label}`, { types: reference.dataset.types });
  if (card) refer(reference, card);
  return card;
}

on("click", "[data-pick]", (button) => choose(button.closest(".reference")));
on("click", "[data-clear]", (button) => refer(button.closest(".reference"), null));

function offerLocalTime(within) {
  const minutes = -new Date().getTimezoneOffset();
  const offset = (minutes < 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  for (const select of within.querySelectorAll("[data-local-offset]")) {
    if ([...select.options].some((option) => option.value === offset)) select.value = offset;
  }
}

on("row-added", "li", async (row) => {
  offerLocalTime(row);
  const reference = row.querySelector(":scope > .line-body > .reference");
  if (reference && !(await choose(reference))) removeRow(row);
});

on("input", ".panel", (row) => {
  const texts = [...row.querySelectorAll("textarea")].map((text) => text.value);
  row.querySelector("[data-summary]").textContent = texts.find(Boolean)?.slice(0, 120) ?? "";
});

// A translator works in one locale at a time, so every field follows.
on("click", "[data-locale]", (tab, event) => {
  if (!event.isTrusted) return;
  const top = tab.getBoundingClientRect().top;
  for (const other of form.querySelectorAll(`[data-locale="${tab.dataset.locale}"]`)) if (other !== tab) other.click();
  scrollBy(0, tab.getBoundingClientRect().top - top);
});

on("input", "[data-in-locale]", (panel) => {
  const controls = [...panel.querySelectorAll("[name]")].filter((each) => !["radio", "checkbox"].includes(each.type) || each.checked);
  const isEmpty = !controls.some((each) => each.value && !each.name.endsWith(":offset"));
  form.querySelector(`[aria-controls="${panel.id}"]`).classList.toggle("empty", isEmpty);
});

on("input", "[data-most]", (text) => {
  const [used, most] = [[...text.value].length, Number(text.dataset.most)];
  const counter = text.closest(".text-control").querySelector(".counter");
  counter.textContent = used > most * 0.8 ? `${used} of ${most} characters` : "";
  counter.classList.toggle("field-error", used > most);
});

const title = form.querySelector(".is-title textarea");
for (const slug of title ? form.querySelectorAll("[data-slug]") : []) {
  let suggested = "";
  title.addEventListener("input", () => {
    if (slug.value !== suggested) return;
    const words = title.value.normalize("NFKD").replace(/(?<=[a-z])\p{M}+/giu, "").normalize().toLowerCase();
    slug.value = suggested = words.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "";
  });
}

// Browsers without `field-sizing` get their text areas grown from here.
if (!CSS.supports("field-sizing", "content")) {
  const grow = (text) => {
    text.style.height = "auto";
    if (text.scrollHeight) text.style.height = `${text.scrollHeight + 2}px`;
  };
  for (const type of ["input", "focusin"]) on(type, "textarea", grow);
  form.querySelectorAll("textarea").forEach(grow);
}

offerLocalTime(form);
guard();
if (!form.elements.base_version && !form.hasAttribute("data-unsaved")) title?.focus({ preventScroll: true });
