"""Reading a list's filters and sort, on django-filter. The filters are made from the definition."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import django_filters
from django import forms

from cms.core import limits
from cms.core.actor import Actor
from cms.core.db.sql import to_db_datetime
from cms.core.errors import FieldError, Invalid
from cms.core.ids import is_id
from cms.entries.models import Entry
from cms.entries.readable import ReadableType
from cms.entries.reading.conditions import (
    LIST_LOOKUPS,
    FieldCondition,
    FieldInLocale,
    items_sent,
    parse_condition,
    parse_field_in_locale,
)
from cms.entries.reading.days import bound_of, time_span
from cms.entries.reading.query_planner import EntryQueryPlan, entries_with_ids
from cms.entries.reading.readable_sql import restrict_query_plan
from cms.entries.reading.references import parse_reference_step, readable_targets, view_of_target
from cms.entries.reading.snapshots import DRAFT_REPEATS_LIVE
from cms.entries.reading.stale_translations import TRANSLATION_STATES, is_stale, needs_translating
from cms.entries.reading.value_sql import OPERATORS, Sql, compose_sql, join_sql
from cms.schema.definition import Definition
from cms.wording import did_you_mean, listed, quoted

_MOST_FILTERS = 20
# The filter set only reads parameters: `EntryQueryPlan` finds the rows.
_NO_ROWS = Entry.objects.none()
_STATUSES = {
    "draft": "e.live_id IS NULL",
    "live": f"(e.live_id = e.draft_id OR {DRAFT_REPEATS_LIVE})",
    # Spelled as its index is.
    "changed": f"(e.live_id < e.draft_id OR e.live_id > e.draft_id) AND NOT {DRAFT_REPEATS_LIVE}",
}
# Ids are in order of creation.
_OWN_ORDERS = {
    "created_at": None,
    "updated_at": "updated_at",
    "published_at": "published_at",
    "first_published_at": "first_published_at",
}
_TIME_FILTERS = {
    name + ending
    for name in _OWN_ORDERS
    for ending in ("", *(f"__{each}" for each in (*OPERATORS, "in", "ne")))
}
_NEGATED = {"ne": "exact", "outside": "within"}
# By parameter. Given the filter set and what was sent, each selects `entry_id`.
FURTHER_FILTERS: dict[str, Callable[["EntryFilterSet", Any], Sql]] = {}


class EntrySet(NamedTuple):
    """A filter that selects `entry_id`, where others test the entry's row."""

    query: Sql


class ParsedField(forms.Field):
    """Unlike Django's own fields it never takes an empty value for no filter."""

    def __init__(self, *, parse: Callable[[Any], Any], **options: Any) -> None:
        super().__init__(**options)
        self.parse = parse

    def clean(self, value: Any) -> Any:
        try:
            return self.parse(value)
        except Invalid as invalid:
            raise forms.ValidationError(invalid.detail) from None


class ParsedFilter(django_filters.Filter):
    field_class = ParsedField


