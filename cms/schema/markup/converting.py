"""Markdown as HTML and HTML as Markdown, for storing. Nothing is cleaned, and the text renders as it did."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps

from cms.schema.facts import FACT
from cms.schema.markup import markdown
from cms.schema.markup.blocks import html_blocks
from cms.schema.markup.html_parser import LenientHTMLParser

_LONGEST_REMEMBERED = 30_000
_SAME_TAGS = {"b": "strong", "i": "em", "del": "s", "strike": "s"}
_IMPLIED_TAGS = {"p", "thead", "tbody"}
_SPACE = re.compile(r"[ \t\r\n]+")
# Tags are written between \x00 and \x01, so that no words can pass for one.
_SPACE_AT_A_BLOCK = re.compile(
    r" ?(\x00/?(?:h[1-6]|[uo]l|li|blockquote|pre|table|t[rhd]|[hb]r|div|dl|address)\b[^\x01]*\x01) ?"
)
# A short cut, since trying takes most of the time.
_ONLY_HTML_CAN_SAY = re.compile(r"<!--\s*+[^\s-]|<(?!code|t[hd])\w++\s(?:[^<>]*\s)?(?:class|style)=")
_BLANK_LINE = re.compile(r"\n(?=[ \t\r]*\n)")


def _conversion(convert: Callable[[str], str]) -> Callable[[str], str]:
    """Keeps facts whole, which either side would escape. A version is converted at every read, so it remembers."""

    def around_facts(text: str) -> str:
        mark = "fact" + hashlib.sha256(text.encode()).hexdigest()[:12]
        facts = {found[0]: f"{mark}{place}x" for place, found in enumerate(FACT.finditer(text))}
        converted = convert(FACT.sub(lambda found: facts[found[0]], text))
        tokens = {stand_in: token for token, stand_in in facts.items()}
        return re.sub(rf"{mark}\d+x", lambda found: tokens.get(found[0], found[0]), converted)

    remembered = lru_cache(maxsize=256)(around_facts)

    @wraps(convert)
    def converted(text: str) -> str:
        return (remembered if len(text) <= _LONGEST_REMEMBERED else around_facts)(text)

    return converted


@_conversion
def markdown_as_html(text: str) -> str:
    return str(markdown.parser().render(text)).strip()


@_conversion
def html_as_markdown(text: str) -> str:
    """A block that Markdown cannot say, such as a frame or one with a class, stays HTML, which Markdown allows."""
    blocks = [block for each in html_blocks(text) if (block := each.strip(" \t\r\n"))]
    converted = [_as_markdown(block) for block in blocks]
    # Neighbours can run together, as two lists do. A comment parts them.
    for separator in ("\n\n", "\n\n<!-- -->\n\n"):
        if _renders_as(whole := separator.join(converted), "\n".join(blocks)):
            return whole
    return "\n\n".join(converted)


def _as_markdown(block: str) -> str:
    # Loaded on first use, since few processes ever need it.
    from markdownify import markdownify

    for escape_misc in () if _ONLY_HTML_CAN_SAY.search(block) else (False, True):
        with suppress(RecursionError, ValueError):
            text = markdownify(
                f"<div>{block}</div>",
                heading_style="atx",
                bullets="-",
                escape_misc=escape_misc,
                code_language_callback=lambda pre: _language_of(str(pre)),
            ).strip()
            if text and _renders_as(text, block):
                return text
    # In Markdown, a blank line ends a block of HTML, and only a block's tag starts one.
    for raw in (block, _BLANK_LINE.sub("&#10;", block)):
        if _renders_as(raw, block):
            return raw
    return f"<div>{_BLANK_LINE.sub('&#10;', block)}</div>"


def _language_of(pre: str) -> str:
    found = re.search(r'class="language-([\w+#-]+)"', pre)
    return found[1] if found else ""


def _renders_as(text: str, html: str) -> bool:
    return _Outline(markdown.parser().render(text)).text == _Outline(html).text


class _Outline(LenientHTMLParser):
    """Some HTML without the differences in spelling that no reader sees."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._in_pre = False
        self.read(html)
        joined = re.sub(r"\\n(?=\x00/code\x01\x00/pre)", "", _SPACE.sub(" ", "".join(self._parts)))
        self.text = _SPACE_AT_A_BLOCK.sub(r"\1", joined).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_pre |= tag == "pre"
        given = sorted((name, value or "") for name, value in attrs if value or name != "alt")
        is_implied = tag in _IMPLIED_TAGS and not given
        self._parts.append(" " if is_implied else f"\x00{_SAME_TAGS.get(tag, tag)}{given}\x01")

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        self._in_pre &= tag != "pre"
        self._parts.append(" " if tag in _IMPLIED_TAGS else f"\x00/{_SAME_TAGS.get(tag, tag)}\x01")

    def handle_data(self, data: str) -> None:
        self._parts.append(data.replace("\n", r"\n").replace(" ", r"\s") if self._in_pre else data)

    def handle_comment(self, data: str) -> None:
        self._parts.append(f"\x00!{data}\x01" if data.strip() else " ")
