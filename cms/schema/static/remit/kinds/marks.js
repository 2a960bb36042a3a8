// What the kinds' writers share. They get the formatted editor's nodes as plain JSON.
const ORDER = ["link", "bold", "italic", "strike", "tag", "code"];
const keyOf = (mark) => JSON.stringify(mark);

export const childrenOf = (node) => node.content ?? [];
export const spellingOf = (node) => node.attrs?.spelling ?? {};
export const textOf = (node) => node.text ?? node.attrs?.source ?? childrenOf(node).map(textOf).join("");

// Turns a line's flat, marked nodes into a tree, in which a mark has `content`. The longest mark goes outside.
export function nested(nodes, { innermost } = {}, open = []) {
  const unopened = (node) => (node.marks ?? []).filter((mark) => mark.type !== "spelled" && !open.includes(keyOf(mark)));
  const candidates = (node) => {
    const marks = unopened(node);
    return marks.length > 1 ? marks.filter((mark) => mark.type !== innermost) : marks;
  };
  const rank = (mark) => spellingOf(mark).place ?? 1e6 + ORDER.indexOf(mark.type);
  const tree = [];
  for (let at = 0; at < nodes.length; ) {
    const runs = candidates(nodes[at]).map((mark) => {
      let end = at + 1;
      while (end < nodes.length && candidates(nodes[end]).some((other) => keyOf(other) === keyOf(mark))) end++;
      return { mark, end };
    });
    const [{ mark, end } = { end: at + 1 }] = runs.sort((a, b) => b.end - a.end || rank(a.mark) - rank(b.mark));
    tree.push(mark ? { ...mark, content: nested(nodes.slice(at, end), { innermost }, [...open, keyOf(mark)]) } : nodes[at]);
    at = end;
  }
  return tree;
}

// A character that the source spelled in its own way is spelled so again. The rest is escaped.
export function writeText(node, escape) {
  const spelled = node.marks?.find((mark) => mark.type === "spelled")?.attrs;
  return spelled ? node.text.split(spelled.text).map(escape).join(spelled.source) : escape(node.text);
}
