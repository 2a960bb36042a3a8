"""Running a site's blocking checks just before anything goes live."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from django.utils import timezone

from cms.changesets.models import ChangeSet
from cms.checks.engine import CheckRun, check_runs_for_batch
from cms.checks.kinds.base import CheckContext, Flag
from cms.checks.verdicts import (
    FINAL_STATUSES,
    VERDICT_TIMEOUT,
    can_read_verdict,
    find_verdict,
    result_from_verdict,
    run_slow_check,
)
from cms.core.actor import Actor
from cms.core.errors import ChecksFailed
from cms.entries.writing.batch import WriteBatch
from cms.entries.writing.findings import Finding

# A person waits while a slow check is asked outside a change set, so that is kept short.
MAX_ENTRIES_CHECKED_INLINE = 100
_WITHHELD = "A check objects, and saw something that your role may not read. An editor can see why."


def site_check_findings(batch: WriteBatch, change_set: str | None) -> Iterator[Finding]:
    for check_run in check_runs_for_batch(batch, CheckContext(batch.site, batch.actor.author, change_set)):
        if check_run.check.severity == "block":
            yield from (
                _slow_check_findings(batch.actor, check_run)
                if check_run.is_slow
                else check_run.findings(check_run.run())
            )


def _slow_check_findings(publisher: Actor, check_run: CheckRun) -> list[Finding]:
    verdict, change_set = find_verdict(check_run), check_run.context.change_set
    outcome = result_from_verdict(check_run, verdict)
    if outcome.status in FINAL_STATUSES or (change_set and outcome.status == "error"):
        if verdict and outcome.flags and not can_read_verdict(publisher, check_run, verdict):
            outcome = replace(outcome, flags=[Flag(_WITHHELD)])
        return check_run.findings(outcome)
    (waiting,) = check_run.findings(result_from_verdict(check_run, None))
    if change_set and verdict and timezone.now() - verdict.updated_at < VERDICT_TIMEOUT:
        return [replace(waiting, unfinished=True)]
    message = f"{waiting.message} To have it run, submit these changes as a change set."
    if len(check_run.subjects) > MAX_ENTRIES_CHECKED_INLINE:
        return [replace(waiting, message=message, unfinished=True)]
    return [
        replace(waiting, message=message, unfinished=True, finish=partial(_run_slow_check_now, check_run))
    ]


def _run_slow_check_now(check_run: CheckRun) -> None:
    # The cost is the proposer's, whoever presses the button.
    if change_set := ChangeSet.objects.filter(id=check_run.context.change_set or "").first():
        check_run = replace(check_run, context=replace(check_run.context, author=change_set.author))
    outcome = run_slow_check(check_run)
    if outcome.status == "error":
        (finding,) = check_run.findings(outcome)
        raise ChecksFailed(
            f"Nothing was published. {finding.message} Try again, or give a reason in `override`.",
            findings=[finding.document()],
        )
