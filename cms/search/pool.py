"""What one question is asked of. Every query for it starts here, so the scope comes before any ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.entries.models import DRAFT, LIVE
from cms.entries.readable import ReadableType, get_readable_types
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.readable_sql import readable_condition
from cms.entries.reading.serializing import view_for
from cms.entries.reading.value_sql import Sql, compose_sql, join_sql
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema
from cms.search.fields import passage_fields
from cms.search.index_sql import NOTHING, any_of, in_fields, languages_of
from cms.wording import quoted

_ANY = Sql("1 = 1")


class PassagePool:
    """Its conditions test a row with the alias `held`."""

    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        types: Sequence[Definition] | None = None,
        *,
        view: str | None = None,
        locale: str | None = None,
        filters: Mapping[str, Any] | None = None,
    ) -> None:
        """With no `types`, all that the actor may read. `filters` are as a list takes them."""
        actor.check_site(site.slug)
        self.actor, self.site, self.locale = actor, site, locale
        if types is not None and len(types) == 1:
            self.types, view = [ReadableType.of(actor, site, types[0])], view_for(actor, types[0], view)
        else:
            self.types = [
                e for e in get_readable_types(actor, site) if types is None or e.content_type in types
            ]
        self.view = str(view or DRAFT)
        site.check_locale(locale)
        self.chain = None if locale is None else site.locale_chain(locale)
        self.languages = languages_of(site, self.chain)
        # By type id, and by view.
        self.fields = {each.id: passage_fields(each.seen) for each in self.types}
        self.field_ids: dict[str, list[str]] = {}
        for each in self.types:
            self.field_ids.setdefault(self.view_of(each), []).extend(
                field.id for field in self.fields[each.id]
            )
        self.passes_filters = self._filter_test(filters or {}, has_type=types is not None)

    def view_of(self, readable: ReadableType) -> str:
        return LIVE if readable.live_only else self.view

    @cached_property
    def is_readable_entry(self) -> Sql:
        return readable_condition(self.types, self.view, "held.entry_id") or _ANY

    @cached_property
    def is_readable(self) -> Sql:
        return join_sql("AND", [in_fields(self.field_ids, self.chain), self.is_readable_entry])

    @cached_property
    def is_wanted(self) -> Sql:
        return join_sql("AND", [self.is_readable, self.passes_filters])

    def count_entries(self) -> Sql:
        """A query for how many are readable, whatever the filters."""
        tests = []
        for view, is_in_view in ((DRAFT, "NOT held.deleted"), (LIVE, "held.live_id IS NOT NULL")):
            if ids := [
                str(each.id) for each in self.types if self.view_of(each) == view and self.fields[each.id]
            ]:
                tests.append(Sql(f"held.content_type_id IN ({', '.join(ids)}) AND {is_in_view}"))
        readable = readable_condition(self.types, self.view, "held.id") or _ANY
        return compose_sql("SELECT count(*) FROM entries_entry held WHERE {} AND {}", any_of(tests), readable)

    def _filter_test(self, filters: Mapping[str, Any], *, has_type: bool) -> Sql:
        if not filters:
            return _ANY
        if not has_type and (name := next((each for each in filters if each.startswith("data.")), None)):
            raise Invalid.at(name[:200], "A filter on a field needs `type`.")
        if "sort" in filters:
            raise Invalid.at("sort", "Passages come best first, and take no `sort`.")
        if name := next((each for each in ("cursor", "count", "fields") if each in filters), None):
            raise Invalid.at(name, f"Passages come as one page of texts, and take no {quoted(name)}.")
        tests = []
        for each in self.types:
            plan = EntryFilterSet(
                filters,
                actor=self.actor,
                readable=each,
                view=self.view_of(each),
                locale=self.locale,
                fallback=True,
            ).query_plan()
            # Tested row by row, since a filter may match far more entries than the question does.
            one = replace(plan, sets=[Sql("SELECT held.entry_id AS entry_id"), *plan.sets]).matches()
            tests.append(compose_sql("(SELECT 1 FROM ({}) kept LIMIT 1) IS NOT NULL", one))
        return any_of(tests) if tests else NOTHING