class EntryFilterSet(django_filters.FilterSet):
    """`data` holds parameters as REST spells them."""

    def __init__(
        self,
        data: Mapping[str, Any],
        *,
        actor: Actor,
        readable: ReadableType,
        view: str,
        locale: str | None = None,
        fallback: bool = False,
    ) -> None:
        super().__init__(data, _NO_ROWS)
        self.readable, self.site, self.seen = readable, readable.site, readable.seen
        self.actor, self.view, self.locale, self.fallback = actor, view, locale, fallback
        if len(data) > _MOST_FILTERS:
            raise Invalid.at("", f"Use at most {_MOST_FILTERS} filters.")
        self.filters = {name: ParsedFilter(name, label=name, parse=self._parser(name)) for name in data}

    @cached_property
    def form(self) -> forms.Form:
        """django-filter would make a class for it, and copy every field, at each request."""
        form = forms.Form(self.data)
        form.fields = {name: each.field for name, each in self.filters.items()}
        return form

    def query_plan(self) -> EntryQueryPlan:
        if not self.is_valid():
            raise Invalid([FieldError(name[:200], errors[0]) for name, errors in self.errors.items()])
        found = dict(self.form.cleaned_data)
        selection = EntryQueryPlan(self.seen.id, self.view, *found.pop("sort", ()))
        for name, each in found.items():
            if name in ("id__in", *FURTHER_FILTERS):
                selection.sets.append(each)
            else:
                _narrow(selection, each)
        restrict_query_plan(selection, self.readable)
        return selection

    def _data_filter(self, name: str, sent: Any) -> FieldCondition | Sql | EntrySet:
        path, split, lookup = name.partition("__")
        step = parse_reference_step(self.actor, self.readable, path, self.locale, fallback=self.fallback)
        if step is None:
            return self._own_filter(self.readable, self.view, name, sent)
        targets = []
        for target in step.targets:
            plan = EntryQueryPlan(target.id, view_of_target(target, self.view))
            _narrow(plan, self._own_filter(target, plan.view, step.path + split + lookup, sent))
            restrict_query_plan(plan, target)
            targets.append(plan)
        return EntrySet(EntryQueryPlan(self.seen.id, self.view).referring_to(step.reference, targets))

    def _own_filter(self, readable: ReadableType, view: str, name: str, sent: Any) -> FieldCondition | Sql:
        condition = parse_condition(
            self.site,
            readable.seen,
            name,
            sent,
            self.locale,
            LIST_LOOKUPS,
            fallback=self.fallback,
            whole_days=True,
        )
        plan, default = EntryQueryPlan(readable.id, view), self.site.default_locale
        if condition.lookup in _NEGATED:
            return compose_sql("NOT {}", plan.meets(replace(condition, lookup=_NEGATED[condition.lookup])))
        if condition.lookup != "stale":
            return condition
        _check_reads_history(readable)
        if condition.slot.locale in ("", default):
            raise Invalid.at(
                "",
                f"`stale` is for a localized field in a locale other than {quoted(default)}: `FIELD.LOCALE__stale`.",
            )
        return compose_sql("{}" if condition.operand else "NOT {}", is_stale(plan, self.site, condition.slot))

    def _parser(self, name: str) -> Callable[[Any], Any]:
        if name.startswith("data."):
            return partial(self._data_filter, name.removeprefix("data."))
        if name in _TIME_FILTERS:
            return partial(self._time_filter, self._own_column(name))
        own: dict[str, Callable[[Any], Any]] = {"status": self._status, "id__in": _ids, "sort": self._sort}
        own["translation"] = self._translation
        own |= {key: partial(each, self) for key, each in FURTHER_FILTERS.items()}
        if name not in own:
            known = [
                *own,
                *(f"data.{field.name}" for field in self.seen.fields),
                "limit",
                "cursor",
                "count",
                "fields",
            ]
            raise Invalid.at(name[:200], f"Unknown parameter {quoted(name)}. {did_you_mean(name, known)}")
        return own[name]

    def _time_filter(self, name: str, sent: Any) -> Sql:
        column, _, lookup = name.partition("__")
        spans = [time_span(each, self.site.timezone) for each in items_sent(lookup, sent)]
        if lookup in ("gt", "gte", "lt", "lte"):
            test = Sql(f"e.{column} {OPERATORS[lookup]} %s", [to_db_datetime(bound_of(lookup, spans[0]))])
        else:
            within = (Sql(f"e.{column} BETWEEN %s AND %s", [*map(to_db_datetime, each)]) for each in spans)
            test = join_sql("OR", within)
        if column == "published_at":
            # An entry that was unpublished keeps the column, and is shown without the time.
            test = compose_sql("({}) AND e.live_id IS NOT NULL", test)
        return compose_sql("({}) IS NOT TRUE" if lookup == "ne" else "({})", test)

    def _sort(self, sent: Any) -> tuple[FieldInLocale | str | Sql | None, bool]:
        name = str(sent).removeprefix("-")
        if name in _OWN_ORDERS:
            return _OWN_ORDERS[self._own_column(name)], name != sent
        if not name.startswith("data.") or "," in name:
            raise Invalid.at(
                "", f"Sort by one of {listed([*_OWN_ORDERS, 'data.FIELD'])}, with `-` to reverse it."
            )
        path = name.removeprefix("data.").removesuffix("__title")
        slot = parse_field_in_locale(self.site, self.seen, path, self.locale, fallback=self.fallback)
        if slot.field.many or slot.field.kind.index is None:
            raise Invalid.at(
                "", f"{quoted(slot.field.name)} does not hold one simple value, so it cannot be sorted on."
            )
        return self._title_order(slot) if name.endswith("__title") else slot, name != sent

    def _title_order(self, reference: FieldInLocale) -> Sql:
        """An entry or a title that the actor may not read sorts as an empty reference does."""
        if not reference.field.kind.is_link:
            raise Invalid.at("", f"`__title` is for references, and {quoted(reference.field.name)} is none.")
        targets = []
        for target in readable_targets(self.actor, self.site, reference.field):
            if (title := target.seen.title_field) and not title.many:
                plan = EntryQueryPlan(target.id, view_of_target(target, self.view))
                restrict_query_plan(plan, target)
                locale = self.locale if self.fallback else None
                slot = parse_field_in_locale(
                    self.site, target.seen, title.name, locale, fallback=self.fallback
                )
                targets.append((plan, slot))
        return EntryQueryPlan(self.seen.id, self.view).text_referred_to(reference, targets)

    def _translation(self, sent: Any) -> Sql:
        locale, _, state = str(sent).partition(":")
        if (
            locale not in self.site.locales
            or locale == self.site.default_locale
            or state not in TRANSLATION_STATES
        ):
            raise Invalid.at(
                "", f"Give a locale other than the default, a colon, and one of {listed(TRANSLATION_STATES)}."
            )
        if state != "missing":
            _check_reads_history(self.readable)
        plan = EntryQueryPlan(self.seen.id, self.view)
        slots = [FieldInLocale(each, locale) for each in self.seen.fields if each.localized]
        tests = [needs_translating(plan, self.site, each, state) for each in slots]
        return compose_sql("({})", join_sql("OR", [Sql("1 = 0"), *tests]))

    def _own_column(self, name: str) -> str:
        """To a live-only reader, an entry was last updated when it was published."""
        return name.replace("updated_at", "published_at") if self.readable.live_only else name

    def _status(self, sent: Any) -> Sql:
        if not isinstance(sent, str) or sent not in _STATUSES:
            raise Invalid.at("", f"Unknown status {quoted(sent)}. Choose from: {listed(_STATUSES)}.")
        if self.readable.live_only:
            return Sql("1 = 1" if sent == "live" else "1 = 0")
        return Sql(_STATUSES[sent])


