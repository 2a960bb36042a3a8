"""Opens a text in the entry form's formatted editor, changes a word in each block in turn, and judges the results."""

import re
from collections import Counter
from html.parser import HTMLParser

from cms.schema.markup.editor_nodes import TEMPLATE_TAG

NEW_WORD = "Zzyzx"
_CHANGE_EACH_BLOCK = """async (control, [text, word]) => {
  const textarea = control.querySelector("textarea");
  textarea.value = text;
  textarea.dispatchEvent(new Event("input", {bubbles: true}));
  while (control.dataset.mode === "opening") await new Promise((resolve) => setTimeout(resolve, 2));
  if (control.dataset.mode !== "formatted") throw new Error(control.querySelector(".prose-note").textContent);
  const editor = control.querySelector(".formatted").editor;
  const result = {opened: textarea.value, edits: [], undone: []};
  editor.state.doc.forEach((block, start, index) => {
    let found;
    block.descendants((node, at) => {
      const match = !found && node.text?.match(/(?<=^|\\s)\\p{L}{3,}(?=\\s|$)/u);
      if (match) found = {from: start + 1 + at + match.index, old: match[0], marks: node.marks};
    });
    if (!found) return;
    const {from, old, marks} = found;
    editor.view.dispatch(editor.state.tr.replaceWith(from, from + old.length, editor.schema.text(word, marks)));
    result.edits.push({index, old, text: textarea.value, source: block.type.name === "source"});
    editor.commands.undo();
    if (textarea.value !== text) result.undone.push(textarea.value);
  });
  return result;
}"""
_SHORTCODES = re.compile(rf"{TEMPLATE_TAG}|<!--.*?-->|\[/?[a-z][\w-]*(?: [^\[\]]*=[^\[\]]*)?\]", re.DOTALL)


class _Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, attrs))

    def handle_data(self, data):
        self.words += data.split()


def _says_the_same(kind, one, other):
    a, b = (_Markup(kind.export_html(each)) for each in (one, other))
    return (a.tags, a.words, _SHORTCODES.findall(one)) == (b.tags, b.words, _SHORTCODES.findall(other))


def edit_each_block(control, kind, text):
    """Counts of what came of it, and the text of each result that was not exact."""
    text = re.sub(r"\r\n?", "\n", text)
    result = control.evaluate(_CHANGE_EACH_BLOCK, [text, NEW_WORD])
    blocks, counts, inexact = kind.split_blocks(text), Counter(), []
    counts["changed by opening or undoing"] += result["opened"] != text or bool(result["undone"])
    for edit in result["edits"]:
        before, after = "".join(blocks[: edit["index"]]), "".join(blocks[edit["index"] + 1 :])
        restored = edit["text"].replace(NEW_WORD, edit["old"])
        if NEW_WORD not in edit["text"]:
            verdict = "edit lost"
        elif restored == text:
            verdict = "only the word changed"
        elif not (restored.startswith(before) and restored.endswith(after)):
            verdict = "another block changed"
        else:
            verdict = "own block respelled" if _says_the_same(kind, text, restored) else "something lost"
        counts[verdict] += 1
        counts["edited as source"] += edit["source"]
        if verdict != "only the word changed":
            inexact.append(
                (verdict, blocks[edit["index"]], restored[len(before) : len(restored) - len(after)])
            )
    return +counts, inexact
