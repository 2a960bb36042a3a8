"""What would stop a schedule if its time came now, in words for a person."""

from datetime import timedelta

from django.utils import timezone

from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.proposers import current_person
from cms.changesets.proposals.simulation import REVIEWER, Simulation, simulate_change_set
from cms.changesets.review.approvals import approved_digest
from cms.changesets.review.required_approvals import RequiredApprovals
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import all_findings
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted

_LATE = timedelta(minutes=5)


def overdue_risk(change_set: ChangeSet) -> str | None:
    due = change_set.publish_at or change_set.revert_at
    if due and due < timezone.now() - _LATE:
        return f"Its {'start' if change_set.publish_at else 'end'} is overdue. Check that Remit's worker is running."
    return None


def start_risk(site: SiteSchema, change_set: ChangeSet, simulation: Simulation | None = None) -> str | None:
    if change_set.status != ChangeSetStatus.SCHEDULED:
        return None
    author = change_set.schedule.author
    if author.kind == "person" and not current_person(author):
        return f"“{author.name}”, who scheduled it, has since been disabled or lost their role."
    simulation = simulation or simulate_change_set(REVIEWER, site, change_set)
    if not approved_digest(simulation):
        about_proposer = [each.message for each in simulation.warnings if each.code != "disabled"]
        return " ".join(about_proposer) or "A live value that it replaces has changed since it was approved."
    if simulation.plan.problems:
        return next(iter(simulation.plan.problems.values())).detail
    if unmet := RequiredApprovals(site, simulation).unmet:
        return unmet[0].sentence
    for finding in unforeseen_findings(simulation):
        if not finding.unfinished:
            return f"The check {quoted(finding.check)} now fails. {finding.message}"
    return None


def blocking_findings(simulation: Simulation) -> list[Finding]:
    findings = all_findings(simulation.batch, simulation.change_set.id)
    return [each for each in findings if each.severity == "block"]


def unforeseen_findings(simulation: Simulation) -> list[Finding]:
    foreseen = set(simulation.change_set.schedule.overridden)
    return [each for each in blocking_findings(simulation) if each.id not in foreseen]
