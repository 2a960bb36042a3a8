"""The live values that one schedule leaves, going as planned, never void another.

An approval is bound to the live values that its set would replace. So when a start or an end moves those, the
approvals that held just before are bound to the new ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cms.changesets.locks import lock_what_it_touches
from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.payloads import payload_paths
from cms.changesets.proposals.simulation import REVIEWER, Simulation, simulate_change_set
from cms.changesets.review.approvals import approved_digest
from cms.changesets.schedules.queries import scheduled_on_same_entries
from cms.changesets.schedules.risks import unforeseen_findings
from cms.changesets.workflow import find_change_set
from cms.entries.diff import FieldPath, value_at
from cms.schema.site_schema import SiteSchema, get_site


@contextmanager
def carrying_other_schedules_over(site: SiteSchema, change_set: ChangeSet) -> Iterator[None]:
    """Goes around the publishing of `change_set`. The caller has the site's turn."""
    # Or a change by somebody else between the two simulations would be approved with it.
    others = [
        find_change_set(REVIEWER, site, each.id, lock=True)
        for each in scheduled_on_same_entries(site, change_set)
    ]
    others = [each for each in others if each.status == ChangeSetStatus.SCHEDULED]
    lock_what_it_touches(site, others)
    sound = []
    for other in others:
        before = simulate_change_set(REVIEWER, site, other)
        if approved_digest(before):
            standing = unforeseen_findings(before)
            sound.append((other, before.valid_digests, before.warnings, standing, _values_written(before)))
    yield
    for other, digests, warnings, standing, written in sound:
        after = simulate_change_set(REVIEWER, get_site(REVIEWER, site.slug), other)
        if after.warnings == warnings:
            other.digest = after.digest_without_conflicts
            other.save(update_fields=["digest"])
            other.approvals.filter(digest__in=digests).update(digest=other.digest)
            if all(each.unfinished for each in standing):
                _foresee_findings(after, {each.id for each in standing}, written)


def _values_written(simulation: Simulation) -> dict[tuple[str, FieldPath], Any]:
    return {
        (state.id, path): value_at(state.live.data, path)
        for each in simulation.operations
        if each.op == "update" and (state := simulation.batch.states.get(each.entry_id or "")) and state.live
        for path in payload_paths(each.payload)
    }


def _foresee_findings(
    simulation: Simulation, unanswered: set[str], written: dict[tuple[str, FieldPath], Any]
) -> None:
    """A check such as `max_change` now compares with the other schedule's value.

    A dead link still stops it. So does what no check has passed: an edit that now gives another text, and whatever a
    slow check had yet to answer.
    """
    rewritten = {key[0] for key, value in _values_written(simulation).items() if value != written.get(key)}
    findings = [
        each
        for each in unforeseen_findings(simulation)
        if each.overridable and not each.target and each.id not in unanswered
        if not (each.entry in rewritten if each.entry else rewritten)
    ]
    if findings:
        schedule = simulation.change_set.schedule
        schedule.override = schedule.override or schedule.CARRIED_OVER
        schedule.overridden = sorted({*schedule.overridden, *(each.id for each in findings)})
        schedule.save(update_fields=["override", "overridden"])
