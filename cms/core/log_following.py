"""A log, oldest first from a cursor that never passes over a row, however late that row commits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from cms.core.db.commit_order import Horizon, read_head, rows_between
from cms.core.errors import CursorExpired, Invalid
from cms.core.paging import Paging, take_within_bytes
from cms.core.sealed_cursors import open_cursor, seal_cursor

AFTER_HELP = "The last answer's `after`. Empty for the oldest."
_BEFORE_ALL, _FIRST_ROW = Horizon(-(2**63)), (-(2**63), "")


@dataclass(frozen=True)
class LogPage:
    results: list[Any]
    after: str
    more: bool


def follow_log(
    rows: QuerySet[Any],
    paging: Paging,
    after: str | None,
    show: Callable[[list[Any]], Iterable[Any]],
    *,
    kept_since: datetime | None = None,
) -> LogPage:
    """Rows are read in stretches, each between two horizons. `kept_since` is when the oldest that are kept were made."""
    if paging.cursor or paging.count:
        raise Invalid.at("cursor" if paging.cursor else "count", "Oldest first, only `after` leads on.")
    name, now = f"log/{rows.model._meta.db_table}", timezone.now().timestamp()
    head = read_head(rows.model)
    seen, upto, start, began = _BEFORE_ALL, None, _FIRST_ROW, now
    if after:
        era, began, seen, upto, start = open_cursor(after, name)
        seen, upto, start = _horizon(seen), upto and _horizon(upto), tuple(start)
        if era != head.era:
            raise CursorExpired("This cursor is from before the database was restored or moved.")
        if kept_since and began < kept_since.timestamp():
            raise CursorExpired("This cursor is older than the log, which has lost rows since.")
    # On SQLite the horizon falls back when the newest rows are erased.
    newest = max(head.horizon, seen, key=lambda each: each.next)
    upto = upto or newest
    found = rows_between(rows, seen, upto, start, paging.limit + 1)
    results = take_within_bytes(show(found[: paging.limit]), paging.max_bytes)
    if len(results) < len(found):
        following = found[len(results)]
        position, more = [began, [*seen], [*upto], [following.commit_key, following.id]], True
    else:
        more = bool(rows_between(rows, upto, newest, _FIRST_ROW, 1))
        position = [began if more else now, [*upto], None, _FIRST_ROW]
    return LogPage(results, seal_cursor([head.era, *position], name), more)


def _horizon(stored: Any) -> Horizon:
    return Horizon(stored[0], tuple(stored[1]))
