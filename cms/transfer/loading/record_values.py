"""A record's data as values of the site's fields, with entry ids where it had keys."""

from collections.abc import Callable, Mapping
from typing import Any

from cms.schema.field import Field
from cms.transfer.loading.previous_import import Values
from cms.transfer.reading.source import SCALARS, Address, ByLocale, Cell, Notes, Record, Ref, Spliced
from cms.wording import quoted

IdOf = Callable[[Ref], str | None]


def values_by_field_id(
    record: Record, fields: Mapping[str, Field], locale: str, aliases: Mapping[str, str], notes: Notes
) -> Values:
    """`locale` is the site's default, and `aliases` has the site's name for a locale of the file."""
    values: Values = {}
    for name, value in record.data.items():
        if (field := fields.get(name)) is None:
            if value is not None:
                message = (
                    f"{quoted(record.type)} has no field {quoted(name)} here, so its values were skipped."
                )
                notes.add("skipped_field", message, record.where)
        elif field.localized:
            by_locale = value if isinstance(value, dict) else {locale: value}
            values |= {f"{field.id} {aliases.get(each, each)}": part for each, part in by_locale.items()}
        elif isinstance(value, ByLocale):
            in_default = (part for each, part in value.items() if aliases.get(each, each) == locale)
            kept = values[field.id] = next(in_default, next(iter(value.values()), None))
            if others := sum(part != kept for part in value.values()):
                message = (
                    f"{quoted(f'{record.type}.{name}')} is not localized, so its translations were skipped."
                )
                notes.add("translation", message, record.where, others)
        else:
            values[field.id] = None if field.many and value == [] else value
    return values


def cells_by_field_id(record: Record, fields: Mapping[str, Field], default_locale: str) -> dict[str, Cell]:
    return {
        f"{field.id} {locale or default_locale}" if field.localized else field.id: Cell(*cell)
        for (name, locale), cell in record.cells.items()
        if (field := fields.get(name))
    }


def resolve_references(values: Values, id_of: IdOf) -> Values:
    """A reference that has no id is left out."""
    return {
        path: value if isinstance(value, SCALARS) else _with_ids(value, id_of)
        for path, value in values.items()
    }


def _with_ids(value: Any, id_of: IdOf) -> Any:
    if isinstance(value, Address):
        scheme = "asset" if value.is_asset else "entry"
        return f"{scheme}:{entry}" if (entry := id_of(value)) else value.otherwise
    if isinstance(value, Ref):
        return id_of(value)
    if isinstance(value, Spliced):
        return "".join(
            part if isinstance(part, str) else _with_ids(part, id_of) or "" for part in value.parts
        )
    if isinstance(value, dict):
        return resolve_references(value, id_of)
    if isinstance(value, list) and value:
        items = ((item, _with_ids(item, id_of)) for item in value)
        return [found for item, found in items if found is not None or item is None] or None
    return value
