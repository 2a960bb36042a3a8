"""Contentful has one kind of field for days and for times. Only a field's values tell which it holds."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from cms.transfer.reading.dates import parse_date_or_datetime, to_aware_datetime
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import ByLocale, Document, Record, Source


def with_dates(source: Source, definitions: list[Document], records: Iterable[Record]) -> Iterator[Record]:
    """Settles each such field's kind in `definitions`. Its records wait until the last one has been seen."""
    dated = {
        each["name"]: [field for field in each["fields"] if field["kind"] == "datetime"]
        for each in definitions
    }
    # By type and field, whether any value has a time of day.
    has_times: dict[tuple[str, str], bool] = {}
    with ScratchStore() as waiting:
        for record in records:
            if not dated.get(record.type):
                yield record
                continue
            waiting.put("", record)
            for field in dated[record.type]:
                place = record.type, field["name"]
                for text in _texts(record.data.get(field["name"])):
                    has_times[place] = has_times.get(place) or isinstance(
                        parse_date_or_datetime(text), datetime
                    )
        for type_name, fields in dated.items():
            for field in fields:
                usual = "datetime" if has_times.get((type_name, field["name"]), True) else "date"
                field["kind"] = source.known_fields(type_name).get(field["name"], {}).get("kind", usual)
        for record in waiting.values():
            for field in dated[record.type]:
                if value := record.data.get(field["name"]):
                    record.data[field["name"]] = _converted(source, field["kind"], value, record.where)
            yield record


def _texts(value: Any) -> list[str]:
    parts = value.values() if isinstance(value, ByLocale) else [value]
    return [part for part in parts if isinstance(part, str)]


def _converted(source: Source, kind: str, value: Any, where: str) -> Any:
    """What is no date is left for the field to refuse."""
    if isinstance(value, ByLocale):
        return ByLocale({code: _converted(source, kind, part, where) for code, part in value.items()})
    if not (isinstance(value, str) and (moment := parse_date_or_datetime(value))):
        return value
    if kind != "date":
        return to_aware_datetime(moment, source.options.timezone).isoformat()
    if isinstance(moment, datetime):
        source.notes.add("time_of_day", "A time of day was left out, since its field holds dates.", where)
    return moment.isoformat()[:10]
