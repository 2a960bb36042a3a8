"""A tree as one person may read it, a branch at a time."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, Exists, FloatField, OuterRef, Q, QuerySet, Subquery
from django.db.models import Value as Constant

from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.ids import is_id
from cms.editing.entry_cards import EntryCard, card_of
from cms.editing.tree.addresses import live_url
from cms.entries.models import DRAFT, LIVE, Entry, Value
from cms.entries.paths.models import EntryPlace
from cms.entries.querysets import entry_filter
from cms.entries.readable import ReadableType, no_such_entry
from cms.entries.reading.places import path_in, readable_places
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.path_pattern import fields_placing
from cms.schema.site_schema import SiteSchema


class Sibling(NamedTuple):
    id: str
    rank: float | None
    # Its own parent, which is not the branch's if the reader may not read that one.
    parent: str | None

    @property
    def sort_key(self) -> tuple[bool, float, str]:
        """Delivery's order: by the order field, those without a number last, and then oldest first."""
        return self.rank is None, self.rank or 0, self.id


@dataclass(frozen=True)
class TreeRow:
    card: EntryCard
    version: int
    children: int
    path: str | None
    live_path: str | None
    live_url: str | None
    is_adrift: bool
    # Its draft stands elsewhere than its live version.
    has_moved: bool
    may_nest: bool
    may_order: bool


class EntryTree:
    """An entry whose parent the reader may not read stands at the top."""

    def __init__(self, actor: Actor, site: SiteSchema, content_type: Definition) -> None:
        self._readable = readable = ReadableType.of(actor, site, content_type)
        if readable.seen.parent_field is None:
            raise NotFound(f"{content_type.label} is not a tree.")
        self.actor, self.site, self.content_type, self.seen = actor, site, content_type, readable.seen
        self.parent_field: Field = readable.seen.parent_field
        self.view = LIVE if readable.live_only else DRAFT
        self._entries = Entry.objects.filter(content_type=content_type.id).listed_for(actor, site)

    def find(self, entry_id: str) -> Snapshot:
        entry = load_snapshots(self.actor, self.site, [entry_id] if is_id(entry_id) else []).get(entry_id)
        if entry is None or entry.content_type.id != self.content_type.id:
            raise no_such_entry(self.site, entry_id)
        return entry

    def count(self) -> int:
        return self._entries.count()

    def children(self, parent: str | None) -> list[Sibling]:
        if parent:
            rows = self._below([self.find(parent).id])
        else:
            is_shown = Exists(self._entries.filter(id=OuterRef("parent_id")))
            rows = self._places().filter(Q(parent_id=None) | ~is_shown, entry__in=self._entries)
        rank: Any = Constant(None, FloatField())
        if order := self.seen.order_field:
            ranks = Value.objects.filter(view=self.view, entry=OuterRef("entry_id"), field=order.id)
            rank = Subquery(ranks.values("number")[:1])
        found = map(Sibling._make, rows.annotate(rank=rank).values_list("entry_id", "rank", "parent_id"))
        return sorted(found, key=lambda each: each.sort_key)

    def rows(self, parent: str | None, siblings: list[Sibling]) -> list[TreeRow]:
        actor, site, order = self.actor, self.site, self.seen.order_field
        entries = load_snapshots(actor, site, [each.id for each in siblings])
        types = dict.fromkeys(entries, self.content_type)
        places, live_places = (readable_places(actor, site, types, view) for view in (self.view, LIVE))
        counts = dict(self._below(entries).values_list("parent_id").annotate(Count("entry_id")))
        moved = set(self.moved().filter(id__in_list=entries).values_list("id", flat=True))
        rows = []
        for each in (each for each in siblings if each.id in entries):
            entry, is_adrift = entries[each.id], each.parent != parent
            live_path = path_in(site, live_places.get(each.id), site.default_locale, fallback=False)
            may_update = actor.can(Action.UPDATE, entry.resource)
            rows.append(
                TreeRow(
                    card_of(actor, site, entry),
                    entry.version,
                    counts.get(each.id, 0),
                    path_in(site, places.get(each.id), site.default_locale, fallback=False),
                    live_path,
                    live_url(site, live_path),
                    is_adrift,
                    each.id in moved,
                    may_update and self.may_write(self.parent_field),
                    may_update and order is not None and self.may_write(order) and not is_adrift,
                )
            )
        return rows

    def moved(self) -> QuerySet[Entry]:
        """The live entries whose draft has another parent, order or slug."""
        if self.view == LIVE:
            return self._entries.none()
        # A value that draft and live share is in neither view alone.
        own = Value.objects.filter(view__in=(DRAFT, LIVE), field__in=fields_placing(self.seen.stored))
        own = own.filter(entry=OuterRef("id"))
        in_tree = own.filter(field__in=list(self.seen.stored["tree"].values()))
        # The slug of a translation that is not live moves nothing.
        kept = EntryPlace.objects.filter(
            view=DRAFT, entry=OuterRef("entry"), locale=OuterRef("locale"), own_path=OuterRef("own_path")
        )
        renamed = EntryPlace.objects.filter(
            ~Exists(kept), view=LIVE, entry=OuterRef("id"), own_path__isnull=False
        )
        differs = Exists(own) & (Exists(in_tree) | Exists(renamed))
        return self._entries.filter(entry_filter([self._readable], LIVE), differs, live__isnull=False)

    def may_write(self, field: Field) -> bool:
        return self.actor.may_change_field(self.content_type.resource, field.id, "")

    def _places(self) -> QuerySet[EntryPlace]:
        return EntryPlace.objects.filter(view=self.view, locale=self.site.default_locale)

    def _below(self, parents: Collection[str]) -> QuerySet[EntryPlace]:
        # The second condition lets SQLite use the partial index.
        rows = self._places().filter(parent_id__in_list=parents, parent_id__isnull=False)
        return rows.filter(Exists(self._entries.filter(id=OuterRef("entry_id"))))
