"""Choosing what identifies a row or object from one import to the next."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import orjson

from cms.core.errors import Invalid
from cms.transfer.reading import name_hints
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import Cells, Document, Record, Source
from cms.transfer.reading.statuses import read_status
from cms.wording import quoted


class Item(NamedTuple):
    """A row or an object."""

    where: str
    data: dict[str, Any]
    cells: Cells = {}
    held: str | None = None


def default_key(
    source: Source,
    type_name: str,
    names: list[str],
    items: Callable[[], Iterable[Item]],
    others: Iterable[str] = (),
) -> str | None:
    """The type's key field, else a field that is named like a key, or among `others`, and is one."""
    if (known := source.known.get(type_name, {}).get("key_field")) in names:
        return str(known)
    for name in dict.fromkeys([*name_hints.likely_keys(names), *others]):
        with ScratchStore() as seen:
            values = (item.data.get(name) for item in items())
            if all(isinstance(value, str | int) and seen.count(str(value)) == 1 for value in values):
                return name
    return None


def keyed_definition(type_name: str, fields: list[Document], key: str | None) -> Document:
    fields = [each | {"unique": True} if each["name"] == key else each for each in fields]
    definition: Document = {"name": type_name, "fields": fields, **name_hints.title_field(fields)}
    # What has a price is what other entries will want to cite.
    if any(each["kind"] == "decimal" and name_hints.MONEY.search(each["name"]) for each in fields):
        definition["entity"] = True
    return definition | ({"key_field": key} if key else {})


def keyed_records(source: Source, type_name: str, key: str | None, items: Iterable[Item]) -> Iterator[Record]:
    with ScratchStore() as seen:
        for where, data, cells, held in items:
            if key is None:
                message = "With no key, a row that changes cannot be found again. --key names the column."
                source.notes.add("no_key", message)
                filled = {name: value for name, value in data.items() if value is not None}
                digest = hashlib.sha256(orjson.dumps(filled, option=orjson.OPT_SORT_KEYS)).hexdigest()
                identity = f"{digest}#{seen.count(digest)}"
            elif data.get(key) in (None, ""):
                message = "The key is empty. Fill it in, or name another column with --key."
                raise Invalid.at(f"{where}, column {quoted(key)}", message)
            else:
                identity = f"{key}={data[key]}"
            reason, unreadable = read_status(data)
            yield Record(
                type_name,
                identity,
                data,
                where,
                held=reason or held,
                is_keyless=key is None,
                cells=cells,
                unreadable_status=unreadable,
            )
