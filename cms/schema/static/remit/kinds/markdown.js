// Writes the formatted editor's nodes as the Markdown that a person would type.
import * as html from "./html.js";
import { childrenOf, nested, spellingOf, textOf, writeText } from "./marks.js";

const MARKERS = { bold: "**", italic: "*", strike: "~~" };
const TAGS = { bold: "strong", italic: "em", strike: "s" };
const RULES = { left: ":--", center: ":-:", right: "--:" };
const BREAK = "\\\n";
const WORD = /[^\s\p{P}\p{S}]/u;
// Only what could be read as markup where it stands.
const MARKUP = /`|\\(?![\p{L}\p{N}])|(?<!\S )\*|\*(?! \S)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|~(?=~|\s*$)|(?<=~|^\s*)~|<(?![\s\d])|&(?=#?\w+;)|\](?=[([:]|$)/gu;
const LINE_START = /(?<=^[ \t]*)(?:#{1,6}(?=\s|$)|>|[-+*](?=\s|$)|[-=](?=[-=\s]*$)|\|(?=[-:|\s]+$))/gm;

const escaped = (text) => text.replace(MARKUP, "\\$&");
const escapedInLink = (text) => text.split(/([[\]])/).map((part, index) => (index % 2 ? `\\${part}` : escaped(part))).join("");
const longestRun = (text, pattern) => (text.match(pattern) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
const indented = (text, first, rest) => text.split("\n").map((line, index) => (line ? (index ? rest : first) + line : (index ? rest : first).trimEnd())).join("\n");

function writeTarget(address, title) {
  const bare = address.replace(/[\\<>]|&(?=#?\w+;)/g, "\\$&").replaceAll("\n", "%0A");
  const isPlain = !/[\s()]/.test(bare.replace(/\([^\s()]*\)/g, ""));
  return `(${isPlain ? bare : `<${bare}>`}${title ? ` "${title.replace(/["\\]/g, "\\$&")}"` : ""})`;
}

// `[words]` and `[words][]` find their address by their words, so new words must name the old ones.
function keptTarget({ words, target }, now) {
  return ["", "[]"].includes(target) && words !== now ? `[${words}]` : target;
}

function writeLink(node) {
  const [{ href, title }, spelling] = [node.attrs, spellingOf(node)];
  const isAddress = [textOf(node), `mailto:${textOf(node)}`].includes(href) && /^[a-z][\w+.-]+:[^\s<>]+$/i.test(href);
  if (isAddress && spelling.target === undefined && !title) return `<${textOf(node)}>`;
  const words = writeRun(node.content, escapedInLink);
  const isKept = spelling.href === href && spelling.target !== undefined;
  return `[${words}]${isKept ? keptTarget(spelling, words) : writeTarget(href, title)}`;
}

function writePicture(node) {
  const [{ src, alt, title }, spelling] = [node.attrs, spellingOf(node)];
  const words = spelling.alt === alt ? spelling.words : escapedInLink(alt);
  return `![${words}]${spelling.src === src ? keptTarget(spelling, words) : writeTarget(src, title)}`;
}

function writeCode(code) {
  const ticks = "`".repeat(longestRun(code, /`+/g) + 1);
  const space = /^`|`$|^ .*\S.* $/.test(code) ? " " : "";
  return ticks + space + code + space + ticks;
}

function writeEmphasis(node, escape, before, after) {
  const [, lead, words, trail] = writeRun(node.content, escape).match(/^((?:\s|\\\n)*)(.*?)((?:\s|\\\n)*)$/s);
  if (!words) return lead + trail;
  const [left, right] = [!lead && WORD.test(before), !trail && WORD.test(after)];
  // Markdown has no way to start emphasis between a letter and a punctuation mark, or to end it there.
  if ((left && !WORD.test(words[0])) || (right && !WORD.test(words.at(-1))) || (!lead && /[*~]/.test(before))) {
    return `${lead}<${TAGS[node.type]}>${words}</${TAGS[node.type]}>${trail}`;
  }
  const marker = (!left && !right && spellingOf(node).marker) || MARKERS[node.type];
  return lead + marker + words + marker + trail;
}

