"""A large version keeps its long values apart, so that the entry's other versions share them.

Such a version's `data` column holds a line of ids, and then its JSON with a tab in place of each of those pieces.
Neither a line break nor a tab can stand in compact JSON. Equal data of one entry is stored alike, so SQL can compare it.
"""

from base64 import urlsafe_b64encode
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any
from zlib import crc32

import orjson

from cms.core.columns import JsonText
from cms.core.db.sql import dump_json, execute_many, on_postgresql

# Changing how data is cut needs a migration that cuts what is stored again.
WHOLE_UP_TO = 1500
_SHORTEST_PIECE = 400
_MEMBERS_IN_A_RUN = 8
_ID_LENGTH = 32
# By id, the entry's id and the text.
Pieces = dict[str, tuple[str, str]]


class LongValueMissing(LookupError):
    """The database is damaged."""


def split_data(entry_id: str, data: dict[str, Any], pieces: Pieces) -> tuple[str, int]:
    """The column's text, and the length of the whole JSON. What it leaves out is added to `pieces`."""
    whole = dump_json(data)
    if len(whole) <= WHOLE_UP_TO:
        return whole, len(whole)
    ids, rest = [], []
    for text in _cut(data, nested=False):
        if len(text) >= _SHORTEST_PIECE:
            # No two entries share a piece, so erasing one never touches another.
            digest = blake2b(f"{entry_id}/{text}".encode(), digest_size=_ID_LENGTH * 3 // 4).digest()
            ids.append(urlsafe_b64encode(digest).decode())
            pieces[ids[-1]] = entry_id, text
        rest.append("\t" if len(text) >= _SHORTEST_PIECE else text)
    return f"{','.join(ids)}\n{''.join(rest)}" if ids else whole, len(whole)


def _cut(members: dict[str, Any], *, nested: bool) -> Iterator[str]:
    """Its JSON, in parts: each long field, locale or member of a group, and the runs of short ones between.

    A run also ends at some keys, so that the cuts stay where they are when a value changes.
    """
    run = "{"
    for place, (key, value) in enumerate(members.items()):
        run += f"{',' if place else ''}{dump_json(key)}:"
        text = dump_json(value)
        if len(text) >= _SHORTEST_PIECE:
            yield run
            yield from _cut(value, nested=True) if isinstance(value, dict) and not nested else [text]
            run = ""
        elif crc32(key.encode()) % _MEMBERS_IN_A_RUN:
            run += text
        else:
            yield run + text
            run = ""
    yield run + "}"


def store_pieces(pieces: Pieces) -> None:
    execute_many(
        "INSERT INTO entries_longvalue (id, entry_id, text) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
        [(key, *piece) for key, piece in pieces.items()],
    )


def piece_ids(stored: str) -> list[str]:
    return [] if stored.startswith("{") else stored.partition("\n")[0].split(",")


def with_pieces(column: str) -> str:
    """SQL for the column's text, followed by a line for each of its pieces. `load_data` reads that."""
    if on_postgresql():
        lines = f"""SELECT string_agg(chr(10) || piece.id || piece.text, '') FROM entries_longvalue piece
            WHERE piece.id = ANY(string_to_array(split_part({column}, chr(10), 1), ','))"""
    else:
        ids = f"replace(substr({column}, 1, instr({column}, char(10)) - 1), ',', '\",\"')"
        lines = f"""SELECT group_concat(char(10) || piece.id || piece.text, '') FROM entries_longvalue piece
            WHERE piece.id IN (SELECT value FROM json_each('["' || {ids} || '"]'))"""
    return (
        f"CASE WHEN substr({column}, 1, 1) = '{{' THEN {column} ELSE {column} || coalesce(({lines}), '') END"
    )


def load_data(selected: str) -> Any:
    if selected.startswith("{"):
        return orjson.loads(selected)
    ids, rest, *lines = selected.split("\n")
    texts = {line[:_ID_LENGTH]: line[_ID_LENGTH:] for line in lines}
    first, *between = rest.split("\t")
    parts = [first]
    for key, after in zip(ids.split(","), between, strict=True):
        if key not in texts:
            raise LongValueMissing(f"A version names the long value {key}, which is not stored.")
        parts += texts[key], after
    return orjson.loads("".join(parts))


class VersionDataField(JsonText):
    """It is read whole, in the statement that selects it. It is written as `split_data` returns it, or else whole."""

    def select_format(self, compiler: Any, sql: str, params: Any) -> tuple[str, Any]:
        selected = sql if compiler.query.subquery else with_pieces(sql)
        return selected, tuple(params) * selected.count(sql)

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else load_data(value)

    def get_prep_value(self, value: Any) -> str | None:
        return value if isinstance(value, str) else super().get_prep_value(value)
