"""JSON and JSON Lines: a list of objects, an object a line, or an object of such lists."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from cms.core.errors import Invalid
from cms.core.ids import is_id
from cms.transfer.reading.encoding import detect_encoding, read_start
from cms.transfer.reading.field_inference import FieldInferrer, to_json_value
from cms.transfer.reading.field_names import comparable_name, named_like, snake_case
from cms.transfer.reading.json_items import json_items, member_items, outer_members
from cms.transfer.reading.record_keys import Item, default_key, keyed_definition, keyed_records
from cms.transfer.reading.source import Exported, Reading, Record, Source
from cms.transfer.reading.statuses import exported_status
from cms.transfer.reading.type_matching import matching_type
from cms.wording import did_you_mean, listed, quoted

_LINES = (".jsonl", ".ndjson")
_WRAPPERS = {"data", "items", "results", "records", "rows", "entries"}


def recognizes(path: Path) -> bool:
    suffix = path.suffix.lower()
    return path.is_file() and (
        suffix in (".json", *_LINES) or (not suffix and read_start(path)[:1] in ("[", "{"))
    )


def read(source: Source) -> Reading:
    encoding = detect_encoding(source)
    members = _lists(source, encoding)
    if source.options.type and len(members) > 1:
        if not (named := named_like(source.options.type, members)):
            raise Invalid.at(
                "--type", f"The file has several lists: {listed(members)}. Leave out --type, or name one."
            )
        for member in set(members) - set(named):
            source.notes.add(
                "skipped_member", "A list that --type does not name was skipped.", quoted(member)
            )
        members = named
    readings = [_read_list(source, encoding, member) for member in members or (None,)]
    definitions = [each for reading in readings for each in reading.definitions]
    return Reading(definitions, chain.from_iterable(reading.records for reading in readings))


def _lists(source: Source, encoding: str) -> list[str]:
    """The members that hold the records, if the file is one object around lists of objects."""
    if not _first_character(source, encoding):
        raise Invalid.at("", "There is nothing to import: the file is empty.")
    members = None if source.path.suffix.lower() in _LINES else outer_members(source.path, encoding)
    lists = [
        key for key, each in (members or {}).items() if each.is_list and each.count and each.only_objects
    ]
    others = [key for key in members or () if key not in lists]
    if not lists or {"id", "sku", "slug"} & set(others):
        return []
    for key in others:
        source.notes.add("skipped_member", "A member beside the records was skipped.", quoted(key))
    return lists


def _objects(source: Source, encoding: str, member: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, (line, item) in enumerate(_values(source, encoding, member), 1):
        where = f"item {number} (line {line})"
        if not isinstance(item, dict):
            raise Invalid.at(where, f"Each item must be an object, and this is {quoted(item)}.")
        yield where, item


def _values(source: Source, encoding: str, member: str | None) -> Iterator[tuple[int, Any]]:
    if member is not None:
        return member_items(source.path, encoding, member)
    if _first_character(source, encoding) == "[" and source.path.suffix.lower() not in _LINES:
        return json_items(source.path, encoding, "item")
    values = json_items(source.path, encoding, "")
    return (
        (line, item) for line, value in values for item in (value if isinstance(value, list) else [value])
    )


def _first_character(source: Source, encoding: str) -> str:
    with source.path.open(encoding=encoding) as file:
        return next((start[0] for text in iter(lambda: file.read(4096), "") if (start := text.lstrip())), "")


def _is_entry(item: dict[str, Any]) -> bool:
    """Whether it is an entry as Remit's API and export give it."""
    shaped = isinstance(item.get("data"), dict) and isinstance(item.get("type"), str)
    return shaped and is_id(item.get("id")) and isinstance(item.get("version"), int)


def _read_list(source: Source, encoding: str, member: str | None) -> Reading:
    first = next(_objects(source, encoding, member), None)
    if first is None:
        source.notes.add("no_rows", "The list is empty, so no type was made.")
        return Reading([], [])
    exported = _is_entry(first[1])
    named = first[1]["type"] if exported else member if member not in _WRAPPERS else None
    type_name = source.options.type or (snake_case(named) if named else matching_type(source, list(first[1])))
    shapes = FieldInferrer(source, type_name)
    for where, item in _objects(source, encoding, member):
        if exported and not (_is_entry(item) and item["type"] == named):
            raise Invalid.at(where, f"Like the first item, it must be an exported entry of {quoted(named)}.")
        if exported and item.get("partial"):
            raise Invalid.at(
                where, "This entry was cut or expanded, so what it lacks would be taken as emptied."
            )
        shapes.see(item["data"] if exported else item, where)
    fields = shapes.fields()
    if exported:
        current = source.known.get(type_name, {}).get("displaced", {})
        # Where the type is known, its entries are already as it holds them.
        convert = (lambda data, _: to_json_value(data)) if type_name in source.known else shapes.convert
        records = (
            Record(
                type_name,
                f"_id={item['id']}",
                convert({current.get(name, name): value for name, value in item["data"].items()}, where),
                where,
                exported=Exported(item["id"], item["version"]),
                published=item.get("first_published_at") or item.get("published_at"),
                **exported_status(item.get("status")),
            )
            for where, item in _objects(source, encoding, member)
        )
        return Reading([keyed_definition(type_name, fields, None)], records)
    names = [each["name"] for each in fields]

    def items() -> Iterator[Item]:
        objects = _objects(source, encoding, member)
        return (Item(where, dict.fromkeys(names) | shapes.convert(item, where)) for where, item in objects)

    key = _stated_key(source.options.key, names) or default_key(source, type_name, names, items)
    return Reading([keyed_definition(type_name, fields, key)], keyed_records(source, type_name, key, items()))


def _stated_key(wanted: str | None, names: list[str]) -> str | None:
    if not wanted:
        return None
    for name in names:
        if comparable_name(name) == comparable_name(wanted):
            return name
    raise Invalid.at("--key", f"No item has {quoted(wanted)}. {did_you_mean(wanted, names)}")
