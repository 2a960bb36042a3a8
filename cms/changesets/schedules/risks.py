"""What would stop a schedule if its time came now, in words for a person."""

from datetime import timedelta

from django.utils import timezone

from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.simulation import REVIEWER, Simulation, simulate_change_set
from cms.changesets.review.approvals import approved_digest
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.changesets.review.rights import may_decide
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import blocking_findings
from cms.people.held_roles import current_person
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

_LATE = timedelta(minutes=5)
# Erasing a text and renaming a locale change the set itself.
_CHANGED = "It, or a live value that it replaces, has changed since it was approved."


def overdue_risk(change_set: ChangeSet) -> str | None:
    due = change_set.publish_at or change_set.revert_at
    if due and due < timezone.now() - _LATE:
        return f"Its {'start' if change_set.publish_at else 'end'} is overdue. Check that Remit's worker is running."
    return None


def start_risk(site: SiteSchema, change_set: ChangeSet, simulation: Simulation | None = None) -> str | None:
    if change_set.status != ChangeSetStatus.SCHEDULED:
        return None
    schedule, author = change_set.schedule, change_set.schedule.author
    scheduler = current_person(author) if author.kind == "person" else REVIEWER
    if scheduler is None:
        return f"“{author.name}”, who scheduled it, has since been disabled or lost their role."
    simulation = simulation or simulate_change_set(REVIEWER, site, change_set)
    if not may_decide(scheduler, simulation, Action.PUBLISH) or (
        schedule.needs_override_right and not scheduler.can(Action.OVERRIDE, site.resource)
    ):
        return f"“{author.name}”, who scheduled it, may no longer publish it."
    if not approved_digest(simulation):
        about_proposer = [each.message for each in simulation.warnings if each.code != "disabled"]
        return " ".join(about_proposer) or _CHANGED
    if simulation.plan.problems:
        return next(iter(simulation.plan.problems.values())).detail
    if unmet := RequiredApprovals(site, simulation).unmet:
        return unmet[0].sentence
    for finding in unforeseen_findings(simulation):
        if not finding.unfinished:
            return f"The check {quoted(finding.check)} now fails. {finding.message}"
    return None


def unforeseen_findings(simulation: Simulation) -> list[Finding]:
    change_set = simulation.change_set
    foreseen = set(change_set.schedule.overridden)
    return [each for each in blocking_findings(simulation.batch, change_set.id) if each.id not in foreseen]
