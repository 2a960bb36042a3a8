"""Reading and rewriting single tags, without building a tree."""

import html
import re
from collections.abc import Callable, Mapping

BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "center", "details", "div", "dl", "fieldset", "figure"),
    *("footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "main", "menu", "nav", "ol", "p"),
    *("pre", "section", "table", "ul"),
}
VOID_TAGS = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"),
}
# As an author may write them. It stops at a `<`, so that a tag that is never closed costs no more than its length.
WRITTEN_ATTRIBUTES = r"""(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+"""
ATTRIBUTE = re.compile(r"""\s++([^\s=/>]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
# The cleaner spells every tag in this one way, and escapes each `<` between tags.
_CLEAN_TAG = re.compile(r'<(?=h[1-6]|a>|[a-z0-9]++ )([a-z][a-z0-9]*+)((?: [a-z-]++="[^"]*+")*+)>')
_CLEAN_ATTRIBUTE = re.compile(r' ([a-z-]++)="([^"]*+)"')

# From a tag's name, its attributes and where it ends, to what replaces it. None leaves it.
TagRewrite = Callable[[str, dict[str, str], int], str | None]


def written_attributes(tag: str) -> dict[str, str]:
    """Still escaped. As in a browser, the first of a name counts."""
    return {name.lower(): value.strip("\"'").strip() for name, value in reversed(ATTRIBUTE.findall(tag))}


def rewrite_clean_tags(cleaned: str, rewrite: TagRewrite) -> str:
    """Of the tags without attributes, which are most, it passes over all but headings and links."""

    def replace(tag: re.Match[str]) -> str:
        attributes = {name: html.unescape(value) for name, value in _CLEAN_ATTRIBUTE.findall(tag[2])}
        return rewrite(tag[1], attributes, tag.end()) or tag[0]

    return _CLEAN_TAG.sub(replace, cleaned)


def opening_tag(name: str, attributes: Mapping[str, object]) -> str:
    spelled = (
        f' {key}="{html.escape(str(value), quote=False).replace(chr(34), "&quot;")}"'
        for key, value in attributes.items()
    )
    return f"<{name}{''.join(spelled)}>"
