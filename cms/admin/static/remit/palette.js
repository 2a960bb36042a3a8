// "Go to…": `/` or Ctrl+K finds entries of every type, and the pages that the sidebar offers this person.
const dialog = document.getElementById("palette");
const TONES = { live: "good", changed: "warn" };
const PAGES_SHOWN = 6;
let search, results, note, pause;
let asking = null;
let goesWhenFound = false;

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const chosen = () => results.querySelector("[aria-selected=true]");

function pages(text) {
  const words = fold(text).split(/\s+/);
  return [...document.querySelectorAll(".sidebar a")]
    .map((link) => {
      const section = link.closest(".site-switch") ? "Sites" : (link.closest("nav details")?.firstElementChild.textContent ?? "Admin");
      const title = (link.querySelector(".clip") ?? link).textContent.trim();
      return { title, detail: section, url: link.href, icon: link.querySelector(".icon")?.dataset.icon };
    })
    .filter((page) => words.every((word) => fold(` ${page.title} ${page.detail}`).includes(` ${word}`)))
    .sort((one, other) => fold(other.title).startsWith(words[0]) - fold(one.title).startsWith(words[0]))
    .slice(0, PAGES_SHOWN);
}

function option(found) {
  const link = make("a", { href: found.url, role: "option", id: `palette-${results.children.length}`, tabIndex: -1 });
  const icon = make("span", { className: "icon", ariaHidden: "true" });
  icon.dataset.icon = found.icon ?? "description";
  const lines = make("span", { className: "two-lines" });
  lines.append(make("strong", { textContent: found.title }), make("span", { className: "muted", textContent: found.detail }));
  link.append(found.picture ? make("img", { src: found.picture, alt: "" }) : icon, lines);
  if (found.status) link.append(make("span", { className: `badge ${TONES[found.status] ?? ""}`, textContent: found.status }));
  link.onpointermove = () => choose(link);
  return link;
}

function choose(link) {
  if (!link) return;
  chosen()?.setAttribute("aria-selected", false);
  link.setAttribute("aria-selected", true);
  search.setAttribute("aria-activedescendant", link.id);
  link.scrollIntoView({ block: "nearest" });
}

function add(found) {
  for (const each of found) results.append(option(each));
  choose(chosen() ?? results.firstElementChild);
}

async function findEntries(text, signal) {
  if (!dialog.dataset.url) return [];
  const response = await fetch(`${dialog.dataset.url}?${new URLSearchParams({ q: text })}`, { headers: { Accept: "application/json" }, signal });
  if (response.redirected) throw new Error("You are signed out.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail.replace(/^q: /, ""));
  return answer.results;
}

// Pages show at once. The old entries go with them, so that Enter never opens what an earlier text found.
function refresh() {
  const text = search.value.trim();
  clearTimeout(pause);
  asking?.abort();
  const { signal } = (asking = new AbortController());
  goesWhenFound = false;
  search.removeAttribute("aria-activedescendant");
  results.replaceChildren();
  note.textContent = "";
  if (text) add(pages(text));
  pause = setTimeout(async () => {
    try {
      add(await findEntries(text, signal));
      if (!results.children.length) note.textContent = text ? "Nothing matches." : "";
      if (goesWhenFound) chosen()?.click();
    } catch (error) {
      if (!signal.aborted) note.textContent = error instanceof TypeError ? "The server cannot be reached." : error.message;
    }
  }, text ? 120 : 0);
}

function open() {
  dialog.replaceChildren(document.getElementById("palette-parts").content.cloneNode(true));
  [search, results, note] = dialog.children;
  search.oninput = refresh;
  dialog.showModal();
  refresh();
}

dialog.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "ArrowDown") choose(chosen()?.nextElementSibling ?? results.firstElementChild);
  else if (event.key === "ArrowUp") choose(chosen()?.previousElementSibling ?? results.lastElementChild);
  else if (event.key !== "Enter") return;
  else if (chosen()) chosen().click();
  else goesWhenFound = true;
  event.preventDefault();
});
// The padding is inside, so a click on the dialog itself is one on its backdrop.
dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a")) && dialog.close());
dialog.addEventListener("close", () => dialog.open || asking.abort());

for (const button of document.querySelectorAll("[data-palette]")) button.addEventListener("click", open);
addEventListener("keydown", (event) => {
  const isCommand = event.ctrlKey || event.metaKey;
  const focused = document.activeElement;
  const isTyping = focused.isContentEditable || focused.matches("input:not([type=checkbox], [type=radio]), textarea, select");
  const isAsked = isCommand ? event.key === "k" : event.key === "/" && !isTyping;
  if (!isAsked || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  open();
});
