// The dialog that finds or makes an entry, takes an upload, or offers an entity's facts.
import { fetchJson } from "./events.js";

const dialog = document.getElementById("picker");
const [search, results, note, upload] = ["[type=search]", ".picker-results", ".picker-note", ".picker-upload"].map(
  (selector) => dialog.querySelector(selector),
);
const maker = dialog.querySelector(".picker-new");
const makeButtons = [...maker.querySelectorAll("button")];
const TONES = { live: "good", changed: "warn", deleted: "bad" };
let current = null;
let newest = 0;

// Fills the picture, title and status that a result and a chosen reference both have.
export function showCard(element, card) {
  element.querySelector("strong").textContent = card.title;
  element.querySelector(".muted").textContent = card.detail ?? card.type_label;
  if (card.picture) element.querySelector("img").src = card.picture;
  else element.querySelector("img").removeAttribute("src");
  const badge = element.querySelector(".badge");
  badge.textContent = card.status ? card.status[0].toUpperCase() + card.status.slice(1) : "";
  badge.className = `badge ${TONES[card.status] ?? ""}`;
}

function finish(choice) {
  const { resolve } = current;
  current = null;
  dialog.close();
  resolve(choice);
}

async function refresh() {
  const turn = ++newest;
  let found = [];
  let said = "";
  try {
    found = await current.find(search.value.trim());
    if (!found.length) said = search.value ? "Nothing matches." : "There is nothing to choose yet.";
  } catch (error) {
    said = error.message;
  }
  if (turn !== newest) return;
  note.textContent = said;
  results.replaceChildren(...found.map((card) => {
    const button = document.importNode(dialog.querySelector("template").content.firstElementChild, true);
    showCard(button, card);
    button.onclick = () => finish(card);
    return button;
  }));
}

function describeMaking() {
  const title = search.value.trim();
  maker.firstElementChild.textContent = title ? `Or make “${title}” as a draft:` : "Not there yet? Type its title above.";
}

// Resolves with the choice, or with null if the dialog is closed.
function ask(heading, find, takesUploads = false, mayMake = () => false) {
  dialog.querySelector("h2").textContent = heading;
  upload.hidden = !takesUploads;
  search.value = note.textContent = "";
  results.replaceChildren();
  for (const button of makeButtons) button.hidden = !mayMake(button.dataset.type);
  maker.hidden = makeButtons.every((button) => button.hidden);
  describeMaking();
  dialog.showModal();
  return new Promise((resolve) => {
    current = { find, resolve };
    refresh();
  });
}

export function pickEntry(heading, wanted) {
  const find = async (q) => (await fetchJson(`${dialog.dataset.url}?${new URLSearchParams({ ...wanted, q })}`)).results;
  const mayMake = (type) => wanted.types === "" || Boolean(wanted.types?.split(",").includes(type));
  return ask(heading, find, wanted.types === "asset", mayMake);
}

export async function pickFact(locale) {
  const entity = await pickEntry("Cite a fact of…", { entities: 1 });
  if (!entity) return null;
  const facts = fetchJson(`${entity.url}facts/?${new URLSearchParams({ locale })}`);
  const named = (q) => (fact) => fact.title.toLowerCase().includes(q.toLowerCase());
  const fact = await ask(`Which fact of ${entity.title}?`, async (q) => (await facts).results.filter(named(q)));
  return fact && { token: fact.token, value: fact.detail, about: `${fact.title} of ${entity.title}` };
}

export function uploadFile(file) {
  const body = new FormData();
  body.append("file", file);
  return fetchJson(dialog.dataset.uploadUrl, body);
}

let pause;
search.addEventListener("input", () => {
  describeMaking();
  clearTimeout(pause);
  pause = setTimeout(() => current && refresh(), 150);
});

dialog.addEventListener("close", () => current && !dialog.open && finish(null));

dialog.addEventListener("keydown", (event) => {
  const stops = [search, ...results.children];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) stops[1]?.click();
  else return;
  event.preventDefault();
});

for (const button of makeButtons) button.addEventListener("click", async () => {
  const [asked, body] = [current, new FormData()];
  body.append("title", search.value);
  button.disabled = true;
  try {
    const card = await fetchJson(button.dataset.url, body);
    if (current === asked) finish(card);
  } catch (error) {
    note.textContent = error.message;
    search.focus();
  }
  button.disabled = false;
});

upload.addEventListener("change", async ({ target }) => {
  const asked = current;
  note.textContent = "Uploading…";
  try {
    const card = await uploadFile(target.files[0]);
    if (current === asked) finish(card);
  } catch (error) {
    note.textContent = error.message;
  }
  target.value = "";
});
