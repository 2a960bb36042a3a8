"""The pictures that a page shows from its folder, and its links to the folder's other pages."""

import mimetypes
import os
import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import filetype

from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.formats.markdown_layout import DATED, MARKDOWN_SUFFIXES, SourcePage, day_of, path_in_content
from cms.transfer.formats.markdown_settings import as_list
from cms.transfer.reading.source import Address, Record, Ref, Spliced

_TAG = r"\{[{%][^{}\n]{1,300}[}%]\}"
_TARGET = rf"""(?:{_TAG}|[^()\s"'<>#])++"""
# Code comes first, so that nothing in it is taken for a link.
_LINK = re.compile(
    r"(?s:^```.*?^```)|`[^`\n]*`"
    r"|!\[(?P<alt>[^\]\n]*)\]\((?P<picture>[^()\s]+)"
    rf"""|<img\s[^<>]*?\bsrc=["'](?P<img>{_TARGET})"""
    rf"""|(?:\]\(|^\[[^\]\n^]++\]:[ \t]*+|\shref=["'])(?P<link>{_TARGET})""",
    re.MULTILINE,
)
_SITE_ADDRESS = re.compile(r"^(?:\{\{\s*site\.(?:base)?url\s*\}\})+")
# Jekyll's and Hugo's ways to name a page.
_NAMED = re.compile(
    r"""\{[{%]<?\s*(?:post_url|link|ref|relref)\s+["']?([^\s"'#]+)(#[^\s"']*)?["']?\s*>?[}%]\}"""
)


def stated_addresses(front_matter: dict[str, Any]) -> list[str]:
    keys = ("permalink", "url", "aliases", "redirect_from")
    return [each for key in keys for each in as_list(front_matter.get(key)) if isinstance(each, str)]


class PageLinks:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        # None where two pages share a name.
        self._pages: dict[str, Ref | None] = {}

    def add(self, page: SourcePage, file: str, front_matter: dict[str, Any], ref: Ref) -> None:
        names = {_place(each) for each in (file, page.path, path_in_content(page.path))}
        names.add(f"name {page.name}")
        if (dated := DATED.match(page.name)) and "_posts/" in file:
            names.add(f"{day_of(dated).replace('-', '/')}/{dated[2]}")
        names |= set(map(_place, stated_addresses(front_matter)))
        for name in names:
            self._pages[name] = ref if self._pages.get(name, ref) == ref else None

    def spliced(self, body: str, file: str, held: str | None) -> tuple[str | Spliced, list[Record]]:
        """The text with its pictures as assets and its links as links to entries, and those assets."""
        parts: list[str | Ref] = []
        assets, done = [], 0
        for match in _LINK.finditer(body):
            if not (group := match.lastgroup):
                continue
            link = unquote(_SITE_ADDRESS.sub("", match[group]))
            if not link or "//" in link or "\0" in link:
                continue
            before = body[done : match.start(group)]
            if group == "link" and (address := self._link(link, match[group], file)):
                parts += [before, *address]
            elif group != "link" and (picture := self._picture(link, file)):
                key = picture.relative_to(self._root).as_posix()
                data = {"filename": picture.name, "alt": match["alt"] or None}
                assets.append(Record(ASSET_TYPE, key, data, key, held=held, repeats=True, file=picture))
                parts += [f"{before}asset:", Ref.to(ASSET_TYPE, key)]
            else:
                continue
            done = match.end(group)
        return (Spliced((*parts, body[done:])) if parts else body), assets

    def _picture(self, link: str, file: str) -> Path | None:
        if link[0] == "/":
            places = [self._root / folder / link[1:] for folder in ("", "static", "public", "source")]
        else:
            # Hexo keeps a post's pictures in a folder of the post's name.
            places = [(self._root / file).parent / link, (self._root / file).with_suffix("") / link]
        found = (place.resolve() for place in places if os.path.isfile(place))
        return next((place for place in found if place.is_relative_to(self._root) and _is_media(place)), None)

    def _link(self, link: str, written: str, file: str) -> list[str | Ref]:
        named = _NAMED.fullmatch(link)
        link = named[1] if named else link
        names = [_place(posixpath.join(posixpath.dirname(file), link))]
        if named:
            names += [_place(link), f"name {posixpath.basename(_place(link))}"]
        ref = next((self._pages[name] for name in names if self._pages.get(name)), None)
        return [Address(ref.types, ref.key, written), (named and named[2]) or ""] if ref else []


def _is_media(path: Path) -> bool:
    """Otherwise a contributor's `![](/.env)` would publish the repository's secrets."""
    by_name = mimetypes.guess_type(path.name, strict=False)[0] or ""
    return by_name.startswith(("image/", "video/", "audio/", "application/pdf")) or filetype.is_image(path)


def _place(path: str) -> str:
    """What a page's file and its address share: `posts/kiln/index.md` is served as `/posts/kiln/`."""
    stem, suffix = posixpath.splitext(path := posixpath.normpath(path).strip("/"))
    path = stem if suffix.lower() in (*MARKDOWN_SUFFIXES, ".html") else path
    return re.sub(r"(?:^|/)_?index$", "", path)
