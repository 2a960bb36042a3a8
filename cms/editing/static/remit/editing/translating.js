// Locales in the entry form: their tabs and marks, the original beside a translation, and copying it over.
import { changed, on } from "./events.js";
import { makeRow } from "./rows.js";
import { chooseOption, offerLocalTime } from "./time_zones.js";

const form = document.getElementById("entry-form");
const bar = form.querySelector(".translating");
const original = bar?.dataset.original;
const panelsIn = (locale) => [...form.querySelectorAll(`[data-in-locale="${locale}"]`)];
const originalOf = (panel) => panel.parentElement.querySelector(`[data-in-locale="${original}"]`);
const tabOf = (panel) => form.querySelector(`[aria-controls="${panel.id}"]`);
const nameOf = (panel) => panel.id.slice("in-".length);
const controlsOf = (panel) => [...panel.querySelectorAll('[name^="data."]')];
const isBox = (control) => ["radio", "checkbox"].includes(control.type);
const isEmpty = (panel) =>
  !controlsOf(panel).some((each) => each.value && (each.checked || !isBox(each)) && !each.name.endsWith(":offset"));

function mark(field) {
  const panels = [...field.querySelectorAll("[data-in-locale]")];
  const hasOriginal = !isEmpty(originalOf(panels[0]));
  for (const panel of panels) {
    const empty = isEmpty(panel);
    tabOf(panel).classList.toggle("empty", empty);
    const state = !hasOriginal ? "" : empty ? "missing" : panel.hasAttribute("data-stale") ? "stale" : "";
    panel.dataset.state = tabOf(panel).dataset.state = state;
    tabOf(panel).title = { missing: "Missing", stale: "Out of date" }[state] ?? "";
    const button = panel.querySelector("[data-copy-from]");
    if (!button) continue;
    button.disabled = !hasOriginal;
    if (empty) delete button.dataset.confirm;
    else button.dataset.confirm = `Replace this translation with a copy of the ${original} one?`;
  }
}

function count() {
  for (const option of bar.querySelectorAll("option:not([value=''])")) {
    const states = panelsIn(option.value).map((panel) => panel.dataset.state);
    const counts = Object.entries({ missing: "missing", stale: "out of date" })
      .map(([state, words]) => [states.filter((each) => each === state).length, words])
      .filter(([number]) => number);
    option.text = [option.value, ...counts.map((each) => each.join(" "))].join(" · ");
  }
  bar.querySelector("[data-copy-missing]").hidden = !missing().length;
}

const missing = () =>
  panelsIn(bar.querySelector("select").value).filter((panel) => panel.matches('[data-state="missing"]:has([data-copy-from])'));

function openLocale(locale) {
  for (const tab of form.querySelectorAll(`[data-locale="${locale}"]`)) tab.click();
}

// With no locale, the form goes back to showing one at a time.
function translateInto(locale) {
  bar.querySelector("select").value = locale;
  form.classList.toggle("side-by-side", Boolean(locale));
  openLocale(locale || original);
  // The address keeps the choice through a reload and a save.
  const address = new URL(location);
  if (locale) address.searchParams.set("translate", locale);
  else address.searchParams.delete("translate");
  history.replaceState(null, "", address);
  count();
}

function copyOriginal(target) {
  const source = originalOf(target);
  const renamed = (name) => nameOf(target) + name.slice(nameOf(source).length);
  const rows = [];
  for (const list of source.querySelectorAll("[data-list]")) {
    const twin = target.querySelector(`[data-list="${renamed(list.dataset.list)}"]`);
    const made = [...list.querySelectorAll(":scope > ol > [data-key]")].map(({ dataset }) => makeRow(twin, dataset.blank, dataset.key));
    twin.querySelector("ol").replaceChildren(...made);
    rows.push(...made);
  }
  const controls = controlsOf(source);
  for (const twin of controlsOf(target)) {
    const same = controls.filter((each) => renamed(each.name) === twin.name);
    if (isBox(twin)) twin.checked = same.some((each) => each.checked && each.value === twin.value);
    else if (twin.matches("select")) chooseOption(twin, same[0].value);
    else if (twin.matches(".reference > input")) copyReference(same[0].parentElement, twin.parentElement);
    else if (twin.type !== "hidden") twin.value = same[0].value;
  }
  for (const row of rows) row.dispatchEvent(new CustomEvent("row-added", { bubbles: true, detail: { isCopy: true } }));
  offerLocalTime(target);
  for (const text of target.querySelectorAll("textarea")) changed(text);
  changed(target);
}

function copyReference(source, target) {
  const shown = ":scope > :is(img, a, .badge)";
  target.className = source.className;
  target.querySelector("input").value = source.querySelector("input").value;
  for (const part of target.querySelectorAll(shown)) part.remove();
  target.querySelector("input").after(...[...source.querySelectorAll(shown)].map((part) => part.cloneNode(true)));
}

export function translating() {
  if (!bar) return;
  on("click", "[data-locale]", (tab, event) => {
    const isBeside = form.classList.contains("side-by-side");
    if (isBeside) originalOf(document.getElementById(tab.getAttribute("aria-controls"))).hidden = false;
    if (!event.isTrusted) return;
    // A translator works in one locale at a time, so every field follows.
    const { top } = tab.getBoundingClientRect();
    openLocale(tab.dataset.locale);
    scrollBy(0, tab.getBoundingClientRect().top - top);
  });
  on("input", "[data-in-locale]", (panel) => {
    panel.removeAttribute("data-stale");
    mark(panel.parentElement);
    count();
  });
  on("change", ".translating select", (select) => translateInto(select.value));
  on("click", "[data-copy-from]", (button) => copyOriginal(button.closest("[data-in-locale]")));
  on("click", "[data-copy-missing]", () => missing().forEach(copyOriginal));

  for (const panel of panelsIn(original)) mark(panel.parentElement);
  count();
  const asked = new URLSearchParams(location.search).get("translate");
  // A mistake in a third locale must stay in sight.
  const isElsewhere = [...form.querySelectorAll(".locales .bad")].some((tab) => ![asked, original].includes(tab.dataset.locale));
  if (!isElsewhere && [...bar.querySelectorAll("option")].some((option) => asked && option.value === asked)) translateInto(asked);
}
