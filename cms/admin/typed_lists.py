"""A list as people type it in one box: on lines, with commas, or both."""

import re
from collections.abc import Iterable

# A comma between digits is part of a number. Inside quotes, a quote is written twice.
_ITEM = re.compile(
    r"""\s*+(?:(?:"((?:[^"]|"")++)"|[“„]([^“”]++)[”“])\s*+(?=[,;，、]|$)|((?:[^,;，、]|(?<=\d),(?=\d))+))"""
)
HOW_TO_TYPE = "One on each line, or with commas between. Put quotes around one that holds a comma."


def split_typed_list(typed: str) -> list[str]:
    items = (item.strip() for line in typed.splitlines() for item in _items_on(line.strip()))
    return [item for item in items if item]


def _items_on(line: str) -> list[str]:
    return [(found[1] or "").replace('""', '"') or found[2] or found[3] for found in _ITEM.finditer(line)]


def join_typed_list(items: Iterable[str]) -> str:
    return "\n".join(
        item if split_typed_list(item) == [item] else '"{}"'.format(item.replace('"', '""')) for item in items
    )
