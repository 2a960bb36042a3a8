"""What would stop a change set's revisions at publishing, said beforehand as findings."""

from collections.abc import Iterator

from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Actor
from cms.core.errors import BreakingChange, ChecksFailed
from cms.definitions.activated_markup import check_no_markup_is_activated
from cms.definitions.impact import check_fit
from cms.entries.writing.findings import Finding
from cms.permissions.resources import Action


def revision_findings(actor: Actor, simulation: Simulation) -> Iterator[Finding]:
    """Only of the types whose every field the actor may read."""
    site = simulation.site_before
    for index, revised in simulation.plan.revisions.items():
        old = revised.old
        if not (old and actor.can(Action.READ, old.resource)) or old.seen_by(actor).has_hidden_fields:
            continue
        try:
            check_fit(actor, site, revised)
            if simulation.operations[index].author.is_agent:
                check_no_markup_is_activated(actor, site, revised)
        except BreakingChange as problem:
            yield Finding("revision_fit", problem.detail, overridable=False)
        except ChecksFailed as problem:
            yield Finding("active_markup", problem.detail, overridable=False)
        site = site.with_types([revised.new])
