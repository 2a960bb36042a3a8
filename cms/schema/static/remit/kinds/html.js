// Writes the formatted editor's nodes as HTML. A node that came from the source keeps its own tags.
import { childrenOf, nested, spellingOf, textOf, writeText } from "./marks.js";

// So a block that is written anew can keep the spaces before it.
export const ignoresIndent = true;

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\u00a0": "&nbsp;" };
const TAGS = {
  paragraph: "p", blockquote: "blockquote", bulletList: "ul", orderedList: "ol", listItem: "li", wrapper: "div",
  table: "table", tableRow: "tr", tableCell: "td", tableHeader: "th",
  bold: "strong", italic: "em", strike: "s", code: "code", link: "a",
};
const ATTRIBUTE = /\s+([^\s=/>]+)(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*))?/g;
const escaped = (text) => text.replace(/[&<>\u00a0]/g, (mark) => ENTITIES[mark]);
const tagIn = (opening) => opening?.match(/^<(\w+)/)?.[1].toLowerCase() ?? "";
const isBare = (node) => node?.type === "paragraph" && "opening" in spellingOf(node) && !tagIn(spellingOf(node).opening);

// Sets one attribute of an opening tag, or with null takes it out, and leaves the others as they are.
function withAttribute(opening, name, value) {
  const written = value === null ? "" : ` ${name}="${escaped(String(value)).replaceAll('"', ENTITIES['"'])}"`;
  const found = [...opening.matchAll(ATTRIBUTE)].find((each) => each[1].toLowerCase() === name);
  if (found) return opening.slice(0, found.index) + written + opening.slice(found.index + found[0].length);
  return opening.replace(/\s*\/?>\s*$/, (end) => written + end);
}

function withChanges(opening, node, names) {
  const changed = names.filter((name) => node.attrs[name] !== (spellingOf(node)[name] ?? null) || !spellingOf(node).opening);
  return changed.reduce((tag, name) => withAttribute(tag, name, node.attrs[name]), opening);
}

function writeInline(node) {
  const { opening, closing } = spellingOf(node);
  switch (node.type) {
    case "text": return writeText(node, escaped);
    case "chip": return node.attrs.source;
    case "hardBreak": return opening ?? "<br>";
    case "picture": return withChanges(opening ?? "<img>", node, ["src", "alt"]);
  }
  const tag = node.attrs?.tag ?? TAGS[node.type];
  const start = node.type === "link" ? withChanges(opening ?? "<a>", node, ["href"]) : (opening ?? `<${tag}>`);
  return start + node.content.map(writeInline).join("") + (closing ?? `</${tag}>`);
}

export const writeLine = (nodes) => nested(nodes).map(writeInline).join("");

// Its own tags, renamed if the node has since become another kind.
function tagsOf(node) {
  const tag = node.type === "heading" ? `h${node.attrs.level}` : TAGS[node.type];
  const { opening, closing } = spellingOf(node);
  const own = tagIn(opening);
  if (!own || own === "pre") return [`<${tag}>`, `</${tag}>`];
  if (own === tag || node.type === "wrapper") return [opening, closing];
  return [opening.replace(/^<\w+/, `<${tag}`), closing.replace(/<\/\w+\s*>$/, `</${tag}>`)];
}

function writeChildren(parent) {
  const children = childrenOf(parent);
  const isItem = ["listItem", "tableCell", "tableHeader"].includes(parent.type);
  const isOnlyParagraph = children.filter((each) => each.type === "paragraph").length === 1;
  return children.map((child, index) => {
    const { before, opening } = spellingOf(child);
    if (child.type === "paragraph" && opening === undefined && isItem && isOnlyParagraph) return writeLine(childrenOf(child));
    // Two paragraphs without tags would run together.
    const written = writeBlock(child, { isNew: isBare(child) && isBare(children[index - 1]) });
    return (before ?? (parent.type === "tableRow" ? "" : "\n")) + written;
  }).join("");
}

function writeRows(table) {
  const rows = childrenOf(table);
  const sections = rows.map((row) => spellingOf(row).section);
  const plain = (tag) => ({ before: "\n", opening: `<${tag}>`, closing: `\n</${tag}>` });
  const body = sections.find((each) => each && !["thead", "tfoot"].includes(tagIn(each.opening))) ?? plain("tbody");
  const isHead = (row, index) => !index && childrenOf(row).every((cell) => cell.type === "tableHeader");
  const groups = [];
  rows.forEach((row, index) => {
    const section = sections[index] ?? (isHead(row, index) ? plain("thead") : body);
    if (JSON.stringify(groups.at(-1)?.section) !== JSON.stringify(section)) groups.push({ section, content: [] });
    groups.at(-1).content.push(row);
  });
  return groups.map(({ section: { before = "", opening = "", closing = "" }, content }) => before + opening + writeChildren({ content }) + closing).join("");
}

// `isNew` is for a block that was split off or copied from another, and so must not repeat its `id`.
export function writeBlock(node, { isNew = false } = {}) {
  const spelling = spellingOf(node);
  if (node.type === "source") return textOf(node);
  if (node.type === "horizontalRule") return spelling.opening ?? "<hr>";
  if (node.type === "codeBlock") {
    if (tagIn(spelling.opening) === "pre") return spelling.opening + escaped(textOf(node)) + spelling.closing;
    const code = withAttribute("<code>", "class", node.attrs.language ? `language-${node.attrs.language}` : null);
    return `<pre>${code}${escaped(textOf(node))}</code></pre>`;
  }
  if (isBare(node) && !isNew) return spelling.opening + writeLine(childrenOf(node)) + spelling.closing;
  let [opening, closing] = tagsOf(node);
  if (isNew) opening = withAttribute(opening, "id", null);
  for (const name of ["colspan", "rowspan", "start"]) {
    const [now, was] = [node.attrs?.[name], Number(opening.match(`\\s${name}=["']?([1-9]\\d*)`)?.[1] ?? 1)];
    if (now !== undefined && now !== was) opening = withAttribute(opening, name, now === 1 ? null : now);
  }
  if (["paragraph", "heading"].includes(node.type)) return opening + writeLine(childrenOf(node)) + closing;
  const inner = node.type === "table" ? writeRows(node) : writeChildren(node);
  return opening + inner + (!spelling.opening && inner.startsWith("\n") ? "\n" : "") + closing;
}
