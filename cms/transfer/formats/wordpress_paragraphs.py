"""Paragraphs and line breaks, which WordPress stores as bare newlines and turns into tags when it shows a text."""

import re

_BLOCKS = frozenset(
    {
        *("address", "area", "article", "aside", "blockquote", "caption", "col", "colgroup", "dd", "details"),
        *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4"),
        *("h5", "h6", "header", "hgroup", "hr", "legend", "li", "map", "menu", "nav", "ol", "p", "pre"),
        *("section", "style", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
    }
)
# Comments, elements whose content is left alone, block tags, and any other tag that holds a newline.
_PIECES = re.compile(
    r"(<(?:!--.*?(?:-->|\Z)"
    r"|(pre|script|style|svg|math|textarea|select|video|audio|object|iframe)\b.*?(?:</\2\s*>|\Z)"
    rf"|/?({'|'.join(sorted(_BLOCKS))})(?![\w-])[^<>]*+>|[a-z][^<>\n]*+\n[^<>]*+>))",
    re.DOTALL | re.IGNORECASE,
)
_EMPTY_BLOCKS = ("area", "col", "hr")
_ONE_LINE_BLOCKS = ("p", "h1", "h2", "h3", "h4", "h5", "h6")
_TWO_BREAKS = re.compile(r"<br\s*+/?>\s*+<br\s*+/?>", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n\s*+")
_FINAL_BREAK = re.compile(r"<br\s*+/?>[ \t]*+$", re.IGNORECASE)
# The classic editor's picture with a caption, which older posts have in an attribute.
_CAPTIONED = re.compile(
    r"(?<!\[)\[(?:wp_)?caption\b([^\[\]]*+)\]\s*+((?:<a\s[^<>]*+>\s*+)?<img\s[^<>]*+>(?:\s*+</a>)?)"
    r"([^\[]*+)\[/(?:wp_)?caption\]"
)
_CAPTION = re.compile(r'\scaption="([^"]*+)"')
_ALIGNMENT = re.compile(r'\salign="(align\w++)"')
# No text holds these, since neither XML nor an entry may.
_HELD_NEWLINE, _HELD_TAG = "\0n", "\0t"
_INVISIBLE = re.compile(rf"(?:\s|{_HELD_TAG}(?:!--.*?-->|script\b.*?</script>))*+", re.DOTALL | re.IGNORECASE)


def with_paragraphs(html: str) -> str:
    """A text of the block editor has its tags already."""
    if "<!-- wp:" in html:
        return html
    if "caption]" in html:
        html = _CAPTIONED.sub(_figure, html)
    pieces = _PIECES.split(html.replace("\r\n", "\n").replace("\r", "\n"))
    done: list[str] = []
    open_blocks: list[str] = []
    run = pieces[0]
    for markup, verbatim, tag, text in zip(*(pieces[start::4] for start in (1, 2, 3, 4)), strict=True):
        name = (verbatim or tag or "").lower()
        if name not in _BLOCKS:
            run += _HELD_TAG + markup[1:].replace("\n", _HELD_NEWLINE) + text
            continue
        done += [_paragraphs(run, open_blocks[-1] if open_blocks else None), markup]
        run = text
        if markup[1] == "/":
            # Whatever was left open inside it ends too.
            while name in open_blocks[-8:] and open_blocks.pop() != name:
                pass
        elif not verbatim and name not in _EMPTY_BLOCKS:
            open_blocks.append(name)
    done.append(_paragraphs(run, open_blocks[-1] if open_blocks else None))
    return "".join(done).replace(_HELD_NEWLINE, "\n").replace(_HELD_TAG, "<")


def _figure(shortcode: re.Match[str]) -> str:
    attributes, picture, words = shortcode.groups()
    words = words.strip() or "".join(_CAPTION.findall(attributes))
    classes = " ".join(["wp-caption", *_ALIGNMENT.findall(attributes)])
    return (
        f'<figure class="{classes}">{picture}<figcaption>{words}</figcaption></figure>' if words else picture
    )


def _paragraphs(run: str, inside: str | None) -> str:
    """`run` is the text between two block tags, and `inside` the block that holds it."""
    if _INVISIBLE.fullmatch(run) or (
        inside not in (None, "blockquote") and "\n" not in run and "<" not in run
    ):
        return run
    before, after = run[: len(run) - len(run.lstrip())], run[len(run.rstrip()) :]
    parts = [
        _with_breaks(part.strip()) for part in _BLANK_LINE.split(_TWO_BREAKS.sub("\n\n", run)) if part.strip()
    ]
    if inside in _ONE_LINE_BLOCKS:
        text = ("</p>\n<p>" if inside == "p" else "<br />\n").join(parts)
    elif inside in (None, "blockquote") or len(parts) > 1:
        text = "\n".join(part if _INVISIBLE.fullmatch(part) else f"<p>{part}</p>" for part in parts)
    else:
        text = "".join(parts)
    return before + text + after


def _with_breaks(paragraph: str) -> str:
    if "\n" not in paragraph:
        return paragraph
    *lines, last = paragraph.split("\n")
    return "\n".join([*(line if _FINAL_BREAK.search(line) else f"{line}<br />" for line in lines), last])
