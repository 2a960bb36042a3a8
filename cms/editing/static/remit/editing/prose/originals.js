// Puts a text together again. A block that nobody changed keeps its bytes, and only the others are written anew.
const BLANK_LINE = /\n[ \t]*\n$/;

function trailingSpace(text) {
  let end = text.length;
  while (end && " \t\n".includes(text[end - 1])) end--;
  return text.slice(end);
}

export class OriginalBlocks {
  #written = new WeakMap();

  constructor(sources, nodes, writer) {
    this.blocks = sources.map((source, index) => {
      const space = trailingSpace(source);
      // Spaces at the end of its last line are the block's own.
      const gap = space.slice(space.includes("\n") ? space.indexOf("\n") : space.length);
      const text = source.slice(0, source.length - gap.length);
      const lead = text.match(writer.ignoresIndent ? /^[ \t\n]*/ : /^(?:[ \t]*\n)*/)[0];
      return { node: nodes[index], text, lead, tail: trailingSpace(text), gap };
    });
    this.writer = writer;
  }

  #write(node, isNew) {
    if (this.#written.get(node)?.isNew !== isNew) this.#written.set(node, { isNew, text: this.writer.writeBlock(node.toJSON(), { isNew }) });
    return this.#written.get(node).text;
  }

  textOf(doc) {
    const parts = [];
    const seen = new Set();
    doc.forEach((node) => {
      const { origin } = node.attrs;
      const original = seen.has(origin) ? undefined : this.blocks[origin];
      const isKept = Boolean(original?.node.eq(node));
      if (!isKept && node.isTextblock && !node.content.size) return;
      seen.add(origin);
      const { lead = "", tail = "", gap } = original ?? {};
      const text = isKept ? original.text : lead + this.#write(node, !original) + tail;
      if (text || isKept) parts.push({ text, gap, origin: original?.node.sameMarkup(node) ? origin : NaN });
    });
    return parts.map(({ text, gap, origin }, index) => {
      const next = parts[index + 1];
      if (!next) return text + (this.blocks.at(-1)?.gap ?? "");
      // Less than a blank line is enough only between the neighbours that it parted before.
      return text + (next.origin === origin + 1 || BLANK_LINE.test(gap ?? "") ? gap : "\n\n");
    }).join("");
  }
}
