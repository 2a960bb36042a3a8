"""What the review page says about its set's schedule, and about the others on the same fields."""

from typing import Any

from cms.admin.entry_titles import replace_ids_with_titles, titles_of
from cms.changesets import workflow
from cms.changesets.models import UNFINISHED, ChangeSet
from cms.changesets.queries import ChangeSetReader
from cms.changesets.review.end_approvals import end_waits_for, unmet_for_end
from cms.changesets.schedules.queries import Overlap, overlaps_of
from cms.changesets.schedules.risks import overdue_risk, start_risk
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor, Person
from cms.core.errors import StaleDigest
from cms.core.models import Event
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


def schedule_context(review: ChangeSetReader) -> dict[str, Any]:
    actor, site, change_set = review.actor, review.site, review.change_set
    overlaps = overlaps_of(actor, site, change_set) if review.is_unfinished or change_set.revert_at else []
    risk = overdue_risk(change_set) or (
        change_set.publish_at and start_risk(site, change_set, review.simulation)
    )
    if risk and not actor.can(Action.REVIEW, site.resource):
        risk = "As things stand, it would not keep its schedule. An editor can see why."
    stopped, unmet = _stopped_by_publishing(change_set, overlaps), unmet_for_end(site, change_set)
    return {
        "end_needs": [each for each in unmet if any(actor.can(Action.READ, of) for of in each.types)],
        "may_approve_end": isinstance(actor, Person) and end_waits_for(actor, change_set, unmet),
        "risk": risk and replace_ids_with_titles(actor, [site], [risk])[0],
        "overlaps": overlaps,
        "stopped": stopped,
        "schedules_shown": " ".join([_own_times(change_set), *(each.change_set.id for each in stopped)]),
        "publish_question": _publish_question(change_set, stopped),
        "end": _end(review) if review.is_published else None,
    }


def check_schedules_were_shown(
    actor: Actor, site: SiteSchema, change_set_id: str, shown: str, *, publishing: bool
) -> None:
    """The digest does not cover schedules, so an older tab would cancel or overtake one without having asked."""
    change_set = find_change_set(actor, site, change_set_id)
    if change_set.status not in UNFINISHED:
        return
    now = {_own_times(change_set)}
    if publishing:
        overlaps = overlaps_of(actor, site, change_set)
        now.update(each.change_set.id for each in _stopped_by_publishing(change_set, overlaps))
    if not now <= set(shown.split()):
        raise StaleDigest("A schedule has changed since this page was opened.")


def _own_times(change_set: ChangeSet) -> str:
    times = (change_set.publish_at, change_set.revert_at)
    return "/".join(each.isoformat() if each else "none" for each in times)


def _stopped_by_publishing(change_set: ChangeSet, overlaps: list[Overlap]) -> list[Overlap]:
    # Ending a sale stops no other schedule.
    stops_none = change_set.publish_at or change_set.ended_sale
    return [] if stops_none else [each for each in overlaps if each.change_set.publish_at]


def _publish_question(change_set: ChangeSet, stopped: list[Overlap]) -> str | None:
    if change_set.publish_at:
        return "Publish it now, ahead of its schedule?" + (
            " It keeps its end." if change_set.revert_at else ""
        )
    said = []
    if change_set.failure and change_set.failure.get("revert_at"):
        said.append(
            "It was meant to end. Published now it stays for good, so use Schedule to give it an end."
        )
    said += [f"This stops the schedule of “{each.change_set.title}”." for each in stopped]
    return " ".join([*said, "Publish it now?"]) if said else None


def _end(review: ChangeSetReader) -> dict[str, Any] | None:
    event = (
        Event.objects.filter(change_set_id=review.change_set.id, name=workflow.ENDED).order_by("id").last()
    )
    if event is None:
        return None
    titles = titles_of(review.actor, review.site, event.details["kept_entries"])
    return {"at": event.at, "titles": titles, **event.details}
