import re
from functools import cached_property
from html.parser import HTMLParser
from typing import Self

_MOST_UNFINISHED_TAGS = 20


class LenientHTMLParser(HTMLParser):
    """Reads one whole text.

    Python's parser reads to the end for each tag or comment that is never closed, which takes quadratic time.
    """

    _unfinished_tags = 0
    _comments_end = True

    def read(self, markup: str) -> Self:
        self.markup = markup
        self.feed(markup)
        self.close()
        return self

    def position(self) -> int:
        """Where in the text the parser is."""
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.markup))]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """A browser reads `<![` as a comment up to the next `>`. Python's parser raises, or skips to `]]>`."""
        return self.parse_bogus_comment(i)

    def parse_comment(self, i: int, report: bool = True) -> int:
        end = super().parse_comment(i, report) if self._comments_end else -1
        self._comments_end = end >= 0
        return end if end >= 0 or self.rawdata.find(">", i) >= 0 else self._or_rest_as_text(i, end)

    def parse_starttag(self, i: int) -> int:
        return self._or_rest_as_text(i, super().parse_starttag(i))

    def parse_endtag(self, i: int) -> int:
        return self._or_rest_as_text(i, super().parse_endtag(i))

    def parse_pi(self, i: int) -> int:
        return self._or_rest_as_text(i, super().parse_pi(i))

    def parse_html_declaration(self, i: int) -> int:
        return self._or_rest_as_text(i, super().parse_html_declaration(i))

    def _or_rest_as_text(self, start: int, end: int) -> int:
        self._unfinished_tags += end < 0
        if end >= 0 or self._unfinished_tags <= _MOST_UNFINISHED_TAGS:
            return end
        self.handle_data(self.rawdata[start:])
        return len(self.rawdata)


def attributes_of_each(tag: str, markup: str) -> list[dict[str, str]]:
    """Of each such tag. As in a browser, the first attribute of a name counts."""
    tags = _StartTags().read(markup).found
    return [{key: value or "" for key, value in reversed(attrs)} for name, attrs in tags if name == tag]


class _StartTags(LenientHTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, list[tuple[str, str | None]]]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, attrs))