def filter_parameters(filters: Mapping[str, Any], seen: Definition) -> dict[str, Any]:
    """A tool's or a rule's `filter` as REST spells it. There the prefix `data.` is optional."""
    parameters = {parameter_name(name, seen): value for name, value in filters.items()}
    if len(parameters) < len(filters):
        raise Invalid.at("filter", "A filter is given twice, with and without `data.`.")
    return parameters


def parameter_name(name: str, seen: Definition) -> str:
    head = name.partition("__")[0]
    is_own = (
        head in ("id", "status", "translation", *_OWN_ORDERS, *FURTHER_FILTERS) and head not in seen.by_name
    )
    return name if is_own or name.startswith("data.") else f"data.{name}"


def _check_reads_history(readable: ReadableType) -> None:
    if readable.live_only:
        raise Invalid.at("", "`stale` comes from an entry's history, and you may read only what is live.")


def _narrow(plan: EntryQueryPlan, parsed: FieldCondition | Sql | EntrySet) -> None:
    if isinstance(parsed, FieldCondition):
        plan.conditions.append(parsed)
    elif isinstance(parsed, EntrySet):
        plan.sets.append(parsed.query)
    else:
        plan.tests.append(parsed)


def _ids(sent: Any) -> Sql:
    ids = sent.split(",") if isinstance(sent, str) else sent
    if not isinstance(ids, list) or not 0 < len(ids) <= limits.PAGE_SIZE:
        raise Invalid.at("", f"Give 1 to {limits.PAGE_SIZE} entry ids.")
    for each in ids:
        if not is_id(each):
            raise Invalid.at("", f"{quoted(each)} is not an entry id.")
    return entries_with_ids(ids)
