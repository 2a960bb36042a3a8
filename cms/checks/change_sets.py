"""Checks on a change set: cheap ones answer whenever it is read, and slow ones run as a job."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta

from django.db import transaction

from cms.changesets.checking import CheckReport
from cms.changesets.life_cycle import find_change_set
from cms.changesets.models import IN_REVIEW, ChangeSet
from cms.changesets.rehearsal import Rehearsal, rehearse_change_set
from cms.checks.engine import Outcome, Trial, trials_of
from cms.checks.kinds.base import Occasion
from cms.checks.verdicts import FINAL, expect_verdict, find_verdict, may_know, outcome_of, reach_verdict
from cms.core.actor import Actor, System
from cms.entries.writing.going_live import Finding
from cms.jobs import TryAgain, job
from cms.schema.site_schema import SiteSchema, open_site

CHECKER = System("checks")
_RETRIES = [timedelta(seconds=seconds) for seconds in (20, 60, 300, 900, 3600)]

# Called with no lock held, once a submitted set's slow checks have answered.
AFTER_VERDICTS: list[Callable[[SiteSchema, ChangeSet], object]] = []


def trials_on(rehearsal: Rehearsal) -> list[Trial]:
    change_set, batch = rehearsal.change_set, rehearsal.batch
    return trials_of(batch, Occasion(batch.site, change_set.author, change_set.id))


def reports(actor: Actor, rehearsal: Rehearsal) -> Iterator[CheckReport]:
    """A `warn` check adds findings, and never makes the whole `failed` or `error`."""
    for trial in trials_on(rehearsal):
        outcome = _outcome_for(actor, trial, rehearsal.change_set)
        if outcome.status == "running":
            yield CheckReport("running", [])
        else:
            status = outcome.status if trial.check.severity == "block" else "passed"
            yield CheckReport(status, trial.findings(outcome))


def unattended_findings(actor: Actor, rehearsal: Rehearsal) -> Iterator[Finding]:
    """What the checks hold against publishing it with no person looking. None of it stops a person."""
    for trial in trials_on(rehearsal):
        seen = trial.seen_by(actor)
        outcome = seen.run(lambda kind, seen=seen: kind.review_unattended(seen.subjects))  # type: ignore[misc]
        yield from (replace(finding, severity="warn") for finding in seen.findings(outcome))


def start_slow_checks(site: SiteSchema, rehearsal: Rehearsal) -> None:
    verdicts = [expect_verdict(trial) for trial in trials_on(rehearsal) if trial.is_slow]
    if any(verdict.status not in FINAL for verdict in verdicts):
        run_slow_checks.enqueue(site.slug, rehearsal.change_set.id)


@job(slow=True, retry_after=_RETRIES)
def run_slow_checks(slug: str, change_set_id: str) -> None:
    site = open_site(CHECKER, slug)
    change_set = find_change_set(CHECKER, site, change_set_id)
    if change_set.status not in IN_REVIEW:
        return
    trials = trials_on(rehearse_change_set(CHECKER, site, change_set))
    outcomes = [reach_verdict(trial) for trial in trials if trial.is_slow]
    if any(outcome.status == "running" or outcome.passing for outcome in outcomes):
        raise TryAgain("A check has reached no verdict yet.")
    for listener in AFTER_VERDICTS:
        listener(site, change_set)


def _outcome_for(actor: Actor, trial: Trial, change_set: ChangeSet) -> Outcome:
    seen = trial.seen_by(actor)
    if not seen.subjects:
        return Outcome("passed")
    if not trial.is_slow:
        return seen.run()
    verdict = find_verdict(trial)
    if verdict is None and change_set.status in IN_REVIEW:
        # Live or the check has changed since the set was submitted.
        with transaction.atomic():
            expect_verdict(trial)
            run_slow_checks.enqueue(trial.occasion.site.slug, change_set.id)
    if verdict and not may_know(actor, trial, verdict):
        return Outcome("passed")
    return outcome_of(trial, verdict)
