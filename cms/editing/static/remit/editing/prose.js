// Fields of formatted text. The textarea is the form's value, and is current after every keystroke.
// To set it from elsewhere, give it a value and fire `input` on it, as `changed(textarea)` does.
import { changed, fetchJson, on } from "./events.js";
import { pickFact } from "./picker.js";
import { localeOf, runTool, showTools, typeInto, uploadInto } from "./prose/tools.js";

const controls = new WeakMap();
const controlOf = (element) => controls.get(element.closest(".prose-editor"));

class ProseControl {
  // The formatted view, and the text that it stands for.
  view = null;
  shown = null;
  #turn = 0;
  #pause;

  constructor(element) {
    this.element = element;
    this.textarea = element.querySelector("textarea");
    this.page = element.querySelector(".prose-page");
    // The browser's own event comes before the textarea has the change.
    this.page.addEventListener("input", (event) => event.stopPropagation());
  }

  get isSource() {
    return this.element.dataset.mode === "source";
  }

  set mode(mode) {
    this.element.dataset.mode = mode;
    this.element.querySelector("[data-source]").ariaPressed = String(this.isSource);
    showTools(this);
  }

  say(note) {
    this.element.querySelector(".prose-note").textContent = note;
  }

  countWords() {
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      const text = this.textarea.value.replace(/<[^<>]*>|\]\([^()]*\)/g, " ");
      const words = text.match(/[\p{L}\p{N}]\S*/gu)?.length ?? 0;
      this.element.querySelector(".words").textContent = `${words.toLocaleString("en")} word${words === 1 ? "" : "s"}`;
    }, 250);
  }

  showSource() {
    this.#turn++;
    this.mode = "source";
  }

  async showFormatted() {
    const [turn, text] = [++this.#turn, this.textarea.value];
    if (text === this.shown) {
      this.mode = "formatted";
      return;
    }
    this.mode = "opening";
    try {
      const { url, kind, script } = this.element.dataset;
      const body = new URLSearchParams({ text, kind, locale: localeOf(this.element) });
      const [opened, writer, { FormattedView }] = await Promise.all([
        text ? fetchJson(url, body) : { blocks: [] },
        import(script),
        import("./prose/view.js"),
      ]);
      if (turn !== this.#turn) return;
      this.view?.destroy();
      this.view = this.shown = null;
      this.view = new FormattedView(this, opened, writer);
      this.shown = text;
      this.mode = "formatted";
      this.say("");
    } catch (error) {
      if (turn !== this.#turn) return;
      this.showSource();
      this.say(`Only the source can be shown. ${error.message}`);
    }
    this.countWords();
  }

  write(text) {
    if (text === this.textarea.value) return;
    this.textarea.value = text;
    this.shown = this.textarea.value;
    changed(this.textarea);
  }

  focus() {
    if (this.isSource) this.textarea.focus();
    else this.view?.editor.view.focus();
  }
}

// A field in a hidden locale or a folded row costs nothing until it is shown.
const unseen = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!contentRect.width) continue;
    unseen.unobserve(target);
    controls.get(target).showFormatted();
  }
});

function adopt(within) {
  for (const element of within.querySelectorAll(".prose-editor")) {
    if (controls.has(element)) continue;
    controls.set(element, new ProseControl(element));
    unseen.observe(element);
  }
}

adopt(document);
on("row-added", "li", (row, event) => {
  adopt(row);
  const first = row.querySelector("textarea, select, input:not([type=hidden])");
  if (first?.closest(".prose-editor") && !event.detail?.isCopy) focusControl(first);
});

// Focuses any control. For a part of a formatted field, that is its text, as soon as it is open.
export async function focusControl(element, options) {
  const control = element.closest(".prose-editor") && controlOf(element);
  if (!control) return element.focus(options);
  unseen.unobserve(control.element);
  if (!control.isSource) await control.showFormatted();
  control.focus();
}

on("input", ".prose-editor textarea", (textarea) => {
  const control = controlOf(textarea);
  control.countWords();
  const isStale = textarea.value !== control.shown || control.element.dataset.mode === "opening";
  if (isStale && !control.isSource) control.showFormatted();
});

on("click", ".prose-editor [data-source]", async (button) => {
  const control = controlOf(button);
  if (control.isSource) await control.showFormatted();
  else control.showSource();
  control.focus();
});

on("click", ".field label[for]", (label) => label.control?.closest(".prose-editor") && focusControl(label.control));

// A press on a tool leaves the selection in the text, and a phone's keyboard open.
on("mousedown", ".prose-editor [data-format]", (button, event) => event.preventDefault());
on("click", ".prose-editor [data-format]", (button) => runTool(controlOf(button), button.dataset.format));
on("change", ".prose-editor [data-style]", (select) => runTool(controlOf(select), "style", select.value));

// The toolbar is one stop for Tab, and the arrow keys move within it.
on("keydown", ".prose-tools", (toolbar, event) => {
  const tools = [...toolbar.children].filter((tool) => tool.offsetWidth && !tool.disabled);
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  tools.at((tools.indexOf(event.target) + step) % tools.length).focus();
});

for (const type of ["paste", "drop"]) {
  on(type, ".prose-editor textarea", (textarea, event) => {
    if (uploadInto(controlOf(textarea), event)) event.preventDefault();
  });
}

on("click", ".text-control [data-fact]", async (button) => {
  const fact = await pickFact(localeOf(button));
  if (fact) typeInto(button.closest(".text-control").querySelector("textarea"), fact.token);
});
