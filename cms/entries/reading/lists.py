"""Lists of entries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.db.models import Value as Constant
from django.db.models.functions import Concat, Left, Length, StrIndex

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.core.db.sql import fetch_all, from_db_datetime
from cms.core.ids import is_id
from cms.core.paging import KeysetPaginator, OffsetRows, Page, Paging, RowSource, paginate
from cms.entries.models import DRAFT, LIVE, Entry, Value
from cms.entries.readable import ReadableType, check_reads_drafts, get_readable_types
from cms.entries.reading.columns import Columns
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.entry_selection import MatchedEntry
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.serializing import DEFAULT_READ_OPTIONS, ReadOptions, serialize_entries, view_for
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.entries.reading.steady_walk import SteadyWalk, WalkUpToNow
from cms.entries.text_keys import INDEXED_CHARACTERS, MARK, fold_letters
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

# SQLite joins at most 500 selects.
_TYPES_IN_A_QUERY = 400
_WORDS_IN_A_NAME = 8


class MatchDetails(NamedTuple):
    """Members that say why an entry matched a filter."""

    members: tuple[str, ...]
    # Their values, for each entry of a page, given also the view and what was sent.
    find: Callable[[Actor, SiteSchema, Sequence[Snapshot], str, Any], Iterator[tuple[Any, ...]]]


# By the parameter of one of the `FURTHER_FILTERS`.
MATCH_DETAILS: dict[str, MatchDetails] = {}


def list_entries(
    actor: Actor,
    site: SiteSchema,
    content_type: Definition,
    filters: Mapping[str, Any],
    paging: Paging,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    columns: Sequence[str] | None = None,
    *,
    cacheable: bool = False,
    offset: int = 0,
    amend: Callable[[EntryFilterSet, EntryQueryPlan], RowSource] | None = None,
) -> Page:
    """`filters` are as REST spells them: `{"data.price__gte": 10, "status": "live", "sort": "-data.price"}`.

    A `cacheable` page has no time in its cursor, so it follows the order as it now is. `offset` passes over so many
    entries before the first page. `amend` gives a preview's rows in place of the plan's.
    """
    readable = ReadableType.of(actor, site, content_type)
    view = view_for(actor, content_type, read_options.view)
    read_options = read_options if read_options.view else replace(read_options, view=view)
    read_options.check(site, readable.seen)
    filter_set = EntryFilterSet(
        filters,
        actor=actor,
        readable=readable,
        view=view,
        locale=read_options.locale,
        fallback=read_options.fallback,
    )
    plan = filter_set.query_plan()
    found: RowSource = amend(filter_set, plan) if amend else plan
    is_amended = found is not plan
    if not cacheable and isinstance(plan.order, FieldInLocale):
        found = SteadyWalk(actor, site, plan, plan.order)
    elif (
        not cacheable
        and isinstance(plan.order, str)
        and (not plan.descending or plan.order == "published_at")
    ):
        found = WalkUpToNow(plan, plan.order)
    if offset:
        found = OffsetRows(found, offset)
    # What a cursor's position means depends on all of these.
    reshaped = content_type.reshapes[-1].revision if content_type.reshapes else 0
    name = f"entries/{content_type.id}/{reshaped}/{read_options.view}/{read_options.locale}/{filters.get('sort')}"
    if isinstance(plan.order, FieldInLocale) and plan.order.fallbacks:
        name += f"/{plan.order.fallbacks}"
    name += "/amended" * is_amended
    # Delivery resolves its entries, and shows no more than them.
    explained = [key for key in MATCH_DETAILS if key in filters and not read_options.resolved]

    def details(entries: list[Snapshot]) -> list[dict[str, Any]]:
        if "id__in" in filters:
            actor.entries_read.update(each.id for each in entries)
        found: list[dict[str, Any]] = [{} for _ in entries]
        for key in explained:
            members, find = MATCH_DETAILS[key]
            for each, values in zip(found, find(actor, site, entries, view, filters[key]), strict=True):
                each.update(zip(members, values, strict=True))
        return found

    if columns is None:
        return paginate(
            found,
            paging,
            lambda rows: _show(actor, site, [row.entry for row in rows], read_options, details),
            name=name,
        )
    table = Columns(actor, readable, columns, read_options)
    table.add_members([member for key in explained for member in MATCH_DETAILS[key].members])

    def show_rows(rows: list[MatchedEntry]) -> Iterator[list[Any] | None]:
        documents = _show(actor, site, [row.entry for row in rows], table.read_options, details)
        return (table.row(each) if each else None for each in documents)

    return replace(paginate(found, paging, show_rows, name=name), columns=table.names)


def list_deleted(
    actor: Actor, site: SiteSchema, paging: Paging, content_type: Definition | None = None
) -> Page:
    deleted = Entry.objects.filter(site_id=site.id, deleted=True).with_readable_history(actor, site)
    if content_type:
        check_reads_drafts(actor, content_type)
        deleted = deleted.filter(content_type_id=content_type.id)
    paginator = KeysetPaginator(deleted.values_list("id", named=True), descending=True)
    return paginate(
        paginator,
        paging,
        lambda rows: _show(actor, site, [row.id for row in rows], DEFAULT_READ_OPTIONS),
        name=f"deleted/{site.id}",
    )


def recently_edited(
    actor: Actor, site: SiteSchema, limit: int, types: Sequence[Definition] | None = None
) -> list[Snapshot]:
    """The drafts that were written last, newest first."""
    wanted = [each for each in get_readable_types(actor, site) if types is None or each.content_type in types]
    readable = [each.id for each in wanted if not each.limit]
    # One short walk down each type's index, where sorting them together would read every entry.
    newest = """SELECT * FROM (SELECT id, updated_at FROM entries_entry WHERE content_type_id = %s AND NOT deleted
                ORDER BY updated_at DESC, id DESC LIMIT %s) AS newest"""
    rows = []
    for some in batched(readable, _TYPES_IN_A_QUERY):
        rows += fetch_all(
            " UNION ALL ".join([newest] * len(some)), [n for each in some for n in (each, limit)]
        )
    times = [(from_db_datetime(at), entry_id) for entry_id, at in rows]
    if limited := [each.id for each in wanted if each.limit and not each.live_only]:
        entries = Entry.objects.filter(content_type_id__in=limited).listed_for(actor, site)
        times += entries.order_by("-updated_at", "-id").values_list("updated_at", "id")[:limit]
    ids = [entry_id for _, entry_id in sorted(times, reverse=True)[:limit]]
    found = load_snapshots(actor, site, ids)
    return [found[each] for each in ids if each in found]


def find_entries_by_title(
    actor: Actor, site: SiteSchema, limit: int, types: Sequence[Definition], text: str
) -> list[Snapshot]:
    """Drafts with this id, or whose title or key holds each of these words, shortest first. For pickers."""
    wanted = [each for each in get_readable_types(actor, site) if each.content_type in types]
    naming: dict[str, list[str]] = {DRAFT: [], LIVE: []}
    for each in wanted:
        fields = (each.seen.title_field, each.seen.key_field)
        naming[LIVE if each.live_only else DRAFT] += [field.id for field in fields if field]
    names = Q(view=DRAFT, field__in=naming[DRAFT]) | Q(view=LIVE, field__in=naming[LIVE])
    words = [
        Q(text__contains=each, letters__contains=each)
        for each in fold_letters(text[:INDEXED_CHARACTERS]).split()[:_WORDS_IN_A_NAME]
    ]
    letters = Left("text", StrIndex(Concat("text", Constant(MARK)), Constant(MARK)) - 1)
    rows = Value.objects.alias(letters=letters).filter(names, *words, text__isnull=False)
    if any(each.limit for each in wanted):
        rows = rows.readable_by(actor, site)
    matches = rows.order_by(Length("letters"), "text").values_list("entry_id", flat=True)[:limit]
    ids = [text] if is_id(text) else list(matches)
    found = load_snapshots(actor, site, ids)
    in_order = (found[each] for each in dict.fromkeys(ids) if each in found)
    return [each for each in in_order if each.content_type in types and not each.deleted]


def count_entries(actor: Actor, site: SiteSchema) -> dict[int, int]:
    """By type id, without the deleted ones."""
    entries = Entry.objects.listed_for(actor, site)
    return dict(entries.values_list("content_type_id").annotate(Count("id")))


def _show(
    actor: Actor,
    site: SiteSchema,
    ids: list[str],
    read_options: ReadOptions,
    details: Callable[[list[Snapshot]], list[dict[str, Any]]] = lambda entries: [{}] * len(entries),
) -> Iterator[dict[str, Any] | None]:
    found = load_snapshots(actor, site, ids, read_options.view or DRAFT)
    entries = [found[each] for each in ids if each in found]
    documents, why = serialize_entries(actor, site, entries, read_options), iter(details(entries))
    # One that was unpublished between the two queries keeps its place in the page, but is not shown.
    return (next(documents) | next(why) if each in found else None for each in ids)
