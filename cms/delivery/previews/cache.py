"""The overlays that a process has worked out, so that a request costs the same whatever a preview holds."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Q

from cms.core.db.commit_order import Horizon, LogHead, read_head
from cms.core.errors import Problem
from cms.core.models import Event
from cms.delivery.previews.overlay import Overlay
from cms.entries import events
from cms.schema.site_schema import SiteSchema

_KEPT_SECONDS = 600
_KEPT_OVERLAYS, _KEPT_ENTRIES = 64, 50_000
_EVENTS_READ = 500


class BuiltOverlay(NamedTuple):
    # Or why there is none.
    overlay: Overlay | Problem
    # The ids of the entries that it was worked out from.
    sources: Collection[str]


@dataclass
class _KeptOverlay:
    # A page asks for its content and its pictures at once, and one of those requests does the work.
    lock: threading.Lock = field(default_factory=threading.Lock)
    built: BuiltOverlay | None = None
    version: Any = None
    seen: Horizon = Horizon(0)  # noqa: RUF009
    until: float = 0
    size: int = 0


_kept: OrderedDict[Hashable, _KeptOverlay] = OrderedDict()
_lock = threading.Lock()


def cached_overlay(
    site: SiteSchema, key: Hashable, version: Any, build: Callable[[], BuiltOverlay]
) -> Overlay | Problem:
    """It is built again when `version` or the site's settings differ, or an entry that it depends on is written."""
    with _lock:
        kept = _kept.setdefault((site.id, key), _KeptOverlay())
        _kept.move_to_end((site.id, key))
    with kept.lock:
        head, built = read_head(Event), kept.built
        version = site.stamp, head.era, version
        if kept.version != version or kept.until < time.monotonic():
            built = None
        if built and _holds(site, built, kept.seen, head):
            kept.seen = head.horizon
            return built.overlay
        kept.built, kept.seen = None, head.horizon
        kept.built = built = build()
        kept.version, kept.until = version, time.monotonic() + _KEPT_SECONDS
        kept.size = len(built.sources) + len(getattr(built.overlay, "places", ()))
    _make_room()
    return built.overlay


def _holds(site: SiteSchema, built: BuiltOverlay, seen: Horizon, head: LogHead) -> bool:
    if not head.may_have_rows_after(seen):
        return True
    later = Event.objects.filter(Q(commit_key__gte=seen.next) | Q(commit_key__in=seen.open))
    # The site is tested here, so that the database takes the index of commits.
    since = list(later.values_list("site", "name", "type_id", "entry_id")[:_EVENTS_READ])
    overlay = built.overlay
    if len(since) == _EVENTS_READ:
        return False
    for _, name, type_id, entry_id in (each for each in since if each[0] == site.id):
        if entry_id in built.sources or (entry_id and isinstance(overlay, Problem)):
            return False
        if name in (events.PUBLISHED, events.UNPUBLISHED) and isinstance(overlay, Overlay):
            is_placed = type_id in site.types_by_id and site.types_by_id[type_id].is_placed
            if type_id in overlay.revised_types or (is_placed and (overlay.places or overlay.faults)):
                return False
    return True


def _make_room() -> None:
    with _lock:
        now, size = time.monotonic(), 0
        for count, (key, kept) in enumerate(list(reversed(_kept.items()))):
            size += kept.size
            is_old = kept.until < now and not kept.lock.locked()
            if is_old or count >= _KEPT_OVERLAYS or (count and size > _KEPT_ENTRIES):
                size -= _kept.pop(key).size
