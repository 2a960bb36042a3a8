"""The difference between two versions, and applying one. Pure functions on stored data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from cms.core.strict_json import same_json
from cms.schema.definition import Data, Definition
from cms.schema.values import numbers_in


class FieldPath(NamedTuple):
    """A top-level field by id, and a locale, which is "" if the field is not localized."""

    field: str
    locale: str = ""


# A batch uses the same few paths over and over, and the cache is several times quicker than making them.
cached_field_path = lru_cache(maxsize=4096)(FieldPath)


@dataclass(frozen=True, slots=True)
class Change:
    """One write, as the permission check sees it. `before` is None for a create, and `after` for a delete."""

    entry: str | None
    before: Data | None
    after: Data | None
    paths: tuple[FieldPath, ...] = ()
    # Names that were sent but are no field, as far as the actor can see.
    unknown: tuple[str, ...] = ()

    @property
    def versions(self) -> list[Data]:
        return [data for data in (self.before, self.after) if data is not None]


def value_at(data: Mapping[str, Any], path: FieldPath) -> Any:
    value = data.get(path.field)
    return value.get(path.locale) if path.locale and value is not None else value


def changed_paths(content_type: Definition, before: Data, after: Data) -> tuple[FieldPath, ...]:
    paths = []
    for field in content_type.fields:
        old, new = before.get(field.id), after.get(field.id)
        if old is new or (old == new and same_json(old, new)):
            continue
        if field.localized:
            old, new = old or {}, new or {}
            paths += [
                FieldPath(field.id, each) for each in old | new if not same_json(old.get(each), new.get(each))
            ]
        else:
            paths.append(cached_field_path(field.id))
    return tuple(paths)


def with_values(data: Data, values: Mapping[FieldPath, Any]) -> Data:
    """A copy with each path set. None removes."""
    merged = dict(data)
    for (field, locale), value in values.items():
        if locale:
            by_locale = merged.get(field, {}) | {locale: value}
            value = {each: part for each, part in by_locale.items() if part is not None} or None
        if value is None:
            merged.pop(field, None)
        else:
            merged[field] = value
    return merged


def conflicting_paths(
    base: Data, current: Data, values: Mapping[FieldPath, Any], *, strict_numbers: bool = False
) -> list[FieldPath]:
    """The paths where someone has since written something else.

    With `strict_numbers`, the same new number conflicts too: two writers who each take one from 10 both send 9.
    """
    return [
        path
        for path, value in values.items()
        if not same_json(now := value_at(current, path), was := value_at(base, path))
        and (not same_json(now, value) or (strict_numbers and numbers_in(now) != numbers_in(was)))
    ]


def field_names(content_type: Definition, paths: Iterable[Iterable[str]]) -> list[str]:
    """In the definition's order, leaving out fields that it does not have."""
    ids = {field for field, _ in paths}
    return [field.name for field in content_type.fields if field.id in ids]


def describe_changed(content_type: Definition, paths: Sequence[Sequence[str]]) -> dict[str, Any]:
    """`changed`, and if any of those fields is localized, `changed_locales` by field."""
    locales: dict[str, list[str]] = {}
    for field_id, locale in paths:
        if locale and field_id in content_type.by_id:
            locales.setdefault(content_type.field_names[field_id], []).append(locale)
    return {"changed": field_names(content_type, paths)} | ({"changed_locales": locales} if locales else {})
