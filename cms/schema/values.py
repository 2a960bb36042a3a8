"""Walking stored values, which are keyed by field id at every depth.

A *value* is all that a field holds. A *part* is the value in one locale, or the whole value of a field that is
not localized. An *item* is one element of a part, and a *leaf* is an item with no fields inside it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from cms.schema.facts import FACT_OPENING, name_facts
from cms.schema.field import Field, FieldList
from cms.schema.kinds.base import Kind

OnLeaf = Callable[[Field, Any], Any]
_EMPTY: tuple[Any, ...] = (None, "", [])


def parts_by_locale(field: Field, value: Any) -> Iterable[tuple[str, Any]]:
    """Each locale with its part. The locale is "" for a field that is not localized."""
    if value is None:
        return ()
    return value.items() if field.localized else (("", value),)


def items_of(field: Field, part: Any) -> list[Any]:
    if part is None:
        return []
    return part if field.many else [part]


class ComparableData(NamedTuple):
    """Stored data as a scope's conditions compare it. Only the fields that they ask for are worked out."""

    fields: Mapping[str, Field]
    data: Mapping[str, Any]

    def get(self, key: tuple[str, str, str], /) -> list[Any] | None:
        field_id, locale, kind = key
        field = self.fields.get(field_id)
        if field is None or field.kind.name != kind or field.localized != bool(locale):
            return None
        value = self.data.get(field_id)
        part = value.get(locale) if locale and value is not None else value
        return list(map(field.kind.key, items_of(field, part)))


def nested_fields(field: Field, item: Any) -> tuple[FieldList, Mapping[str, Any]]:
    """The fields inside a group or block item, and their data."""
    return (field.blocks[item["type"]].fields, item["data"]) if field.blocks else (field.fields, item)


def leaves_of(field: Field, part: Any) -> Iterator[tuple[Field, Any]]:
    for item in items_of(field, part):
        if not field.is_nested:
            yield field, item
            continue
        fields, data = nested_fields(field, item)
        for inner in fields.present_in(data):
            yield from leaves_of(inner, data[inner.id])


def texts_of(field: Field, part: Any) -> Iterator[tuple[Kind, str]]:
    """Every text in it, however deep and a JSON value's keys too, with the kind that knows how to read it."""
    for leaf, item in leaves_of(field, part):
        if not leaf.kind.is_link:
            yield from ((leaf.kind, text) for text in _strings(item))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(inner)


def numbers_in(part: Any) -> list[float]:
    """Every number in a stored value, however deep."""
    if isinstance(part, dict):
        part = [part[key] for key in sorted(part)]
    if isinstance(part, list):
        return [number for item in part for number in numbers_in(item)]
    return [part] if isinstance(part, int | float) and not isinstance(part, bool) else []


def map_part(field: Field, part: Any, on_leaf: OnLeaf, *, by_name: bool = False) -> Any:
    """A copy with each leaf replaced. With `by_name`, it is keyed as clients see it."""

    def map_item(item: Any) -> Any:
        if not field.is_nested:
            return on_leaf(field, item)
        fields, data = nested_fields(field, item)
        mapped = {
            inner.name if by_name else inner.id: map_part(inner, data[inner.id], on_leaf, by_name=by_name)
            for inner in fields.present_in(data)
        }
        return {"type": item["type"], "data": mapped} if field.blocks else mapped

    if part is None:
        return None
    return [map_item(item) for item in part] if field.many else map_item(part)


def show_part(field: Field, part: Any, field_names: Mapping[str, str]) -> Any:
    def show_leaf(leaf: Field, item: Any) -> Any:
        return name_facts(item, field_names) if leaf.kind.is_prose else item

    return map_part(field, part, show_leaf, by_name=True)


def show_value(field: Field, value: Any, field_names: Mapping[str, str]) -> Any:
    if field.localized and value is not None:
        return {locale: show_part(field, part, field_names) for locale, part in value.items()}
    return show_part(field, value, field_names)


def show_data(
    fields: Iterable[Field], data: Mapping[str, Any], field_names: Mapping[str, str]
) -> dict[str, Any]:
    shown = {}
    for field in fields:
        value = data.get(field.id)
        if value is not None:
            # Most values are plain scalars, and every read passes here.
            walk = FACT_OPENING in value if isinstance(value, str) else isinstance(value, (list, dict))
            shown[field.name] = show_value(field, value, field_names) if walk else value
    return shown


def missing_required(fields: Iterable[Field], data: Mapping[str, Any], *locales: str) -> Iterator[str]:
    """Dotted names of required fields that are empty. A localized one needs a value in one of `locales`."""
    for field in fields:
        value = data.get(field.id)
        if field.required:
            parts = [(value or {}).get(each) for each in locales] if field.localized else [value]
            if all(part in _EMPTY for part in parts):
                yield field.name
        if field.is_nested:
            yield from _missing_inside(field, [part for _, part in parts_by_locale(field, value)])


def missing_in_empty_groups(fields: Iterable[Field], data: Mapping[str, Any], *locales: str) -> Iterator[str]:
    """Dotted names of the required fields of groups that are left out whole. A list may have no items."""
    for field in (each for each in fields if each.is_nested):
        parts = dict(parts_by_locale(field, data.get(field.id)))
        inside = [nested_fields(field, item) for part in parts.values() for item in items_of(field, part)]
        names = []
        if not field.many and parts.keys().isdisjoint(("", *locales)):
            names = [inner.name for inner in field.fields if inner.required]
            inside.append((field.fields, {}))
        names += [name for inner, held in inside for name in missing_in_empty_groups(inner.nested, held)]
        yield from (f"{field.name}.{name}" for name in dict.fromkeys(names))


def _missing_inside(field: Field, held: list[Any]) -> Iterator[str]:
    """Looks at all the items at once, field by field."""
    counts: Counter[str] = Counter()
    values = defaultdict(list)
    for item in (item for part in held for item in items_of(field, part)):
        counts[item["type"] if field.blocks else ""] += 1
        for field_id, part in nested_fields(field, item)[1].items():
            if part not in _EMPTY:
                values[field_id].append(part)
    for block, count in counts.items():
        for inner in field.blocks[block].fields if field.blocks else field.fields:
            if inner.required and len(values[inner.id]) < count:
                yield f"{field.name}.{inner.name}"
            if inner.is_nested:
                yield from (f"{field.name}.{name}" for name in _missing_inside(inner, values[inner.id]))
