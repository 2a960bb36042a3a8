"""What people are told of change sets."""

from datetime import datetime, timedelta
from typing import Any

from django.urls import reverse

from cms.changesets import workflow
from cms.changesets.models import ChangeSet
from cms.changesets.proposals.simulation import REVIEWER
from cms.changesets.review.end_approvals import end_waits_for, proposer_ids, unmet_for_end
from cms.changesets.review.reviewers import people_awaited
from cms.core.actor import Actor, Person
from cms.core.models import Event
from cms.notifications.kinds import Headline, NotificationKind, register_notification_kind, site_of
from cms.people.held_roles import people_in_site

_SAME_MOVE = timedelta(seconds=5)


def _change_set(actor: Actor, event: Event) -> ChangeSet:
    return workflow.find_change_set(actor, site_of(actor, event), event.change_set_id or "")


def _register(sentences: dict[str, str], **kind: Any) -> None:
    """`sentences` are by the events that it tells of."""

    def describe(person: Person, event: Event) -> Headline:
        change_set = _change_set(person, event)
        title = sentences[event.name].format(
            title=f"“{change_set.title}”", proposer=change_set.author_name, actor=event.author_name
        )
        return Headline(title, reverse("admin:change-set", args=[site_of(person, event).slug, change_set.id]))

    register_notification_kind(NotificationKind(events=sentences, describe=describe, **kind))


def _awaited(event: Event) -> list[Person]:
    site, change_set = site_of(REVIEWER, event), _change_set(REVIEWER, event)
    # An approval is news only when it was the last that a rule asked for.
    return people_awaited(site, change_set, only_if_rules_are_met=event.name == workflow.APPROVED)


def _people(event: Event, author_ids: set[str | None]) -> list[Person]:
    return [each for each in people_in_site(event.site_id or 0) if each.author.id in author_ids]


def _proposers(event: Event) -> list[Person]:
    """Whoever opened it, added to it, or started the task that wrote it."""
    return _people(event, proposer_ids(_change_set(REVIEWER, event)))


def _awaited_for_end(event: Event) -> list[Person]:
    site, change_set = site_of(REVIEWER, event), _change_set(REVIEWER, event)
    unmet = unmet_for_end(site, change_set)
    return [
        each for each in (people_in_site(site.id) if unmet else ()) if end_waits_for(each, change_set, unmet)
    ]


def _scheduler_and_proposers(event: Event) -> list[Person]:
    change_set = _change_set(REVIEWER, event)
    if not (failure := change_set.failure):
        return []
    # An edit ends a schedule too, but only the edit that did so is news.
    if event.name == workflow.CHANGED and abs(event.at - datetime.fromisoformat(failure["at"])) > _SAME_MOVE:
        return []
    return [*_people(event, {change_set.schedule.author_id}), *_proposers(event)]


_SETTLED = (workflow.PUBLISHED, workflow.SCHEDULED, workflow.REJECTED, workflow.WITHDRAWN)

_register(
    dict.fromkeys((workflow.SUBMITTED, workflow.CHANGED), "{title} from {proposer} waits for your review")
    | {workflow.APPROVED: "{title} has its approvals, and waits to be published"},
    name="waiting",
    label="A change set waits for me",
    bundle="{count} change sets wait for you",
    ended_by=(*_SETTLED, workflow.CHANGES_REQUESTED),
    recipients=_awaited,
    order=10,
)
_register(
    dict.fromkeys(
        (workflow.SCHEDULED, workflow.RESCHEDULED, workflow.PUBLISHED),
        "The end of {title} waits for your approval",
    ),
    name="end_waiting",
    label="The end of a schedule waits for me",
    bundle="{count} planned ends wait for you",
    ended_by=(workflow.ENDED, workflow.UNSCHEDULED),
    recipients=_awaited_for_end,
    order=10,
)
_register(
    {
        workflow.CHANGES_REQUESTED: "{actor} asked for changes to {title}",
        workflow.REJECTED: "{actor} rejected {title}",
    },
    name="sent_back",
    label="My change set is sent back or rejected",
    bundle="{count} of your change sets were sent back",
    ended_by=(workflow.SUBMITTED, workflow.WITHDRAWN),
    recipients=_proposers,
    order=11,
)
_register(
    {workflow.PUBLISHED: "{title} is published"},
    name="published",
    label="My change set is published",
    bundle="{count} of your change sets are published",
    recipients=_proposers,
    order=12,
)
_register(
    {
        workflow.SCHEDULE_FAILED: "The schedule of {title} failed",
        workflow.CHANGED: "{actor} changed {title}, which ended its schedule",
    },
    name="schedule_failed",
    label="A schedule of mine fails",
    bundle="{count} schedules failed",
    ended_by=_SETTLED,
    recipients=_scheduler_and_proposers,
    order=13,
)
