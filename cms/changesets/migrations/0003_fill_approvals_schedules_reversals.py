"""Moves the columns of `ChangeSet` into their own models.

It stands alone because PostgreSQL alters no table in a transaction that has deferred checks waiting.
"""

from typing import Any

from django.db import migrations

_AUTHOR = ("author_kind", "author_id", "author_name")
_VOIDING = [
    f"change_set.{name}" for name in ("changed", "changes_requested", "submitted", "schedule_failed")
]
_APPROVED, _SCHEDULED = "change_set.approved", "change_set.scheduled"


def fill(apps: Any, schema_editor: Any) -> None:
    change_sets, approvals, schedules, reversals = (
        apps.get_model("changesets", f"ChangeSet{name}").objects for name in ("", "Approval", "Schedule", "Reversal")
    )
    events = apps.get_model("core", "Event").objects
    for change_set in change_sets.iterator(chunk_size=100):
        approval = change_set.approval or {}
        last_mover = dict(zip(_AUTHOR, approval.get("by", ("system", "system:schedule", "schedule")), strict=True))
        if approval:
            unrecorded = last_mover | {"at": change_set.published_at or change_set.updated_at}
            for approver in _approvers(events, change_set) or [unrecorded]:
                approvals.create(change_set=change_set, digest=approval["digest"], **approver)
        if change_set.publish_at or change_set.revert_at or change_set.failure:
            schedules.create(
                change_set=change_set,
                publish_at=change_set.publish_at,
                revert_at=change_set.revert_at,
                override=(change_set.publish_at and approval.get("override")) or "",
                overridden=approval.get("overridden", []),
                failure=change_set.failure,
                **last_mover,
            )
        if change_set.kept is not None:
            reversals.create(change_set=change_set, reverts_id=change_set.reverts_id, kept=change_set.kept)


def _approvers(events: Any, change_set: Any) -> list[dict[str, Any]]:
    """The column names whoever moved the set last, who may only have published it. The events name who approved."""
    approved: dict[str, Any] = {}
    scheduled: list[Any] = []
    moves = events.filter(change_set_id=change_set.id, name__in=[*_VOIDING, _APPROVED, _SCHEDULED])
    for event in moves.order_by("at", "id").values("name", "details", "at", *_AUTHOR):
        name, details = event.pop("name"), event.pop("details")
        if name in _VOIDING:
            approved, scheduled = {}, []
        elif name == _SCHEDULED:
            # Scheduling a set that nobody has approved approves it.
            scheduled = [event]
        elif details["digest"] == change_set.approval["digest"]:
            approved.setdefault(event["author_id"], event)
    return list(approved.values()) or scheduled


class Migration(migrations.Migration):
    dependencies = [("changesets", "0002_approvals_schedules_reversals"), ("core", "0001_initial")]
    operations = [migrations.RunPython(fill)]
