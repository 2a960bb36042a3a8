"""A cache, so that turning the pages of a large review does not simulate the whole change set each time.

A process keeps one layout, briefly, and only until any event is recorded. Approving and publishing never use it:
they simulate the set again and compare the digest.
"""

import threading
from typing import Any

from django.db.models import QuerySet

from cms.changesets.admin.diff_layout import DiffLayout
from cms.changesets.queries import ChangeSetReader
from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.models import Event
from cms.schema.site_schema import SiteSchema

MIN_OPERATIONS_TO_CACHE = 250
_CACHE_SECONDS = 120

_cache: dict[tuple[Any, ...], DiffLayout] = {}
_timer: threading.Timer | None = None


def get_diff_layout(actor: Actor, site: SiteSchema, change_set_id: str, *, use_cache: bool) -> DiffLayout:
    review = ChangeSetReader(actor, site, change_set_id)
    if review.change_set.operation_count <= MIN_OPERATIONS_TO_CACHE:
        return DiffLayout(review)
    key = (actor.author, change_set_id, review.change_set.updated_at, site.stamp, *newest_event_ids(site))
    if use_cache and (layout := _cache.get(key)):
        return layout
    _cache.clear()
    layout = DiffLayout(review)
    # A slow check answers without an event.
    if review.checks.status not in ("running", "error"):
        _store(key, layout)
    return layout


@compiled_query
def newest_event(site_id: int) -> QuerySet[Any, Any]:
    return Event.objects.filter(site_id=site_id).order_by("-id").values_list("id")[:1]


def newest_event_ids(site: SiteSchema) -> list[Any]:
    # A credential's events belong to no site.
    return [
        *newest_event(site.id),
        *Event.objects.filter(site__isnull=True).order_by("-id").values_list("id")[:1],
    ]


def _store(key: tuple[Any, ...], layout: DiffLayout) -> None:
    global _timer
    if _timer:
        _timer.cancel()
    _cache[key] = layout
    timer = _timer = threading.Timer(_CACHE_SECONDS, _cache.clear)
    timer.daemon = True
    timer.start()
