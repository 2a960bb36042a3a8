// What a formatted text can hold, and how each part is shown. Nothing here puts the text's own markup, or an
// address from it, into the page: so it runs no script and loads nothing but the site's assets.
import * as tiptap from "./tiptap.js";

const { Extension, InputRule, Mark, Node, wrappingInputRule } = tiptap;
const BLOCKS = ["paragraph", "heading", "blockquote", "bulletList", "orderedList", "codeBlock", "horizontalRule", "table", "wrapper", "source"];
const SPELLED = [...BLOCKS, "listItem", "tableRow", "tableCell", "tableHeader", "hardBreak", "picture", "bold", "italic", "strike", "code", "link", "tag"];
const SHOWN_TAGS = ["sub", "sup", "u", "kbd", "mark", "small", "cite", "q", "ins", "abbr", "var"];
const SAFE_ADDRESS = /^(?:(?:https?|mailto|tel|entry|asset):|[^:]*$|[/?#])/i;

// An attribute that is neither shown nor read from a paste.
const hidden = (value = null) => ({ default: value, rendered: false, keepOnSplit: false, parseHTML: () => null });
const hostOf = (address) => address.match(/^(?:https?:)?\/\/([^/?#]+)/i)?.[1] ?? address.slice(0, 60);

// `spelling` is how the source wrote a part, and `origin` is which of its blocks this was.
const Provenance = Extension.create({
  name: "provenance",
  addGlobalAttributes: () => [
    { types: SPELLED, attributes: { spelling: hidden() } },
    { types: BLOCKS, attributes: { origin: hidden() } },
  ],
});

const Spelled = Mark.create({
  name: "spelled",
  priority: 1,
  inclusive: false,
  keepOnSplit: false,
  addAttributes: () => ({ text: hidden(), source: hidden() }),
  renderHTML: () => ["span", 0],
});

const OtherTag = Mark.create({
  name: "tag",
  excludes: "",
  keepOnSplit: false,
  addAttributes: () => ({ tag: { ...hidden("span"), parseHTML: (element) => element.localName } }),
  parseHTML: () => [{ tag: "sub" }, { tag: "sup" }],
  renderHTML: ({ mark }) => [SHOWN_TAGS.includes(mark.attrs.tag) ? mark.attrs.tag : "span", 0],
});

const Wrapper = Node.create({ name: "wrapper", group: "block", content: "block+", defining: true, renderHTML: () => ["div", { class: "wrapper" }, 0] });

const Source = Node.create({
  name: "source",
  group: "block",
  content: "text*",
  marks: "",
  code: true,
  isolating: true,
  parseHTML: () => [{ tag: "pre[data-source-block]", priority: 60, preserveWhitespace: "full" }],
  renderHTML: ({ node }) => ["pre", { "data-source-block": /^<!--[^>]*-->$/.test(node.textContent) ? "comment" : "", spellcheck: "false", title: "Source, which is kept as it is written" }, 0],
});

const chip = (view) => Node.create({
  name: "chip",
  group: "inline",
  inline: true,
  atom: true,
  addAttributes: () => ({ source: { ...hidden(""), parseHTML: (element) => element.dataset.chip } }),
  parseHTML: () => [{ tag: "span[data-chip]" }],
  renderText: ({ node }) => view.facts[node.attrs.source]?.value ?? node.attrs.source,
  renderHTML({ node: { attrs: { source } } }) {
    const shown = (kind, title, words) => ["span", { class: `prose-chip ${kind}`, "data-chip": source, title }, words];
    const fact = view.facts[source];
    if (fact) return shown("fact", fact.about, fact.value || `${fact.about}: no value`);
    if (source.startsWith("{{fact:")) return shown("missing", "It is gone, or you may not read it.", "Unknown fact");
    return shown("kept", source, source.length > 60 ? `${source.slice(0, 59)}…` : source);
  },
});

const picture = (view) => Node.create({
  name: "picture",
  group: "inline",
  inline: true,
  draggable: true,
  addAttributes: () => ({
    src: { ...hidden(""), parseHTML: (element) => element.dataset.picture },
    alt: { ...hidden(""), parseHTML: (element) => element.dataset.alt },
    title: hidden(),
  }),
  parseHTML: () => [{ tag: "[data-picture]" }],
  renderHTML({ node: { attrs: { src, alt } } }) {
    const [card, own] = [view.cardOf(src), { "data-picture": src, "data-alt": alt }];
    if (card?.picture) return ["img", { ...own, src: card.picture.replace("size=thumb", "size=medium"), alt: alt || card.alt, title: alt || card.alt }];
    const words = src.startsWith("asset:") ? (card?.title ?? "Unknown picture") : `Picture from ${hostOf(src)}`;
    return ["span", { ...own, class: "prose-chip elsewhere", title: src.startsWith("asset:") ? null : src.slice(0, 300) }, alt ? `${words}: ${alt}` : words];
  },
});

// Shown without an `href`, so that no press follows it. The control's foot has the way there.
const link = (view) => Mark.create({
  name: "link",
  priority: 1000,
  inclusive: false,
  keepOnSplit: false,
  addAttributes: () => ({ href: { ...hidden(""), parseHTML: (element) => element.dataset.href ?? element.getAttribute("href") }, title: hidden() }),
  parseHTML: () => ["href", "data-href"].map((name) => ({ tag: `a[${name}]`, getAttrs: (element) => SAFE_ADDRESS.test(element.getAttribute(name)) && null })),
  renderHTML({ mark: { attrs: { href } } }) {
    const kind = /^(entry|asset):/.test(href) ? `prose-chip ${view.cardOf(href) ? "entry" : "missing"}` : null;
    return ["a", { "data-href": href, class: kind, title: view.titleOf(href) }, 0];
  },
  addInputRules() {
    const linked = (find, parts) => new InputRule({
      find,
      handler: ({ state, range, match }) => {
        const [words, href, after] = parts(match);
        const marks = state.doc.resolve(range.from).marks();
        state.tr.replaceWith(range.from, range.to, state.schema.text(words, this.type.create({ href }).addToSet(marks)));
        if (after) state.tr.insert(range.from + words.length, state.schema.text(after, marks));
      },
    });
    return [
      linked(/(?<!!)\[([^[\]]+)\]\(((?:https?:|mailto:|[/#])[^\s()]*)\)$/, (match) => [match[1], match[2]]),
      linked(/(?<=^|\s)(https?:\/\/[^\s<>]*[^\s<>.,;:!?)])([.,;:!?)]* )$/, (match) => [match[1], match[1], match[2]]),
    ];
  },
});

const cell = (base, tag) => base.extend({
  addAttributes() {
    const span = (name) => ({ default: 1, parseHTML: (element) => Math.min(element[name] || 1, 100) });
    return { colspan: span("colSpan"), rowspan: span("rowSpan"), colwidth: hidden(), side: hidden() };
  },
  renderHTML: ({ node: { attrs } }) => [tag, { colspan: attrs.colspan, rowspan: attrs.rowspan, "data-side": attrs.side }, 0],
});

const OrderedList = tiptap.OrderedList.extend({
  addAttributes: () => ({ start: { default: 1, parseHTML: (element) => element.start } }),
  renderHTML: ({ node }) => ["ol", { start: node.attrs.start }, 0],
  addProseMirrorPlugins: () => [],
  addInputRules() {
    return [wrappingInputRule({ find: /^1[.)]\s$/, type: this.type })];
  },
});

export const nodesFor = (view) => [
  tiptap.Document, tiptap.Text, tiptap.Paragraph, tiptap.Heading, tiptap.Blockquote, tiptap.HardBreak, tiptap.HorizontalRule,
  tiptap.CodeBlock, tiptap.BulletList, OrderedList, tiptap.ListItem.extend({ content: "block+" }),
  tiptap.Table.extend({ addNodeView: () => null }).configure({ renderWrapper: true, View: null }),
  tiptap.TableRow, cell(tiptap.TableCell, "td"), cell(tiptap.TableHeader, "th"),
  tiptap.Bold, tiptap.Italic, tiptap.Strike, tiptap.Code.extend({ excludes: "code" }),
  Wrapper, Source, chip(view), picture(view), link(view), OtherTag, Spelled, Provenance,
];
