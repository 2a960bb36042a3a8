"""Giving each `entry:<id>` in a text an address. A link that gets none is left as its words."""

import re
from collections.abc import Callable

from cms.schema.facts import ENTRY_LINK

# From an entry's id to its address, if the reader may follow it.
EntryUrl = Callable[[str], str | None]

_ANCHOR = re.compile(r"</?a(?![\w-])[^<>]*+>", re.IGNORECASE)
_HREF = re.compile(rf"""(?i:href)\s*+=\s*+["']?{ENTRY_LINK.pattern}""")
# A link's words may hold a picture.
_WORDS = r"(?<![\\!])\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]"
_INLINE = re.compile(rf"""{_WORDS}\(\s*+<?{ENTRY_LINK.pattern}(?:[^()"\n]|"[^"\n]*+")*+\)""")
_DEFINITION = re.compile(rf"^ {{0,3}}\[([^\[\]\n]++)\]:[ \t]*+<?{ENTRY_LINK.pattern}.*\n?", re.MULTILINE)
_BY_LABEL = re.compile(rf"{_WORDS}(?:\[([^\[\]]*+)\]|(?!\())")
_AUTOLINK = re.compile(rf"<{ENTRY_LINK.pattern}[^<>\s]*+>")


def address_plain_links(text: str, entry_url: EntryUrl) -> str:
    return ENTRY_LINK.sub(lambda found: entry_url(found[1]) or "", text)


def address_html_links(text: str, entry_url: EntryUrl) -> str:
    is_dead = False

    def anchor(tag: re.Match[str]) -> str:
        nonlocal is_dead
        if tag[0][1] == "/":
            drop, is_dead = is_dead, False
        else:
            drop = is_dead = bool((link := _HREF.search(tag[0])) and not entry_url(link[1]))
        return "" if drop else tag[0]

    return address_plain_links(_ANCHOR.sub(anchor, text), entry_url)


def address_markdown_links(text: str, entry_url: EntryUrl) -> str:
    text = _INLINE.sub(lambda link: link[0] if entry_url(link[2]) else link[1], text)
    text = _AUTOLINK.sub(lambda link: link[0] if entry_url(link[1]) else "", text)
    if dead := {label.casefold() for label, entry in _DEFINITION.findall(text) if not entry_url(entry)}:
        text = _DEFINITION.sub(lambda line: line[0] if entry_url(line[2]) else "", text)
        text = _BY_LABEL.sub(lambda use: use[1] if (use[2] or use[1]).casefold() in dead else use[0], text)
    return address_html_links(text, entry_url)