function writeInline(node, escape, before, after) {
  switch (node.type) {
    case "text": return writeText(node, escape);
    case "chip": return node.attrs.source;
    case "hardBreak": return BREAK;
    case "picture": return writePicture(node);
    case "link": return writeLink(node);
    case "code": return node.content.map((each) => (each.text ? writeCode(each.text) : writeInline(each, escape))).join("");
    case "tag": return `<${node.attrs.tag}>${writeRun(node.content, escape)}</${node.attrs.tag}>`;
    default: return writeEmphasis(node, escape, before, after);
  }
}

function writeRun(tree, escape) {
  let written = "";
  tree.forEach((node, index) => {
    if (node.type === "link") written = written.replace(/(?<!\\)!$/, "\\!");
    written += writeInline(node, escape, written.at(-1) ?? " ", tree[index + 1]?.text?.[0] ?? " ");
  });
  return written;
}

export const writeLine = (nodes) => writeRun(nested(nodes, { innermost: "code" }), escaped);

// Without the white space and breaks that Markdown would drop, or read as something else.
function linesOf(node) {
  return writeLine(childrenOf(node)).replace(/(?:\\\n|[ \t\n])+$/, "").replace(/^[ \t\n]+/, "").replace(/[ \t]*\n(?:[ \t]*\n)*/g, "\n");
}

const oneLine = (node) => linesOf(node).replaceAll(BREAK, "<br>").replace(/\n[ \t]*/g, " ");

function writeChildren(parent, isTight = false) {
  let written = "";
  let previous;
  for (const child of childrenOf(parent)) {
    const text = writeBlock(child);
    if (!text) continue;
    const followsClosely = isTight && previous?.type === "paragraph" && /^(?:[-+*] |1[.)] |```)/.test(text);
    written += (previous ? (followsClosely ? "\n" : "\n\n") : "") + text;
    previous = child;
  }
  return written;
}

function writeList(list) {
  const { marker, loose, step = 1 } = spellingOf(list);
  const isOrdered = list.type === "orderedList";
  const sign = marker && /[.)]/.test(marker) === isOrdered ? marker : isOrdered ? "." : "-";
  return childrenOf(list).map((item, index) => {
    const bullet = `${isOrdered ? list.attrs.start + step * index : ""}${sign} `;
    return indented(writeChildren(item, !loose), bullet, " ".repeat(bullet.length));
  }).join(loose ? "\n\n" : "\n");
}

function writeTable(table) {
  const rows = childrenOf(table).map(childrenOf);
  const isPlain = (cell) => cell.attrs.colspan === 1 && cell.attrs.rowspan === 1 && cell.content.every((each) => each.type === "paragraph");
  // Markdown's tables have no merged cells and no lists. It allows HTML, which a blank line would end.
  if (!rows.flat().every(isPlain)) return html.writeBlock(table).replace(/\n(?=[ \t]*\n)/g, "&#10;");
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const [head, ...body] = rows.map((row) => line(row.map((cell) => cell.content.map(oneLine).filter(Boolean).join("<br>").replaceAll("|", "\\|"))));
  return [head, line(rows[0].map((cell) => RULES[cell.attrs.side] ?? "---")), ...body].join("\n");
}

function writeCodeBlock(node) {
  const [code, { fence: own }] = [textOf(node), spellingOf(node)];
  if (own === "" && code.trim()) return indented(code, "    ", "    ");
  const sign = own?.[0] ?? "`";
  const fence = sign.repeat(Math.max(own?.length ?? 0, 3, longestRun(code, new RegExp(`(?<=^ *)${sign}+`, "gm")) + 1));
  return `${fence}${node.attrs.language ?? ""}\n${code && `${code}\n`}${fence}`;
}

export function writeBlock(node) {
  switch (node.type) {
    case "paragraph": return linesOf(node).replace(LINE_START, "\\$&").replace(/(^\d{1,9}|\n[ \t]*1)([.)])(?=\s|$)/g, "$1\\$2");
    case "heading": return childrenOf(node).length ? `${"#".repeat(node.attrs.level)} ${oneLine(node).replace(/(?<= )#+$/, "\\$&")}` : "";
    case "blockquote": return indented(writeChildren(node), "> ", "> ");
    case "bulletList": case "orderedList": return writeList(node);
    case "codeBlock": return writeCodeBlock(node);
    case "horizontalRule": return "---";
    case "table": return writeTable(node);
    case "source": return textOf(node);
    default: return writeChildren(node);
  }
}
