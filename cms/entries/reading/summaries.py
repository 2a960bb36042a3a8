"""Summaries: counting, grouping and summing what the actor may read, in the database."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.paging import Page, Paging, decode_cursor, encode_cursor, take_within_bytes
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import parse_field_in_locale
from cms.entries.reading.exact_aggregates import EXACT, exact_aggregate
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.references import parse_reference_step
from cms.entries.reading.serializing import ReadOptions, view_for
from cms.entries.reading.summary_sql import SummaryField, fetch_groups
from cms.schema.definition import Definition
from cms.schema.facts import name_facts
from cms.schema.field import Field
from cms.schema.kinds.numbers import EXACT_DIGITS, BaseNumberKind
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

MOST_GROUP_FIELDS = 3
MOST_MEASURES = 10
_MEASURE = re.compile(r"(sum|avg|min|max)\(([^()*]+)(?:\*([^()*]+))?\)", re.IGNORECASE)
_TIME_KINDS = ("date", "datetime")


@dataclass(frozen=True)
class Measure:
    # One aggregate, or for an average its sum and its count.
    aggregates: tuple[str, ...]
    is_time: bool = False

    def cell(self, found: Sequence[Any]) -> Any:
        if found[0] is None or self.is_time:
            return found[0]
        total = Decimal(str(found[0]))
        return _as_json(Context(prec=EXACT_DIGITS).divide(total, found[1]) if len(found) > 1 else total)


def summarize_entries(
    actor: Actor,
    site: SiteSchema,
    content_type: Definition,
    filters: Mapping[str, Any],
    paging: Paging,
    *,
    group_by: Sequence[str] = (),
    measures: Sequence[str] = (),
    read_options: ReadOptions,
) -> Page:
    """One row for each group, in the order of its values. `filters` are a list's."""
    readable = ReadableType.of(actor, site, content_type)
    view, locale = view_for(actor, content_type, read_options.view), read_options.locale
    read_options.check(site, readable.seen)
    if "sort" in filters:
        raise Invalid.at("sort", "A summary's rows are in the order of `group_by`.")
    if len(group_by) > MOST_GROUP_FIELDS:
        raise Invalid.at("group_by", f"Group by at most {MOST_GROUP_FIELDS} fields.")
    if len(measures) > MOST_MEASURES:
        raise Invalid.at("measure", f"Ask for at most {MOST_MEASURES} measures.")
    plan = EntryFilterSet(filters, actor=actor, readable=readable, view=view, locale=locale).query_plan()
    group_by, measures = list(dict.fromkeys(group_by)), list(dict.fromkeys(measures or ["count"]))
    parser = _SummaryParser(actor, readable, locale)
    groups = [parser.group(name) for name in group_by]
    measured = [parser.measure(text) for text in measures]

    name = f"summary/{content_type.id}/{view}/{locale}/{group_by}"
    start = decode_cursor(paging.cursor, name) if paging.cursor else 0
    aggregates = [each for measure in measured for each in measure.aggregates]
    fields = list(parser.fields.values())
    found = fetch_groups(plan, fields, len(groups), aggregates, slice(start, start + paging.limit + 1))

    def show(row: Sequence[Any]) -> list[Any]:
        values = iter(row)
        keys = [_group_value(site, field, next(values)) for field in groups]
        return keys + [each.cell([next(values) for _ in each.aggregates]) for each in measured]

    rows = take_within_bytes(map(show, found[: paging.limit]), paging.max_bytes)
    cursor = encode_cursor(start + len(rows), name) if len(rows) < len(found) else None
    return Page(rows, cursor, plan.count(paging.max_count) if paging.count else None, [*group_by, *measures])


class _SummaryParser:
    """Gathers the fields that a summary names. Each is joined once, however often it is named."""

    def __init__(self, actor: Actor, readable: ReadableType, locale: str | None) -> None:
        self.actor, self.readable, self.locale = actor, readable, locale
        self.fields: dict[str, SummaryField] = {}

    def group(self, name: str) -> Field:
        field = self._add("group_by", name).field
        if field.kind.index is None or field.kind.is_formatted:
            raise Invalid.at(
                "group_by", f"{quoted(name)} is a {quoted(field.kind.name)} field, which cannot group."
            )
        if sum(each.many for each in self.fields.values()) > 1:
            raise Invalid.at("group_by", "Group by at most one field that holds a list.")
        return field

    def measure(self, text: str) -> Measure:
        bare = "".join(text.split())
        if bare.lower() in ("count", "count(*)", "count()"):
            return Measure(("count(*)",))
        if not (parts := _MEASURE.fullmatch(bare)):
            raise Invalid.at(
                "measure",
                f"{quoted(text)} is no measure. Use `count`, or `sum`, `avg`, `min` or `max` of a field or of a "
                "product of two: `sum(price*stock)`.",
            )
        function, names = parts[1].lower(), [name for name in parts.groups()[1:] if name]
        sources = [self._add("measure", name) for name in names]
        columns = [f"f{list(self.fields).index(name)}.value" for name in names]
        is_extreme = function in ("min", "max") and len(names) == 1
        for name, each in zip(names, sources, strict=True):
            kind = each.field.kind
            if each.many or not (
                isinstance(kind, BaseNumberKind) or (is_extreme and kind.name in _TIME_KINDS)
            ):
                raise Invalid.at(
                    "measure",
                    f"{quoted(name)} does not hold one number.",
                )
        if is_extreme:
            return Measure((f"{function}({columns[0]})",), sources[0].field.kind.name in _TIME_KINDS)
        factors = [(column, each.field.kind.name) for column, each in zip(columns, sources, strict=True)]
        if function == "avg":
            return Measure((exact_aggregate("sum", factors), f"count({columns[0]} + {columns[-1]})"))
        return Measure((exact_aggregate(function, factors),))

    def _add(self, parameter: str, name: str) -> SummaryField:
        try:
            self.fields[name] = self._parse(name.removeprefix("data."))
        except Invalid as invalid:
            raise Invalid.at(parameter, invalid.detail) from None
        return self.fields[name]

    def _parse(self, path: str) -> SummaryField:
        site = self.readable.site
        step = parse_reference_step(self.actor, self.readable, path, self.locale)
        if step is None:
            return SummaryField(parse_field_in_locale(site, self.readable.seen, path, self.locale))
        targets = [
            (each, parse_field_in_locale(site, each.seen, step.path, self.locale)) for each in step.targets
        ]
        if len({slot.field.kind.name for _, slot in targets}) > 1:
            raise Invalid.at("", f"{quoted(path)} is not of one kind in all the types that it reaches.")
        return SummaryField(step.reference, targets)


def _group_value(site: SiteSchema, field: Field, value: Any) -> Any:
    if isinstance(value, str):
        return name_facts(value, site.field_names) if field.kind.is_prose else value
    if value is None:
        return None
    return bool(value) if field.kind.name == "boolean" else _as_json(Decimal(str(value)))


def _as_json(number: Decimal) -> int | float | str:
    """As text where a JSON reader's double would lose a digit."""
    if abs(number) <= limits.SAFE_INTEGER and Decimal(repr(float(number))) == number:
        return int(number) if number == int(number) else float(number)
    return f"{number.normalize(EXACT):f}"
