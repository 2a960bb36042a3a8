"""A page by its path, a tree of pages, and every live path, as a visitor may see them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from django.db.models import F
from pydantic import Field

from cms.core import limits
from cms.core.batches import batched
from cms.core.errors import Invalid, NotFound
from cms.core.ids import is_id
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.core.shapes import Shape
from cms.delivery.documents import Document, delivery_documents
from cms.delivery.previews.lists import PreviewedSitemap
from cms.delivery.queries import DeliveryQuery
from cms.delivery.visitor import Visitor
from cms.entries.models import LIVE
from cms.entries.paths.models import EntryPlace
from cms.entries.paths.planning import PagePlace, load_places, locales_shown
from cms.entries.reading.places import path_in, reads_paths
from cms.entries.reading.serializing import ReadOptions, expandable_names, serialize_entries, serialize_entry
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.schema.definition import Definition
from cms.schema.fallbacks import steps_from
from cms.schema.path_pattern import clean_path
from cms.schema.site_schema import get_content_type
from cms.wording import quoted

# A larger tree is cut short.
_TREE_NODES = 5000
_SNAPSHOTS_AT_A_TIME = 200


class PageQuery(DeliveryQuery):
    path: str = Field(description="Such as `/about/team`.")


class SiteWideQuery(Shape):
    locale: str | None = None
    preview: str | None = Field(None, description="A preview link's token.")


class TreeQuery(SiteWideQuery):
    type: str
    root: str | None = Field(None, description="Only what is below this entry.")
    depth: int = Field(limits.TREE_DEPTH, ge=1, le=limits.TREE_DEPTH, description="How many levels.")


class SitemapQuery(SiteWideQuery, Paging):
    limit: int = Field(default=limits.PAGE_SIZE, ge=1, le=limits.PAGE_SIZE)


def deliver_page(visitor: Visitor, query: PageQuery, base: str) -> Document:
    """A path that is live comes before a former one, and the locale that was asked for before its fallbacks."""
    site, path = visitor.site, clean_path(unquote(query.path))
    site.check_locale(query.locale)
    options = query.live()
    if query.locale is None:
        locales = site.locales
    else:
        locales = site.locale_chain(query.locale) if options.fallback else (query.locale,)
    current = visitor.overlay.places_at(site.id, path)
    for locale, entry_id, place in _candidates(
        visitor, path, locales, current, has_locale=query.locale is not None
    ):
        snapshots = load_snapshots(visitor, site, [entry_id, *place.ancestors], LIVE)
        entry, asked = snapshots.get(entry_id), query.locale or locale
        if entry is None or not reads_paths(visitor, entry.content_type):
            continue
        now = path_in(site, place, asked, fallback=options.fallback)
        if now is None:
            continue
        if now.lower() != path.lower():
            return {"moved_to": now}
        options = _for_type(visitor, entry.content_type, options)
        options = replace(options, locale=asked, with_path=bool(options.expand))
        style = replace(query.style(base), locale=asked)
        [document] = delivery_documents(visitor, [serialize_entry(visitor, site, entry, options)], style)
        titles = _titles(visitor, [snapshots[each] for each in place.ancestors], asked)
        return document | {
            "path": now,
            "locale": asked,
            "locales": {each: place.paths[each] for each in site.locales if each in place.paths},
            "ancestors": [
                {"id": each, "title": titles[each], "path": now.rsplit("/", len(place.ancestors) - level)[0]}
                for level, each in enumerate(place.ancestors)
            ],
        }
    raise NotFound(" ".join([f"There is no live page at {quoted(path)}.", *_types_without_paths(visitor)]))


def _types_without_paths(visitor: Visitor) -> Iterator[str]:
    """Said of every missing page alike, so it tells nothing of any entry."""
    for each in visitor.readable_types(visitor.site):
        if each.path and not reads_paths(visitor, each):
            yield f"No {quoted(each.name)} has a path here, since a field that it is made from is not delivered."


def deliver_tree(visitor: Visitor, query: TreeQuery) -> Document:
    site = visitor.site
    site.check_locale(query.locale)
    content_type = get_content_type(visitor, site, query.type)
    if content_type.seen_by(visitor).parent_field is None:
        raise Invalid.at(
            "type", f"{quoted(query.type)} is not delivered as a tree. Its parent field must be."
        )
    locale = query.locale or site.default_locale
    top: list[Document] = []
    below: dict[str | None, list[Document]] = {query.root: top}
    if query.root is not None:
        above = load_places(LIVE, [query.root] if is_id(query.root) else []).get(query.root)
        line = [query.root, *above.ancestors] if above else []
        if not line or len(list(_nodes(visitor, content_type, line, locale))) < len(line):
            raise NotFound(f"There is no live {quoted(query.type)} with the id {quoted(query.root)}.")
    room = _TREE_NODES
    for _ in range(query.depth):
        ids = visitor.overlay.child_ids(content_type.id, [each for each in below if each], most=room + 1)
        if len(ids) > room and top:
            return {"children": top, "truncated": True}
        parents, below = below, {}
        for _, parent, node in sorted(
            _nodes(visitor, content_type, ids[:room], locale), key=lambda each: each[0]
        ):
            parents[parent].append(node)
            below[node["id"]] = node["children"]
        room -= len(ids)
        if not below or room < 0:
            break
    return {"children": top, "truncated": room < 0}


def deliver_sitemap(visitor: Visitor, query: SitemapQuery) -> Page:
    site = visitor.site
    site.check_locale(query.locale)
    names = {each.id: each.name for each in site.types.values() if reads_paths(visitor, each)}
    rows = EntryPlace.objects.filter(entry__content_type__in=names, view=LIVE, path__isnull=False)
    rows = rows.filter(locale=query.locale) if query.locale else rows
    columns = rows.annotate(type_id=F("entry__content_type"), published_at=F("entry__published_at"))
    overlay = visitor.overlay
    columns = columns.exclude(entry__id__in_list=list(overlay.places)) if overlay.places else columns
    own = [row for row in overlay.sitemap if row.type_id in names and query.locale in (None, row.locale)]
    return paginate(
        PreviewedSitemap(KeysetPaginator(columns, ("entry_id", "locale")), own),
        query,
        lambda found: (
            {
                "id": row.entry_id,
                "type": names[row.type_id],
                "locale": row.locale,
                "path": row.path,
                "published_at": (overlay.entries.get(row.entry_id) or row).published_at,
            }
            for row in found
        ),
        name=f"sitemap/{site.id}",
    )


def _for_type(visitor: Visitor, found: Definition, options: ReadOptions) -> ReadOptions:
    """The caller cannot know what type a path has, so what only another type of page has is passed over."""
    if not (options.fields or options.expand):
        return options
    own = found.seen_by(visitor)
    others = [each.seen_by(visitor) for each in visitor.site.types.values() if reads_paths(visitor, each)]
    foreign = {name for each in others for name in each.by_name} - own.by_name.keys()
    unexpandable = {name for each in others for name in expandable_names(each)} - set(expandable_names(own))
    return replace(
        options,
        fields=options.fields and tuple(name for name in options.fields if name not in foreign),
        expand=tuple(name for name in options.expand if name not in unexpandable),
    )


def _candidates(
    visitor: Visitor,
    path: str,
    locales: Sequence[str],
    current: dict[str, tuple[str, PagePlace]],
    *,
    has_locale: bool,
) -> Iterator[tuple[str, str, PagePlace]]:
    """The entries that the path may stand for, best first. Former paths are read only if they are needed."""
    former: dict[str, str] | None = None
    for group in [(each,) for each in locales] if has_locale else [locales]:
        yield from ((locale, *current[locale]) for locale in group if locale in current)
        former = visitor.overlay.former_holders(visitor.site.id, path) if former is None else former
        for locale in (each for each in group if each in former):
            place = load_places(LIVE, [former[locale]]).get(former[locale])
            if place and locale in place.paths:
                yield locale, former[locale], place


def _nodes(
    visitor: Visitor, content_type: Definition, ids: Sequence[str], locale: str
) -> Iterator[tuple[Any, str | None, Document]]:
    """For each that is live in the locale, or in one that it names as its fallback: its rank, parent and node."""
    site, order = visitor.site, content_type.seen_by(visitor).order_field
    near = list(steps_from(locale, site.locales, site.fallbacks))
    with_path = reads_paths(visitor, content_type)
    for some in batched(ids, _SNAPSHOTS_AT_A_TIME):
        found = load_snapshots(visitor, site, some, LIVE)
        shown = [
            each
            for each in found.values()
            if each.content_type is content_type
            and set(near) & set(locales_shown(site, content_type, each.data))
        ]
        places, titles = load_places(LIVE, found), _titles(visitor, shown, locale)
        for each in shown:
            place, rank = places[each.id], each.data.get(order.id) if order else None
            path = next((place.paths[own] for own in near if own in place.paths), None) if with_path else None
            node = {"id": each.id, "title": titles[each.id], "path": path, "children": []}
            yield (rank is None, rank or 0, each.id), place.placement.parent, node


def _titles(visitor: Visitor, entries: Sequence[Snapshot], locale: str) -> dict[str, Any]:
    """The entries are of one type."""
    field = entries[0].content_type.seen_by(visitor).title_field if entries else None
    if field is None:
        return dict.fromkeys(each.id for each in entries)
    titles = {each.id: each.data.get(field.id) for each in entries}
    if field.localized:
        titles = {key: by and by.get(visitor.site.locale_shown(by, locale)) for key, by in titles.items()}
    # Only a title that cites a fact needs the serializer.
    if citing := [each for each in entries if "{{" in str(titles[each.id])]:
        options = ReadOptions(
            LIVE, locale, fallback=True, fields=(field.name,), resolved=True, blank_unresolved=True
        )
        for document in serialize_entries(visitor, visitor.site, citing, options):
            titles[document["id"]] = document["data"].get(field.name)
    return titles
