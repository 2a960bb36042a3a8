"""Whom a change set waits for."""

from collections import defaultdict

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.simulation import REVIEWER, simulate_change_set
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.changesets.review.rights import may_decide
from cms.changesets.workflow import visible_change_sets
from cms.core.actor import Person
from cms.people.held_roles import people_in_site
from cms.permissions.resources import Action, Resource
from cms.schema.site_schema import SiteSchema

# A scheduled set waits too, once a new rule or an approver's leaving has left it short.
_IN_REVIEW = (ChangeSetStatus.SUBMITTED, ChangeSetStatus.APPROVED, ChangeSetStatus.SCHEDULED)


def is_awaited(person: Person, required: RequiredApprovals) -> bool:
    """While a rule is unmet, a set waits for those whose approval it would count. Then for those who may publish it.

    With no rule it waits for those who may make its next move, but for its proposer.
    """
    site, change_set = required.site, required.simulation.change_set
    if change_set.status not in _IN_REVIEW:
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
    if change_set.status not in _IN_REVIEW:
        return []
    required = RequiredApprovals(site, simulate_change_set(REVIEWER, site, change_set))
    if only_if_rules_are_met and (required.unmet or not required.applies):
        return []
    return [each for each in people_in_site(site.id) if is_awaited(each, required)]


def sets_waiting_for(person: Person, site: SiteSchema) -> list[str]:
    """Their ids. Only the sets that a rule may cover are simulated."""
    in_review = visible_change_sets(person, site).filter(status__in=_IN_REVIEW)
    type_names: dict[str, set[str]] = defaultdict(set)
    operations = ChangeOperation.objects.filter(change_set__in=in_review)
    for change_set_id, name in operations.values_list("change_set_id", "type_name").distinct():
        type_names[change_set_id].add(name)

    def waits(change_set: ChangeSet) -> bool:
        names = type_names[change_set.id]
        if not site.rules_for(names):
            return _has_next_move(person, site, change_set, names)
        if not (_may(person, site, Action.APPROVE, names) or _may(person, site, Action.PUBLISH, names)):
            return False
        return is_awaited(person, RequiredApprovals(site, simulate_change_set(REVIEWER, site, change_set)))

    return [each.id for each in in_review.select_related("reversal") if waits(each)]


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
