"""A condition on a field's value, such as `price__gte=10`. Filters and a grant's `where` spell it alike."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cms.core import limits
from cms.core.errors import Invalid
from cms.core.strict_json import check_json
from cms.entries.reading.days import bound_of, is_day, time_span
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds import FIELD_KINDS
from cms.schema.kinds.texts import BaseTextKind
from cms.schema.site_schema import SiteSchema
from cms.wording import did_you_mean, listed, quoted

LOOKUPS = ("exact", "in", "gt", "gte", "lt", "lte", "contains", "isnull")
# A grant's conditions do not take these.
LIST_LOOKUPS = (*LOOKUPS, "icontains", "ne", "stale")
_LONGEST_PATTERN = 200


@dataclass(frozen=True)
class FieldInLocale:
    """One field in one locale, which is "" if it is not localized."""

    field: Field
    locale: str
    # The locales that stand in, in order, where it has no value or an empty one.
    fallbacks: tuple[str, ...] = ()

    @property
    def locales(self) -> tuple[str, ...]:
        return self.locale, *self.fallbacks

    @property
    def key(self) -> tuple[str, str]:
        return self.field.id, self.locale


@dataclass(frozen=True)
class FieldCondition:
    slot: FieldInLocale
    lookup: str
    # A cleaned value; a list of them for `in`; a boolean for `isnull`; first and last keys for `within`.
    operand: Any

    @property
    def is_search(self) -> bool:
        return self.lookup in ("contains", "icontains")

    @property
    def compared(self) -> Any:
        """The operand in the form in which items are compared."""
        kind = self.slot.field.kind
        if self.lookup in ("isnull", "contains", "icontains", "within"):
            return self.operand
        return [kind.key(each) for each in self.operand] if self.lookup == "in" else kind.key(self.operand)


def parse_field_in_locale(
    site: SiteSchema, seen: Definition, path: str, locale: str | None = None, *, fallback: bool = False
) -> FieldInLocale:
    """`price`, or `title.de`. A localized field without a locale is read in `locale`, or else the default.

    With `fallback`, that is as delivery shows it in `locale`.
    """
    name, dot, named_locale = path.partition(".")
    field = seen.by_name.get(name)
    if field is None:
        raise Invalid.at(
            "", f"{quoted(seen.name)} has no field {quoted(name)}. {did_you_mean(name, seen.by_name)}"
        )
    if dot and not field.localized:
        raise Invalid.at("", f"{quoted(name)} is not localized, and only top-level fields can be named here.")
    if dot:
        site.check_locale(named_locale, "")
    if fallback and locale and field.localized and not dot:
        return FieldInLocale(field, locale, site.locale_chain(locale)[1:])
    return FieldInLocale(field, (named_locale or locale or site.default_locale) if field.localized else "")


def parse_condition(
    site: SiteSchema,
    seen: Definition,
    name: str,
    sent: Any,
    locale: str | None = None,
    lookups: tuple[str, ...] = LOOKUPS,
    *,
    fallback: bool = False,
    whole_days: bool = False,
) -> FieldCondition:
    """`sent` is a JSON value, or text that spells one. With `whole_days`, a bare date is a day in the site's zone."""
    check_json(sent)
    path, split, lookup = name.partition("__")
    slot = parse_field_in_locale(site, seen, path, locale, fallback=fallback)
    field, lookup = slot.field, lookup if split else "exact"
    if lookup not in lookups:
        raise Invalid.at("", f"Unknown lookup {quoted(lookup)}. Choose from: {listed(lookups)}.")
    if lookup in ("isnull", "stale"):
        flag = FIELD_KINDS["boolean"]
        return FieldCondition(
            slot, lookup, flag.clean(flag.from_text(sent) if isinstance(sent, str) else sent, {})
        )
    if field.kind.index is None:
        raise Invalid.at("", f"A {quoted(field.kind.name)} field takes only `isnull`.")
    if lookup in ("contains", "icontains"):
        if isinstance(field.kind, BaseTextKind) or (field.kind.name == "choice" and not field.many):
            if not isinstance(sent, str) or not sent:
                raise Invalid.at("", f"{quoted(lookup)} needs some text to look for.")
            if lookup == "icontains" and len(sent) > _LONGEST_PATTERN:
                raise Invalid.at("", f"Look for at most {_LONGEST_PATTERN} characters.")
            return FieldCondition(slot, lookup, sent)
        if not field.many:
            raise Invalid.at(
                "", f"{quoted(lookup)} is for text and lists, and {quoted(field.name)} is neither."
            )
        lookup = "exact"
    items = items_sent(lookup, sent)
    if whole_days and field.kind.name == "datetime" and any(map(is_day, items)):
        return _on_days(slot, lookup, [time_span(each, site.timezone) for each in items])
    operands = [_operand(field, each, lookup) for each in items]
    return FieldCondition(slot, lookup, operands if lookup == "in" else operands[0])


def items_sent(lookup: str, sent: Any) -> list[Any]:
    """One, or for `in` those of a list or of a text with commas."""
    items = [sent] if lookup != "in" else sent.split(",") if isinstance(sent, str) else sent
    if not isinstance(items, list) or not 0 < len(items) <= limits.PAGE_SIZE:
        raise Invalid.at("", f"`in` takes a list of 1 to {limits.PAGE_SIZE} values.")
    return items


def _on_days(slot: FieldInLocale, lookup: str, spans: list[tuple[datetime, datetime]]) -> FieldCondition:
    if lookup not in ("exact", "in", "ne"):
        return FieldCondition(slot, lookup, bound_of(lookup, spans[0]).isoformat())
    keys = [[slot.field.kind.key(each.isoformat()) for each in span] for span in spans]
    return FieldCondition(slot, "outside" if lookup == "ne" else "within", keys)


def _operand(field: Field, sent: Any, lookup: str) -> Any:
    kind = (
        FIELD_KINDS["decimal"]
        if field.kind.name == "integer" and lookup not in ("exact", "in", "ne")
        else field.kind
    )
    if isinstance(kind, BaseTextKind):
        kind = FIELD_KINDS["text"]
    # A choice is checked against its list, so that a mistyped one is an error and not an empty page.
    options = field.options if kind.name == "choice" else {}
    return kind.clean(kind.from_text(sent) if isinstance(sent, str) else sent, options)
