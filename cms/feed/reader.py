"""What one reader of the feed has in sight."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Q, QuerySet

from cms.core.actor import Actor
from cms.entries.models import DRAFT, LIVE, Entry, Link
from cms.entries.querysets import entry_filter
from cms.entries.readable import ReadableType, get_readable_types
from cms.permissions.scope import EVERY, Clause, Scope
from cms.schema.conversion import storage_shape
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

ROWS_AT_A_TIME = 250
_SHAPES_DOCUMENTS = {"crops", "picture_widths", "picture_format", "frame_hosts"}


@dataclass
class FeedReader:
    actor: Actor
    site: SiteSchema
    view: str
    # Anything else that shapes what it is given, such as the token in a file's address.
    given_by: str | None = None

    @cached_property
    def types(self) -> dict[int, ReadableType]:
        return {each.id: each for each in get_readable_types(self.actor, self.site)}

    def view_of(self, type_id: int) -> str:
        """A type that it cannot read lends the live values of cited facts."""
        readable = self.types.get(type_id)
        return self.view if readable and not readable.live_only else LIVE

    @cached_property
    def entries(self) -> QuerySet[Entry]:
        return self._in_sight(list(self.types.values()))

    def entries_of(self, type_id: int) -> QuerySet[Entry]:
        return self._in_sight([self.types[type_id]])

    @cached_property
    def links(self) -> QuerySet[Link]:
        """Those in the fields and versions that it reads."""
        drafts = Q(content_type__in=[each for each in self.types if self.view_of(each) == DRAFT])
        links = Link.objects.with_readable_views(self.actor, self.site)
        return links.filter((drafts & Q(in_draft=True)) | (~drafts & Q(in_live=True)))

    def in_sight(self, entry_ids: Collection[str]) -> set[str]:
        return set(self.entries.filter(id__in_list=entry_ids).values_list("id", flat=True))

    def fingerprint(self) -> str:
        """Changes with the reading side of its scope, and with what is delivered to it."""
        actor, site = self.actor, self.site
        parts: list[Any] = [
            self.given_by,
            *(_reading_side(site, each) for each in actor.scopes.in_site(site.slug)),
        ]
        if actor.is_visitor:
            parts += [
                {name: each["raw"] for name, each in site.delivered_types.items() if name in parts[1]},
                {name: each["facts"] for name, each in site.delivery.items() if each.get("facts")},
                ASSET_TYPE in site.delivered_types,
                {name: getattr(site.presentation, name) for name in _SHAPES_DOCUMENTS},
            ]
        return short_hash(parts)

    def _in_sight(self, types: list[ReadableType]) -> QuerySet[Entry]:
        drafts, live = ([each for each in types if self.view_of(each.id) == view] for view in (DRAFT, LIVE))
        return Entry.objects.filter(
            (entry_filter(drafts, DRAFT, listed=True) & Q(deleted=False))
            | (entry_filter(live, LIVE, listed=True) & Q(live__isnull=False))
        )


def in_order_of_id(entries: QuerySet[Entry], start: str) -> Iterator[tuple[str, int]]:
    """Each entry's id and type, from `start` on."""
    rest = entries.filter(id__gte=start)
    while True:
        found = list(rest.order_by("id").values_list("id", "content_type_id")[:ROWS_AT_A_TIME])
        yield from found
        if len(found) < ROWS_AT_A_TIME:
            return
        rest = entries.filter(id__gt=found[-1][0])


def short_hash(value: Any) -> str:
    text = orjson.dumps(value, default=sorted, option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(text, digest_size=6).hexdigest()


def _reading_side(site: SiteSchema, scope: Scope) -> dict[str, Any]:
    def tested(name: str, clause: Clause) -> Any:
        """A clause matches nothing once its field is dropped or retyped."""
        field = site.types[name].by_id.get(clause.field) if name in site.types else None
        return repr(clause), field and storage_shape(field)

    return {
        name: "read" in grant.operations
        and [
            grant.read_fields,
            grant.read_entries,
            grant.read_view,
            *(tested(name, each) for each in grant.read_where or ()),
        ]
        for name, grant in scope.types.items()
        # A grant without `read` matters only as an exception.
        if "read" in grant.operations or EVERY in scope.types
    }
