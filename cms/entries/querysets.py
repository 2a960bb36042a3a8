"""`Entry.objects.readable_by(actor)`, and the same for the rows that belong to an entry."""

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any, Self, TypeVar

from django.apps import apps
from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, StrIndex

from cms.core.actor import Actor
from cms.core.models import AppendOnlyQuerySet, Site
from cms.entries.readable import ReadableType, get_readable_types, matches_clauses
from cms.permissions.scope import Clause
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema, get_cached_site

M = TypeVar("M", bound=Model)
_NO_ROW = Q(pk__in=[])
_WHOLE_TEXT = Coalesce("long_text", "text", output_field=TextField())
_DRAFT, _LIVE = "draft", "live"


class ReadableQuerySet(QuerySet[M]):
    def readable_by(self, actor: Actor, site: SiteSchema | None = None) -> Self:
        """The rows that the actor may read, in this site or in all."""
        return self.filter(self._readable(_readable_in_sites(actor, site)))

    def _readable(self, types: list[ReadableType]) -> Q:
        raise NotImplementedError


class EntryQuerySet(ReadableQuerySet[M]):
    def _readable(self, types: list[ReadableType]) -> Q:
        return entry_filter(types, _DRAFT)

    def listed_for(self, actor: Actor, site: SiteSchema) -> Self:
        """The readable entries that are not deleted. Of a live-only type, those that are live."""
        types = get_readable_types(actor, site)
        live_only = Q(content_type_id__in=[each.id for each in types if each.live_only])
        return self.filter(entry_filter(types, _DRAFT, listed=True), Q(deleted=False) | live_only)

    def with_readable_history(self, actor: Actor, site: SiteSchema | None = None) -> Self:
        """The entries whose drafts, old versions and events the actor may know of."""
        types = [each for each in _readable_in_sites(actor, site) if not each.live_only]
        return self.filter(entry_filter(types, _DRAFT))


class VersionQuerySet(ReadableQuerySet[M], AppendOnlyQuerySet[M]):  # type: ignore[override]
    def _readable(self, types: list[ReadableType]) -> Q:
        """Old versions have no index, so under `read_where` each is read. Narrow the queryset first."""
        tests = [Q(entry__content_type_id__in=[each.id for each in types if not each.limit])]
        for each in types:
            if not each.limit:
                continue
            entries = _entries().filter(entry_filter([each], _DRAFT))
            if each.live_only:
                tests.append(Q(id__in=entries.values("live_id")))
            elif each.limit.where:
                versions = self.filter(entry__in=entries)
                tests.append(Q(id__in=list(_matching(each.content_type, each.limit.where, versions, "id"))))
            else:
                tests.append(Q(entry__in=entries))
        return reduce(operator.or_, tests)


class PublicationQuerySet(ReadableQuerySet[M], AppendOnlyQuerySet[M]):  # type: ignore[override]
    def _readable(self, types: list[ReadableType]) -> Q:
        with_history = [each for each in types if not each.live_only]
        return Q(entry__in=_entries().filter(entry_filter(with_history, _DRAFT)))


class IndexQuerySet(ReadableQuerySet[M]):
    """For rows that are derived from one field of an entry's draft or live version.

    A row that the two share may be readable in only one. So whoever tells a reader of its view must name that view.
    """

    def readable_in(self, view: str, actor: Actor, site: SiteSchema) -> Self:
        return self.filter(self._in_view(get_readable_types(actor, site), view))

    def with_readable_views(self, actor: Actor, site: SiteSchema) -> Self:
        """As `readable_by`. It adds `in_draft` and `in_live`: whether the row is in that view, and readable there."""
        types = get_readable_types(actor, site)
        views = {f"in_{view}": self._in_view(types, view) for view in (_DRAFT, _LIVE)}
        return self.filter(reduce(operator.or_, views.values())).annotate(**views)

    def _readable(self, types: list[ReadableType]) -> Q:
        return self._in_view(types, _DRAFT) | self._in_view(types, _LIVE)

    def _in_view(self, types: list[ReadableType], view: str) -> Q:
        types = [each for each in types if view == _LIVE or not each.live_only]
        tests = [self._in_fields([each.seen for each in types if not each.hides_entries])]
        for each in types:
            if each.hides_entries:
                entry = _entries().filter(entry_filter([each], view, listed=True), id=OuterRef("entry_id"))
                tests.append(self._in_fields([each.seen]) & Q(Exists(entry)))
        return Q(reduce(operator.or_, tests), view=view)

    def _in_fields(self, seen: list[Definition]) -> Q:
        return Q(field__in=[field_id for each in seen for field_id in each.by_id])


