"""Splitting a text into passages, at its headings and paragraphs."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cms.schema.field import Field
from cms.search.fields import searched_items
from cms.search.plain_texts import plain_text_with_facts

# Characters. A small embedding model reads no further.
_FULL = 1000
# A paragraph up to this long stays whole.
_LONGEST = 1500
_LONGEST_HEADING = 200
_SENTENCE = re.compile(
    rf"\S.{{{_FULL // 4},{_FULL}}}(?:[.!?](?= )|[。！？])|\S.{{0,{_FULL}}}(?= |$)|\S{{1,{_FULL}}}"
)
_WORD = re.compile(r"\w")
# Imports keep addresses in text fields, since not every one is a valid URL.
_BARE_ADDRESS = re.compile(r"https?://\S+")


class Passage(NamedTuple):
    """Plain text, with its facts as they are stored."""

    heading: str
    text: str

    @property
    def text_hash(self) -> str:
        return hashlib.blake2b(f"{self.heading}\n{self.text}".encode(), digest_size=12).hexdigest()


def split_passages(field: Field, part: Any) -> Iterator[Passage]:
    """Short paragraphs under one heading go together, as do the texts of a list or of blocks."""
    heading, held, is_bare = "", "", False
    for is_heading, text in _outline(field, part):
        if held and (is_heading or len(held) + len(text) > _FULL):
            yield Passage(heading, held)
            held = ""
        if not is_heading:
            held, is_bare = f"{held}\n{text}" if held else text, False
        else:
            # A heading with nothing under it leads on to the next.
            heading, is_bare = (
                f"{heading} › {text}" if is_bare and len(heading) < _LONGEST_HEADING else text,
                True,
            )
    if held or is_bare:
        yield Passage(heading, held or heading)


def title_passage(field: Field, part: Any) -> Passage:
    text = " ".join(plain_text_with_facts(leaf, item) for leaf, item in searched_items(field, part))
    return Passage("", next(_pieces(text), ""))


def _outline(field: Field, part: Any) -> Iterator[tuple[bool, str]]:
    for leaf, item in searched_items(field, part):
        is_text = leaf.kind.is_prose and not _BARE_ADDRESS.fullmatch(item)
        for is_heading, source in leaf.kind.outline(item) if is_text else ():
            if source.strip() and _WORD.search(text := plain_text_with_facts(leaf, source)):
                for piece in _pieces(text):
                    yield is_heading and len(text) <= _LONGEST_HEADING, piece


def _pieces(text: str) -> Iterator[str]:
    return iter([text]) if len(text) <= _LONGEST else (found[0] for found in _SENTENCE.finditer(text))
