// The formatted view of one text: a Tiptap editor that writes each change to its control.
import { nodesFor } from "./nodes.js";
import { OriginalBlocks } from "./originals.js";
import { cleanPaste } from "./paste.js";
import { Dropcursor, Editor, Extension, Gapcursor, pm, UndoRedo } from "./tiptap.js";
import { runTool, showTools, uploadInto } from "./tools.js";

// The clipboard's HTML has no room for how the source spelled things, so what was last copied is kept here.
let copied = null;

export class FormattedView {
  constructor(control, { blocks, cards = {}, facts = {} }, writer) {
    Object.assign(this, { control, cards, facts, writer });
    const { textarea } = control;
    const content = blocks.map(({ node }, origin) => ({ ...node, attrs: { ...node.attrs, origin } }));
    const keys = Extension.create({ name: "keys", addKeyboardShortcuts: () => ({ "Mod-k": () => (runTool(control, "link"), true) }) });
    const described = ["aria-label", "aria-invalid", "aria-describedby"].filter((name) => textarea.hasAttribute(name));
    this.editor = new Editor({
      element: control.page,
      extensions: [...nodesFor(this), keys, UndoRedo, Gapcursor, Dropcursor],
      content: { type: "doc", content: content.length ? content : [{ type: "paragraph" }] },
      editable: !textarea.matches(":disabled"),
      enableContentCheck: true,
      onContentError: ({ error }) => {
        throw error;
      },
      // A paste of `*stars*` is text, not a shortcut.
      enablePasteRules: false,
      injectCSS: false,
      editorProps: {
        attributes: {
          ...Object.fromEntries(described.map((name) => [name, textarea.getAttribute(name)])),
          class: "formatted", role: "textbox", "aria-multiline": "true", dir: "auto",
        },
        scrollMargin: 130,
        scrollThreshold: 130,
        transformCopied: (slice) => this.#copy(slice),
        transformPastedHTML: (html) => this.#clean(html),
        handlePaste: (view, event, slice) => uploadInto(control, event) || this.#paste(event.clipboardData, slice),
        handleDrop: (view, event) => this.#drop(event),
        handleDoubleClickOn: (view, position, node) => node.type.name === "picture" && view.editable && (runTool(control, "describe"), true),
      },
      onUpdate: () => control.write(originals.textOf(this.editor.state.doc)),
      onTransaction: () => control.view === this && showTools(control),
    });
    const originals = new OriginalBlocks(blocks.map(({ source }) => source), this.editor.state.doc.children, writer);
  }

  destroy() {
    this.editor.destroy();
  }

  cardOf(address) {
    return this.cards[address.match(/^(?:entry|asset):([\w-]+)/)?.[1]];
  }

  titleOf(address) {
    const card = this.cardOf(address);
    if (card) return `${card.type_label}: ${card.title}`;
    return /^(entry|asset):/.test(address) ? "An entry that is gone, or that you may not read" : address;
  }

  remember(card) {
    this.cards[card.id] = card;
  }

  // Puts an inline node at the cursor.
  insert(json) {
    const { state, view } = this.editor;
    const node = state.schema.nodeFromJSON(json);
    view.focus();
    view.dispatch(state.tr.replaceSelectionWith(node, !node.isText).scrollIntoView());
  }

  // Makes the cursor's paragraph a block that holds its source, so that its chips can be edited.
  turnIntoSource() {
    const { state: { schema, selection: { $from }, tr }, view } = this.editor;
    view.focus();
    if (!$from.parent.isTextblock) return;
    const text = this.writer.writeBlock($from.parent.toJSON());
    tr.replaceWith($from.before(), $from.after(), schema.nodes.source.create(null, text ? schema.text(text) : null));
    view.dispatch(tr.setSelection(pm.state.TextSelection.create(tr.doc, $from.start() + text.length)));
  }

  #copy(slice) {
    const { cards, facts, control } = this;
    copied = { slice: slice.toJSON(), cards, facts, kind: control.element.dataset.kind, words: this.#wordsOf(slice) };
    return slice;
  }

  // Enough to tell one slice from another, whether it came from the editor or back from the clipboard.
  #wordsOf({ content }) {
    return content.textBetween(0, content.size, "", (leaf) => leaf.attrs.source ?? leaf.attrs.src ?? "").replace(/\s/g, "");
  }

  #clean(pasted) {
    const { html, lost } = cleanPaste(pasted);
    this.control.say(lost ? `${lost === 1 ? "A picture was" : `${lost} pictures were`} left out. Paste or drop each one by itself to upload it.` : "");
    return html;
  }

  #paste(clipboard, slice) {
    const { state, view } = this.editor;
    const text = clipboard.getData("text/plain").trim();
    if (!state.selection.empty && /^https?:\/\/\S+$/.test(text) && !state.selection.$from.parent.type.spec.code) {
      return this.editor.commands.setMark("link", { href: text });
    }
    if (!copied || !clipboard.getData("text/html").includes("data-pm-slice") || copied.words !== this.#wordsOf(slice)) return false;
    Object.assign(this.cards, copied.cards);
    Object.assign(this.facts, { ...copied.facts, ...this.facts });
    if (copied.kind !== this.control.element.dataset.kind || state.selection.$from.parent.type.spec.code) return false;
    view.dispatch(state.tr.replaceSelection(pm.model.Slice.fromJSON(state.schema, copied.slice)).scrollIntoView());
    return true;
  }

  #drop(event) {
    if (!event.dataTransfer.files.length || this.editor.view.dragging) return false;
    const place = this.editor.view.posAtCoords({ left: event.clientX, top: event.clientY });
    if (place) this.editor.commands.setTextSelection(place.pos);
    return uploadInto(this.control, event);
  }
}