class ValueQuerySet(IndexQuerySet[M]):
    def with_whole_text(self) -> Self:
        """Adds `whole_text`, the text as it was written."""
        return self.annotate(whole_text=_WHOLE_TEXT)


class LinkQuerySet(IndexQuerySet[M]):
    def _in_fields(self, seen: list[Definition]) -> Q:
        whole = Q(content_type_id__in=[each.id for each in seen if not each.has_hidden_fields])
        return whole | super()._in_fields([each for each in seen if each.has_hidden_fields])


def entry_filter(types: list[ReadableType], view: str, *, listed: bool = False) -> Q:
    """The one predicate, for `Entry`. `listed` says that the caller wants only entries that are in the view."""
    unlimited = Q(content_type_id__in=[each.id for each in types if not each.limit])
    return reduce(
        operator.or_, (_within_limit(each, view, listed) for each in types if each.limit), unlimited
    )


def _within_limit(readable: ReadableType, view: str, listed: bool) -> Q:
    limit, test = readable.limit, Q(content_type_id=readable.id)
    if limit is None:
        return test
    if limit.entries is not None:
        test &= Q(id__in=sorted(limit.entries))
    is_live = limit.live_only or view == _LIVE
    if is_live:
        test &= Q(live__isnull=False)
    if limit.draft_where:
        draft_matches = Q(*(_meets(readable, each, _DRAFT) for each in limit.draft_where), deleted=False)
        if is_live or not listed:
            # A deleted draft has no rows in the index, so its data is read.
            deleted = _entries().filter(test, deleted=True, site_id=readable.site.id)
            drafts = apps.get_model("entries", "Version").objects.filter(id__in=deleted.values("draft_id"))
            ids = _matching(readable.content_type, limit.draft_where, drafts, "entry_id")
            draft_matches |= Q(id__in=list(ids))
        test &= draft_matches
    return Q(test, *(_meets(readable, each, _LIVE) for each in limit.where if is_live))


def _meets(readable: ReadableType, clause: Clause, view: str) -> Q:
    """`matches_clauses` in SQL, on the filter index."""
    field = readable.field_of(clause)
    if field is None:
        return _NO_ROW
    items = apps.get_model("entries", "Value").objects.filter(
        entry_id=OuterRef("id"), view=view, field=field.id, locale=clause.locale
    )
    if clause.lookup == "isnull":
        present = Exists(items.filter(Q(number__isnull=False) | Q(text__isnull=False)))
        return Q(~present if clause.compared else present)
    # A grant compares whole texts by code point, and `text` is only a key.
    if clause.lookup == "contains":
        # LIKE would ignore case on SQLite.
        return Q(Exists(items.alias(place=StrIndex(_WHOLE_TEXT, Value(clause.compared))).filter(place__gt=0)))
    items = items.alias(item=_WHOLE_TEXT if field.kind.index == "text" else F("number"))
    return Q(Exists(items.filter(**{f"item__{clause.lookup}": clause.compared})))


def _matching(
    content_type: Definition, clauses: tuple[Clause, ...], versions: QuerySet[Any], column: str
) -> Iterator[str]:
    for key, data, revision in versions.values_list(column, "data", "revision").iterator(chunk_size=100):
        if matches_clauses(content_type, clauses, content_type.upgrade(data, revision)):
            yield key


def _readable_in_sites(actor: Actor, site: SiteSchema | None) -> list[ReadableType]:
    sites = [site] if site else [get_cached_site(*row) for row in Site.objects.values_list("slug", "stamp")]
    return [readable for each in sites for readable in get_readable_types(actor, each)]


def _entries() -> QuerySet[Any]:
    # The models import this file for their managers.
    entries: QuerySet[Any] = apps.get_model("entries", "Entry").objects.all()
    return entries
