"""Setting and removing a change set's schedule. The caller holds the set's lock."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from cms.changesets.models import ChangeSet, ChangeSetSchedule
from cms.core.actor import Author
from cms.core.errors import Problem


def set_schedule(
    change_set: ChangeSet,
    author: Author,
    *,
    publish_at: datetime | None = None,
    revert_at: datetime | None = None,
    override: str = "",
    overridden: Sequence[str] = (),
    failure: dict[str, Any] | None = None,
) -> None:
    """Replaces the one that it has. Moving the end voids its approvals, but for the mover's own."""
    is_first = not change_set.has_schedule
    end_approvers = [author.id] if revert_at and author.kind == "person" else []
    if revert_at and revert_at == change_set.revert_at:
        end_approvers = list(dict.fromkeys([*change_set.schedule.end_approvers, *end_approvers]))
    ChangeSetSchedule(
        change_set=change_set,
        publish_at=publish_at,
        revert_at=revert_at,
        override=override,
        overridden=list(overridden),
        end_approvers=end_approvers,
        failure=failure,
        **author.columns(),
    ).save(force_insert=is_first)


def set_failure(change_set: ChangeSet, author: Author, problem: Problem) -> None:
    """The failure remembers the times, so that scheduling it again need not start from nothing."""
    times = {"at": timezone.now(), "publish_at": change_set.publish_at, "revert_at": change_set.revert_at}
    set_schedule(change_set, author, failure=problem.document() | times)


def clear_schedule(change_set: ChangeSet) -> None:
    if change_set.has_schedule:
        change_set.schedule.delete()
        ChangeSet.schedule.related.set_cached_value(change_set, None)
