"""A planned end is a revert, so under a rule it needs approvals too. They are given ahead, for one time."""

from datetime import datetime

from django.db import transaction

from cms.changesets import workflow
from cms.changesets.models import ChangeSet, ChangeSetSchedule
from cms.core.actor import Actor, Author, Person
from cms.core.errors import WrongStatus
from cms.core.locks.restartable import restartable
from cms.entries.writing.approval_gate import Approver, RuleTally, tally_approvals
from cms.entries.writing.citing_types import citations_under_rules
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


@restartable
@transaction.atomic
def approve_end(actor: Actor, site: SiteSchema, change_set_id: str, revert_at: datetime) -> ChangeSet:
    """`revert_at` is the end that the actor saw."""
    site, change_set = workflow.hold_change_set(actor, site, change_set_id, Action.APPROVE)
    if revert_at != change_set.revert_at:
        raise WrongStatus(
            "This change set does not end at that time. Look at it again.",
            current_status=change_set.status,
            allowed=workflow.transitions_from_status(actor, site, change_set),
        )
    if actor.author.id not in change_set.schedule.end_approvers:
        change_set.schedule.end_approvers.append(actor.author.id)
        change_set.schedule.save(update_fields=["end_approvers"])
        workflow.finish_transition(actor, change_set, workflow.END_APPROVED, revert_at=revert_at)
    return change_set


def end_approvers(schedule: ChangeSetSchedule) -> list[Person]:
    people = (current_person(Author("person", each, "")) for each in schedule.end_approvers)
    return [each for each in people if each]


def proposer_ids(change_set: ChangeSet) -> set[str | None]:
    pairs = change_set.operations.values_list("author_id", "started_by_id").distinct()
    return {change_set.author_id, *(each for pair in pairs for each in pair)}


def type_names_at_stake(site: SiteSchema, change_set: ChangeSet) -> set[str]:
    """Its own types, and those under a rule that cite one of its entries. It may name too many."""
    citing = citations_under_rules(site).filter(target_id__in=change_set.operations.values("entry_id"))
    return {
        *change_set.operations.values_list("type_name", flat=True).distinct(),
        *(site.types_by_id[key].name for key in citing.values_list("content_type_id", flat=True).distinct()),
    }


def unmet_for_end(site: SiteSchema, change_set: ChangeSet) -> list[RuleTally]:
    """The rules that would hold its end back. This only warns: the gate to live decides when the time comes."""
    if not (site.approval_rules and change_set.revert_at):
        return []
    authors = proposer_ids(change_set)
    approvers = [Approver(each, each.author.id in authors) for each in end_approvers(change_set.schedule)]
    tallies = tally_approvals(site, type_names_at_stake(site, change_set), approvers)
    return [each for each in tallies if each.missing]


def end_waits_for(person: Person, change_set: ChangeSet, unmet: list[RuleTally]) -> bool:
    if not unmet or person.author.id in change_set.schedule.end_approvers:
        return False
    approver = Approver(person, person.author.id in proposer_ids(change_set))
    return any(each.accepts(approver) for each in unmet)
