"""Checks on a change set: cheap ones answer whenever it is read, and slow ones run as a job."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta

from django.db import transaction

from cms.changesets.models import IN_REVIEW, UNFINISHED, ChangeSet
from cms.changesets.proposals.check_report import CheckReport
from cms.changesets.proposals.simulation import Simulation, simulate_change_set
from cms.changesets.workflow import find_change_set
from cms.checks.engine import CheckResult, CheckRun, check_runs_for_batch, subjects_of_batch
from cms.checks.kinds.base import CheckContext
from cms.checks.subjects import FieldChange, Subject
from cms.checks.verdicts import (
    FINAL_STATUSES,
    can_read_verdict,
    find_verdict,
    mark_verdict_running,
    result_from_verdict,
    run_slow_check,
)
from cms.core.actor import Actor, System
from cms.entries.writing.findings import Finding
from cms.jobs import TryAgain, job
from cms.schema.site_schema import SiteSchema, get_site
from cms.schema.values import numbers_in

CHECKER = System("checks")
_RETRIES = [timedelta(seconds=seconds) for seconds in (20, 60, 300, 900, 3600)]

# Called with no lock held, once a submitted set's slow checks have answered.
AFTER_VERDICTS: list[Callable[[SiteSchema, ChangeSet], object]] = []


def check_runs_for_change_set(simulation: Simulation) -> list[CheckRun]:
    change_set, batch = simulation.change_set, simulation.batch
    return check_runs_for_batch(batch, CheckContext(batch.site, change_set.author, change_set.id))


def slow_runs_of_unfinished_sets(site: SiteSchema) -> Iterator[CheckRun]:
    for change_set in ChangeSet.objects.filter(site=site.id, status__in=UNFINISHED):
        runs = check_runs_for_change_set(simulate_change_set(CHECKER, site, change_set))
        yield from (each for each in runs if each.is_slow)


def check_reports(actor: Actor, simulation: Simulation) -> Iterator[CheckReport]:
    """A `warn` check adds findings, and never makes the whole `failed` or `error`."""
    for check_run in check_runs_for_change_set(simulation):
        outcome = _result_for_actor(actor, check_run, simulation.change_set)
        if outcome.status == "running":
            yield CheckReport("running", [], [check_run.check.name])
        else:
            status = outcome.status if check_run.check.severity == "block" else "passed"
            yield CheckReport(status, check_run.findings(outcome))


def unattended_findings(actor: Actor, simulation: Simulation) -> Iterator[Finding]:
    """What the checks hold against publishing it with no person looking. None of it stops a person."""
    for check_run in check_runs_for_change_set(simulation):
        seen = check_run.seen_by(actor)
        outcome = seen.run(lambda kind, seen=seen: kind.review_unattended(seen.subjects))  # type: ignore[misc]
        yield from (replace(finding, severity="warn") for finding in seen.findings(outcome))


def unmeasured_numbers(simulation: Simulation) -> Iterator[tuple[Subject, FieldChange]]:
    """The changes that would put a number live, or take one away, with no check to bound it."""
    runs = check_runs_for_change_set(simulation)
    measured = {(entry, change.field.id, change.locale) for run in runs for entry, change in run.measured()}
    for subject in subjects_of_batch(simulation.batch):
        for change in subject.changes():
            moves = numbers_in(change.before) != numbers_in(change.after)
            if moves and (subject.entry, change.field.id, change.locale) not in measured:
                yield subject, change


def start_slow_checks(site: SiteSchema, simulation: Simulation) -> None:
    verdicts = [
        mark_verdict_running(check_run)
        for check_run in check_runs_for_change_set(simulation)
        if check_run.is_slow
    ]
    if any(verdict.status not in FINAL_STATUSES for verdict in verdicts):
        run_slow_checks.enqueue(site.slug, simulation.change_set.id)


@job(slow=True, retry_after=_RETRIES, never_held=True)
def run_slow_checks(slug: str, change_set_id: str) -> None:
    site = get_site(CHECKER, slug)
    change_set = find_change_set(CHECKER, site, change_set_id)
    if change_set.status not in IN_REVIEW:
        return
    check_runs = check_runs_for_change_set(simulate_change_set(CHECKER, site, change_set))
    outcomes = [run_slow_check(check_run) for check_run in check_runs if check_run.is_slow]
    if any(outcome.status == "running" or outcome.retryable for outcome in outcomes):
        raise TryAgain("A check has reached no verdict yet.")
    for listener in AFTER_VERDICTS:
        listener(site, change_set)


def _result_for_actor(actor: Actor, check_run: CheckRun, change_set: ChangeSet) -> CheckResult:
    seen = check_run.seen_by(actor)
    if not seen.subjects:
        return CheckResult("passed")
    if not check_run.is_slow:
        return seen.run()
    verdict = find_verdict(check_run)
    if verdict is None and change_set.status in IN_REVIEW:
        # Live or the check has changed since the set was submitted.
        with transaction.atomic():
            mark_verdict_running(check_run)
            run_slow_checks.enqueue(check_run.context.site.slug, change_set.id)
    if verdict and not can_read_verdict(actor, check_run, verdict):
        # The same whatever the verdict, since that could depend on a hidden value.
        return CheckResult("withheld")
    return result_from_verdict(check_run, verdict)
