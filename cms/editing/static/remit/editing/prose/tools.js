// What the formatted editor's buttons do, and the dialogs that they open.
import { changed } from "../events.js";
import { pickEntry, pickFact, uploadFile } from "../picker.js";

const TOGGLES = {
  bold: "toggleBold", italic: "toggleItalic", code: "toggleCode",
  bulletList: "toggleBulletList", orderedList: "toggleOrderedList", blockquote: "toggleBlockquote",
};

export const localeOf = (element) => element.closest("[data-in-locale]")?.dataset.inLocale ?? "";
const linkTo = (href, text) => ({ type: "text", text, marks: [{ type: "link", attrs: { href } }] });
const focused = (control) => {
  control.focus();
  return control.view.editor.chain().scrollIntoView();
};

export function typeInto(textarea, addition) {
  textarea.focus();
  // The old command is the only way of typing for the user that their Undo can take back.
  if (document.execCommand("insertText", false, addition)) return;
  textarea.setRangeText(addition, textarea.selectionStart, textarea.selectionEnd, "end");
  changed(textarea);
}

async function insert(control, node) {
  if (control.isSource) typeInto(control.textarea, (await import(control.element.dataset.script)).writeLine([node]));
  else control.view.insert(node);
}

// Resolves with what was typed, with `{ choose: true }`, or with null if the dialog is closed.
function ask(dialog, value, placeholder) {
  const input = Object.assign(dialog.querySelector("input"), { value, placeholder });
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclick = (event) => event.target.closest("[data-choose]") && dialog.close("choose");
    dialog.onclose = () => resolve(dialog.returnValue ? { typed: input.value.trim(), choose: dialog.returnValue === "choose" } : null);
  });
}

async function askForAlt(card, alt) {
  const dialog = document.getElementById("alt-dialog");
  const picture = dialog.querySelector("img");
  picture.hidden = !card?.picture;
  if (card?.picture) picture.src = card.picture;
  return (await ask(dialog, alt, card?.alt ?? ""))?.typed;
}

async function embed(control, card) {
  control.view?.remember(card);
  const address = `asset:${card.id}`;
  if (!card.picture) return insert(control, linkTo(address, card.title));
  const alt = await askForAlt(card, "");
  if (alt !== undefined) await insert(control, { type: "picture", attrs: { src: address, alt } });
}

// Says whether the paste or drop held files.
export function uploadInto(control, event) {
  const { files, types } = event.clipboardData ?? event.dataTransfer;
  // Word processors put a picture of the copied text beside it.
  if (!files.length || (event.type === "paste" && types.includes("text/plain"))) return false;
  (async (chosen) => {
    try {
      control.say("Uploading…");
      for (const file of chosen) await embed(control, await uploadFile(file));
      control.say("");
    } catch (error) {
      control.say(`Not uploaded. ${error.message}`);
    }
  })([...files]);
  return true;
}

function wholeAddress(typed) {
  if (/^[^\s@/:]+@[^\s@/]+\.\w+$/.test(typed)) return `mailto:${typed}`;
  return /^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*\.(?!html?\b|pdf\b|php\b)\p{L}{2,}([/?#]|$)/u.test(typed) ? `https://${typed}` : typed;
}

async function link(control) {
  const { view } = control;
  const own = view.editor.getAttributes("link").href ?? "";
  const isInternal = /^(entry|asset):/.test(own);
  const answer = await ask(document.getElementById("link-dialog"), isInternal ? "" : own, isInternal ? view.titleOf(own) : "https://…");
  const card = answer?.choose ? await pickEntry("Link to…", {}) : null;
  if (!answer || (answer.choose && !card) || (isInternal && !card && !answer.typed)) return control.focus();
  if (card) view.remember(card);
  const href = card ? `${card.is_asset ? "asset" : "entry"}:${card.id}` : wholeAddress(answer.typed);
  if (!href) return TOOLS.unlink(control);
  if (view.editor.state.selection.empty && !own) return view.insert(linkTo(href, card?.title ?? answer.typed));
  focused(control).extendMarkRange("link").setMark("link", { href }).run();
}

const TOOLS = {
  link,
  unlink: (control) => focused(control).unsetMark("link", { extendEmptyMarkRange: true }).run(),
  table: (control) => focused(control).insertTable({ rows: 3, cols: 2, withHeaderRow: true }).run(),
  style(control, name) {
    if (name === "source") control.view.turnIntoSource();
    else if (Number(name)) focused(control).setNode("heading", { level: Number(name) }).run();
    else focused(control).setNode(name).run();
  },
  async picture(control) {
    const card = await pickEntry("Insert a picture or file", { types: "asset" });
    if (card) await embed(control, card);
  },
  async describe(control) {
    const { src, alt: own } = control.view.editor.getAttributes("picture");
    const alt = await askForAlt(control.view.cardOf(src), own);
    if (alt !== undefined) focused(control).updateAttributes("picture", { alt }).run();
  },
  async fact(control) {
    const fact = await pickFact(localeOf(control.element));
    if (!fact) return;
    if (control.view) control.view.facts[fact.token] = fact;
    await insert(control, { type: "chip", attrs: { source: fact.token } });
  },
};

export function runTool(control, name, value) {
  if (control.element.dataset.mode === "opening") return;
  if (TOOLS[name]) TOOLS[name](control, value);
  else focused(control)[TOGGLES[name] ?? name]().run();
}

// Makes the toolbar and the foot say where the cursor is.
export function showTools({ element, view, isSource }) {
  const editor = isSource ? null : view?.editor;
  for (const [index, tool] of [...element.querySelectorAll(".prose-tools > *")].entries()) {
    tool.tabIndex = index && !(isSource && tool.matches(".in-source")) ? -1 : 0;
    if (TOGGLES[tool.dataset.format]) tool.ariaPressed = String(Boolean(editor?.isActive(tool.dataset.format)));
  }
  for (const part of element.querySelectorAll(".prose-context")) part.hidden = !editor?.isActive(part.dataset.for);
  if (!editor) return;
  const { type, attrs } = editor.state.selection.$from.parent;
  element.querySelector("[data-style]").value = attrs.level ?? (type.spec.code ? type.name : "paragraph");
  const { href } = editor.getAttributes("link");
  if (!href) return;
  const anchor = element.querySelector('[data-for="link"] a');
  const url = view.cardOf(href)?.url ?? (/^https?:\/\//i.test(href) ? href : null);
  anchor.textContent = view.titleOf(href);
  if (url) anchor.href = url;
  else anchor.removeAttribute("href");
}
