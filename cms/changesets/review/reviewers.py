"""Whom a change set waits for."""

from collections import defaultdict
from functools import cache, partial

from django.db.models import F, QuerySet

from cms.changesets.models import IN_REVIEW, ChangeOperation, ChangeSet, ChangeSetApproval, ChangeSetStatus
from cms.changesets.proposals.simulation import REVIEWER, simulate_change_set
from cms.changesets.review.end_approvals import end_waits_for, unmet_for_end
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.changesets.review.rights import may_decide
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Person
from cms.entries.writing.approval_gate import Approver, tally_approvals
from cms.entries.writing.citing_types import citations_under_rules, ruled_types_citing_type
from cms.people.held_roles import people_in_site
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import SiteSchema

_SETS_LOOKED_AT = 20
_OPERATIONS_LOOKED_AT = 500


def is_awaited(person: Person, required: RequiredApprovals) -> bool:
    """While a rule is unmet, a set waits for those whose approval it would count. Then for those who may publish it.

    With no rule it waits for those who may make its next move, but for its proposer. A scheduled set waits too,
    once a new rule or an approver's leaving has left it short.
    """
    site, change_set = required.site, required.simulation.change_set
    if change_set.status not in IN_REVIEW:
        return False
    if required.unmet:
        is_wanted = required.would_count(person)
    elif required.applies:
        is_wanted = change_set.status != ChangeSetStatus.SCHEDULED and _may(
            person, site, Action.PUBLISH, required.type_names
        )
    else:
        is_wanted = _has_next_move(
            person, site, change_set, {e.type_name for e in required.simulation.operations}
        )
    moves = (Action.APPROVE,) if required.unmet else (Action.APPROVE, Action.PUBLISH)
    return is_wanted and any(may_decide(person, required.simulation, move) for move in moves)


def people_awaited(
    site: SiteSchema, change_set: ChangeSet, *, only_if_rules_are_met: bool = False
) -> list[Person]:
    if change_set.status not in IN_REVIEW:
        return []
    required = RequiredApprovals(site, simulate_change_set(REVIEWER, site, change_set))
    if only_if_rules_are_met and (required.unmet or not required.applies):
        return []
    return [each for each in people_in_site(site.id) if is_awaited(each, required)]


def sets_waiting_for(person: Person, site: SiteSchema) -> list[str]:
    """Their ids, in a fixed number of statements but for the few sets that are looked at closely.

    What is stored of a set under a rule tells that it may wait for the person. Only a simulation tells for sure.
    """
    visible = visible_change_sets(person, site)
    in_review = visible.filter(status__in=IN_REVIEW)
    type_names, authors = _types_and_authors(site, in_review)
    approved: dict[str, set[str]] = defaultdict(set)
    approvals = ChangeSetApproval.objects.filter(change_set__in=in_review, digest=F("change_set__digest"))
    for key, author_id in approvals.values_list("change_set_id", "author_id") if site.approval_rules else ():
        approved[key].add(author_id)
    people = people_in_site(site.id) if approved else []

    def seems_to_wait(change_set: ChangeSet) -> bool:
        names, wrote = type_names[change_set.id], {change_set.author_id, *authors[change_set.id]}
        given = [Approver(e, e.author.id in wrote) for e in people if e.author.id in approved[change_set.id]]
        if unmet := [each for each in tally_approvals(site, names, given) if each.missing]:
            me = Approver(person, person.author.id in wrote)
            return person.author.id not in approved[change_set.id] and any(e.accepts(me) for e in unmet)
        return change_set.status != ChangeSetStatus.SCHEDULED and _may(person, site, Action.PUBLISH, names)

    waiting, sets_left, operations_left = [], _SETS_LOOKED_AT, _OPERATIONS_LOOKED_AT
    for each in (
        in_review.select_related("reversal").defer("reversal__kept", "rules").order_by("operation_count")
    ):
        names = type_names[each.id]
        if not site.rules_for(names):
            waits = _has_next_move(person, site, each, names)
        elif sets_left and each.operation_count <= operations_left:
            sets_left, operations_left = sets_left - 1, operations_left - each.operation_count
            waits = is_awaited(person, RequiredApprovals(site, simulate_change_set(REVIEWER, site, each)))
        else:
            waits = seems_to_wait(each)
        if waits:
            waiting.append(each.id)
    ending = visible.filter(schedule__revert_at__isnull=False).select_related("schedule")
    for each in ending.order_by("schedule__revert_at")[:_SETS_LOOKED_AT] if site.approval_rules else ():
        if each.id not in waiting and end_waits_for(person, each, unmet_for_end(site, each)):
            waiting.append(each.id)
    return waiting


def _types_and_authors(
    site: SiteSchema, change_sets: QuerySet[ChangeSet]
) -> tuple[dict[str, set[str]], dict[str, set[str | None]]]:
    """By change set. The types include those under a rule that cite one of its entries."""
    type_names: dict[str, set[str]] = defaultdict(set)
    authors: dict[str, set[str | None]] = defaultdict(set)
    operations = ChangeOperation.objects.filter(change_set__in=change_sets)
    rows = operations.values_list("change_set_id", "type_name", "author_id", "started_by_id").distinct()
    for key, name, *author_ids in rows:
        type_names[key].add(name)
        authors[key].update(author_ids)
    if site.approval_rules:
        citations = citations_under_rules(site).filter(target_id__in=operations.values("entry_id"))
        citing = defaultdict(set)
        for entry_id, type_id in citations.values_list("target_id", "content_type_id").distinct():
            citing[entry_id].add(site.types_by_id[type_id].name)
        cited = operations.filter(entry_id__in_list=list(citing)).values_list("change_set_id", "entry_id")
        for key, cited_id in cited if citing else ():
            type_names[key] |= citing[str(cited_id)]
        citing_type = cache(partial(ruled_types_citing_type, site))
        for key, name in operations.filter(op="define").values_list("change_set_id", "type_name"):
            type_names[key] |= citing_type(name)
    return type_names, authors


def _has_next_move(person: Person, site: SiteSchema, change_set: ChangeSet, type_names: set[str]) -> bool:
    if change_set.status == ChangeSetStatus.APPROVED:
        return _may(person, site, Action.PUBLISH, type_names)
    return (
        change_set.status == ChangeSetStatus.SUBMITTED
        and change_set.author_id != person.author.id
        and any(_may(person, site, action, type_names) for action in (Action.APPROVE, Action.PUBLISH))
    )


def _may(person: Person, site: SiteSchema, action: Action, type_names: set[str]) -> bool:
    return person.can(action, site.resource) and all(
        person.can(action, Resource(site.slug, name)) for name in type_names
    )
