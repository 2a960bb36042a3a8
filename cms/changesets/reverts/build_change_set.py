"""Building the change set that takes back a published one, or an agent's work. Both revert and undo use it."""

from collections.abc import Iterable
from typing import Any

from cms.changesets import workflow
from cms.changesets.models import UNFINISHED, ChangeSet, ChangeSetReversal, ChangeSetStatus, Strike
from cms.changesets.payloads import payload_size
from cms.changesets.proposals.actions import create_change_set, refresh_digest, store_strikes
from cms.changesets.reverts.definitions import plan_definitions
from cms.changesets.reverts.entry_operations import KeptChange
from cms.changesets.reverts.planning import ReversalPlan, plan_reversal
from cms.changesets.reverts.strikes import dropped_views, spare_dropped_rows
from cms.changesets.workflow import find_change_set, finish_transition
from cms.core.actor import Actor, System
from cms.core.strict_json import same_json
from cms.definitions.planning import plan_revision
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

UPDATER = System("revert")
_STRIKE = ("entry_id", "versions", "publications", "reversals", "publication_count", "spared")


def build_reverting_change_set(
    actor: Actor, site: SiteSchema, reversal: ChangeSetReversal, *, title: str, description: str = ""
) -> tuple[ChangeSet | None, list[KeptChange]]:
    """Opens and submits it. The unsaved `reversal` says what to take back, and the caller has the site's turn.

    There is no change set if nothing is left to strike out. One that already waits to take back the same is
    returned if it is still right, and withdrawn if not.
    """
    actor.check(Action.REVERT, site.resource)
    actor = actor.as_publisher(site.slug)
    revisions, kept = plan_definitions(actor, site, reversal)
    plan = plan_reversal(actor, site, reversal, revisions)
    reversal.kept = kept = [*kept, *plan.kept]
    waiting = ChangeSet.objects.filter(
        site_id=site.id,
        status__in=UNFINISHED,
        reversal__isnull=False,
        reversal__reverts=reversal.reverts_id,
        reversal__undoes=reversal.undoes,
    )
    found = None
    for change_set in _still_unfinished(actor, site, waiting.order_by("id").values_list("id", flat=True)):
        if not found and not plan.is_empty and _is_as_planned(change_set, plan):
            found = change_set
        else:
            finish_transition(actor, change_set, workflow.WITHDRAWN, ChangeSetStatus.WITHDRAWN)
    if found or plan.is_empty:
        return found, kept
    change_set = create_change_set(
        actor,
        site,
        title[:200],
        description,
        plan.new_operations,
        submit=True,
        reversal=reversal,
        strikes=plan.strikes,
    )
    return change_set, kept


def record_strikes(site: SiteSchema, published: ChangeSet) -> None:
    """For a revert or an undo that has just been published. The caller has the site's turn.

    Others that wait to take back something in the same entries were worked out without it, so they are redone.
    """
    spare_dropped_rows(published)
    affected: dict[str, set[str]] = {}
    sharing = Strike.objects.filter(
        entry_id__in=published.strikes.values("entry_id"), change_set__status__in=UNFINISHED
    )
    for change_set_id, entry in sharing.order_by("change_set_id").values_list("change_set_id", "entry_id"):
        affected.setdefault(change_set_id, set()).add(entry)
    for change_set in _still_unfinished(UPDATER, site, affected):
        _replan(site, change_set, affected[change_set.id])


def _still_unfinished(actor: Actor, site: SiteSchema, ids: Iterable[str]) -> list[ChangeSet]:
    """Holds them. Somebody may have rejected or withdrawn one while this waited for it."""
    held = [find_change_set(actor, site, each, lock=True) for each in ids]
    return [each for each in held if each.status in UNFINISHED]


def _replan(site: SiteSchema, change_set: ChangeSet, entries: set[str]) -> None:
    entries -= {strike.entry_id for strike in dropped_views(change_set)}
    operations, reversal = list(change_set.operations.order_by("position")), change_set.reversal
    outdated = [each for each in operations if each.entry_id in entries]
    rest = [each for each in operations if each.entry_id not in entries]
    revisions = [plan_revision(site, each.payload["definition"]) for each in rest if each.op == "define"]
    plan = plan_reversal(UPDATER, site, reversal, revisions, only=entries, existing=rest)
    change_set.strikes.filter(entry_id__in_list=entries).delete()
    store_strikes(change_set, plan.strikes)
    reversal.kept = [*(each for each in reversal.kept if each["entry"] not in entries), *plan.kept]
    reversal.save()
    if not (rest or plan.new_operations.checked or change_set.strikes.exists()):
        finish_transition(UPDATER, change_set, workflow.WITHDRAWN, ChangeSetStatus.WITHDRAWN)
    elif not same_json([[each.op, each.entry_id, each.payload] for each in outdated], _operations(plan)):
        change_set.operations.filter(id__in_list=[each.id for each in outdated]).delete()
        change_set.operation_count = len(rest)
        change_set.size = sum(payload_size(each.payload) for each in rest)
        plan.new_operations.store(change_set, limited=False)
        counts = {"added": len(plan.new_operations.checked), "dropped": len(outdated)}
        finish_transition(UPDATER, change_set, workflow.CHANGED, ChangeSetStatus.SUBMITTED, **counts)
        refresh_digest(UPDATER, site, change_set, submit=False)


def _operations(plan: ReversalPlan) -> list[Any]:
    return [
        [op, entry, payload] for _, (op, _, entry, payload) in sorted(plan.new_operations.checked.items())
    ]


def _is_as_planned(change_set: ChangeSet, plan: ReversalPlan) -> bool:
    operations = change_set.operations.order_by("position").values_list("op", "entry_id", "payload")
    strikes = {each[0]: list(each) for each in change_set.strikes.values_list(*_STRIKE)}
    return (
        change_set.status != ChangeSetStatus.CHANGES_REQUESTED
        and same_json([list(each) for each in operations], _operations(plan))
        and strikes == {each.entry_id: [getattr(each, name) for name in _STRIKE] for each in plan.strikes}
    )
