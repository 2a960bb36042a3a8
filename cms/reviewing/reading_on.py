"""Turning a large review's pages without rehearsing the whole change set for each.

A process keeps one sheet, briefly, and only while nothing has happened that could alter it. No move relies on
that: each rehearses the set again and compares the digest.
"""

import threading
from typing import Any

from django.db.models import Q

from cms.changesets.queries import Review
from cms.core.actor import Actor
from cms.core.models import Event
from cms.reviewing.sheet import Sheet
from cms.schema.site_schema import SiteSchema

WORTH_KEEPING = 250
_SECONDS_KEPT = 120

_kept: dict[tuple[Any, ...], Sheet] = {}
_timer: threading.Timer | None = None


def sheet_for(actor: Actor, site: SiteSchema, change_set_id: str, *, reading_on: bool) -> Sheet:
    review = Review(actor, site, change_set_id)
    if review.change_set.operation_count <= WORTH_KEEPING:
        return Sheet(review)
    # A credential's events belong to no site.
    newest = [
        Event.objects.filter(where).order_by("-id").values_list("id", flat=True).first()
        for where in (Q(site_id=site.id), Q(site_id__isnull=True))
    ]
    key = (actor.author, change_set_id, review.change_set.updated_at, site.stamp, *newest)
    if reading_on and (sheet := _kept.get(key)):
        return sheet
    _kept.clear()
    sheet = Sheet(review)
    # A slow check answers without an event.
    if review.checks.status not in ("running", "error"):
        _keep(key, sheet)
    return sheet


def _keep(key: tuple[Any, ...], sheet: Sheet) -> None:
    global _timer
    if _timer:
        _timer.cancel()
    _kept[key] = sheet
    timer = _timer = threading.Timer(_SECONDS_KEPT, _kept.clear)
    timer.daemon = True
    timer.start()
