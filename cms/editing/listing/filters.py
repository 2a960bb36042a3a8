"""A list's filters. They stand in its address just as REST spells them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from cms.admin.conventions import NUMBER_KINDS, get_convention
from cms.core.errors import Invalid
from cms.editing.entry_cards import EntryCard
from cms.entries.locales import is_translated
from cms.entries.reading.stale_translations import TRANSLATION_STATES
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.texts import BaseTextKind
from cms.schema.site_schema import SiteSchema
from cms.wording import LOOKUP_WORDS

_DATE_WORDS = {"gte": "is on or after", "lte": "is on or before", "gt": "is after", "lt": "is before"}
_WORDS = LOOKUP_WORDS | {"icontains": "contains", "contains": "contains exactly", "ne": "is not"}
# The tests that need no value, each as a lookup, its operand and its words.
_STATES = {
    "empty": ("isnull", "true", "is empty"),
    "filled": ("isnull", "false", "is not empty"),
    "stale": ("stale", "true", "is stale"),
    "fresh": ("stale", "false", "is not stale"),
}


@dataclass(frozen=True)
class ActiveFilter:
    label: str
    # The list's query without this filter.
    without: str


def filters_in(query: QueryDict) -> dict[str, Any]:
    """What `list_entries` is asked. A control left empty is no filter."""
    own = ("cursor", "limit", "locale")
    return {name: query[name] for name in query if name not in own and query[name]}


def with_new_filter(content_type: Definition, query: QueryDict) -> QueryDict:
    """Turns the three controls of "Add a filter" into one parameter."""
    query = query.copy()
    path, test, value = (query.pop(name, [""])[-1] for name in ("where", "test", "value"))
    field = content_type.by_name.get(path.partition(".")[0])
    if test in _STATES:
        test, value, _ = _STATES[test]
    elif field and field.kind.name in NUMBER_KINDS:
        # The list says what is wrong with a number that cannot be read.
        with suppress(Invalid):
            value = str(get_convention().from_input(field, value))
    query[f"data.{path}__{test}"] = value
    query.pop("cursor", None)
    return query


def active_filters(
    content_type: Definition, query: QueryDict, cards: Mapping[str, EntryCard]
) -> list[ActiveFilter]:
    found = []
    for name, value in filters_in(query).items():
        if name.startswith("data.") or name == "translation":
            rest = query.copy()
            del rest[name]
            rest.pop("cursor", None)
            value = cards[value].title if value in cards else value
            found.append(
                ActiveFilter(_sentence(content_type, name.removeprefix("data."), value), rest.urlencode())
            )
    return found


def _sentence(content_type: Definition, name: str, value: str) -> str:
    if name == "translation":
        locale, _, state = value.partition(":")
        return f"{locale}: {TRANSLATION_STATES.get(state, state)}"
    path, _, lookup = name.partition("__")
    field_name, _, locale = path.partition(".")
    field = content_type.by_name.get(field_name)
    label = field.label_in(locale) if field else path
    for state, operand, words in _STATES.values():
        if lookup == state and (operand == "true") == (value in ("true", "1")):
            return f"{label} {words}"
    if field and field.kind.name in NUMBER_KINDS and lookup != "in":
        value = value.replace(".", get_convention().point)
    if field and field.kind.name == "boolean":
        value = {"true": "yes", "false": "no"}.get(value, value)
    return f"{label} {_words(field).get(lookup or 'exact', lookup)} {value}"


def _words(field: Field | None) -> dict[str, str]:
    return _WORDS | _DATE_WORDS if field and field.kind.name in ("date", "datetime") else _WORDS


def filter_choices(site: SiteSchema, content_type: Definition) -> list[dict[str, Any]]:
    """What "Add a filter" offers: each field with the tests and the control that suit it."""
    return [
        {
            "path": f"{field.name}.{locale}".rstrip("."),
            "label": field.label_in(locale),
            "kind": field.kind.name,
            "tests": [(lookup, _words(field)[lookup]) for lookup in _lookups(field)]
            + [
                (test, words)
                for test, (lookup, _, words) in _STATES.items()
                if lookup != "stale" or locale not in ("", site.default_locale)
            ],
            "choices": field.options.get("choices", []),
            "to": ",".join(field.kind.targets(field.options)),
        }
        for field in content_type.fields
        for locale in site.locales_of(field)
    ]


def translation_choices(site: SiteSchema, content_type: Definition) -> dict[str, str]:
    return {
        f"{locale}:{state}": f"{locale}: {words}"
        for locale in site.locales
        if is_translated(site, content_type) and locale != site.default_locale
        for state, words in TRANSLATION_STATES.items()
    }


def _lookups(field: Field) -> tuple[str, ...]:
    if field.kind.index is None:
        return ()
    if isinstance(field.kind, BaseTextKind):
        return ("icontains", "exact")
    return (
        ("exact", "gte", "lte", "gt", "lt")
        if field.kind.name in ("integer", "decimal", "date", "datetime")
        else ("exact",)
    )
