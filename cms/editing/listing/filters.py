"""A list's filters. They stand in its address just as REST spells them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from cms.editing.entry_cards import EntryCard
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.texts import BaseTextKind
from cms.schema.site_schema import SiteSchema
from cms.wording import LOOKUP_WORDS

_DATE_WORDS = {"gte": "is on or after", "lte": "is on or before", "gt": "is after", "lt": "is before"}
_PRESENCE = {"empty": ("true", "is empty"), "filled": ("false", "is not empty")}


@dataclass(frozen=True)
class ActiveFilter:
    label: str
    # The list's query without this filter.
    without: str


def filters_in(query: QueryDict) -> dict[str, Any]:
    """What `list_entries` is asked. A control left empty is no filter."""
    own = ("cursor", "limit", "locale")
    return {name: query[name] for name in query if name not in own and query[name]}


def with_new_filter(query: QueryDict) -> QueryDict:
    """Turns the three controls of "Add a filter" into one parameter."""
    query = query.copy()
    path, test, value = (query.pop(name, [""])[-1] for name in ("where", "test", "value"))
    if test in _PRESENCE:
        test, value = "isnull", _PRESENCE[test][0]
    query[f"data.{path}__{test}"] = value
    query.pop("cursor", None)
    return query


def active_filters(
    content_type: Definition, query: QueryDict, cards: Mapping[str, EntryCard]
) -> list[ActiveFilter]:
    found = []
    for name, value in filters_in(query).items():
        if name.startswith("data."):
            rest = query.copy()
            del rest[name]
            rest.pop("cursor", None)
            value = cards[value].title if value in cards else value
            found.append(
                ActiveFilter(_sentence(content_type, name.removeprefix("data."), value), rest.urlencode())
            )
    return found


def _sentence(content_type: Definition, name: str, value: str) -> str:
    path, _, lookup = name.partition("__")
    field_name, _, locale = path.partition(".")
    field = content_type.by_name.get(field_name)
    label = _label(field, locale) if field else path
    if lookup == "isnull":
        return f"{label} {_PRESENCE['empty' if value in ('true', '1') else 'filled'][1]}"
    if field and field.kind.name == "boolean":
        value = {"true": "yes", "false": "no"}.get(value, value)
    return f"{label} {_words(field).get(lookup or 'exact', lookup)} {value}"


def _label(field: Field, locale: str) -> str:
    return f"{field.label} ({locale})" if locale else field.label


def _words(field: Field | None) -> dict[str, str]:
    return LOOKUP_WORDS | _DATE_WORDS if field and field.kind.name in ("date", "datetime") else LOOKUP_WORDS


def filter_choices(site: SiteSchema, content_type: Definition) -> list[dict[str, Any]]:
    """What "Add a filter" offers: each field with the tests and the control that suit it."""
    return [
        {
            "path": f"{field.name}.{locale}".rstrip("."),
            "label": _label(field, locale),
            "kind": field.kind.name,
            "tests": [(lookup, _words(field)[lookup]) for lookup in _lookups(field)]
            + [(test, words) for test, (_, words) in _PRESENCE.items()],
            "choices": field.options.get("choices", []),
            "to": ",".join(field.kind.targets(field.options)),
        }
        for field in content_type.fields
        for locale in (site.locales if field.localized else ("",))
    ]


def _lookups(field: Field) -> tuple[str, ...]:
    if field.kind.index is None:
        return ()
    if isinstance(field.kind, BaseTextKind):
        return ("contains", "exact")
    if field.kind.name == "datetime":
        return ("gte", "lt")
    return (
        ("exact", "gte", "lte", "gt", "lt")
        if field.kind.name in ("integer", "decimal", "date")
        else ("exact",)
    )
