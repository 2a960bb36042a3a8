"""Verdicts follow a renamed locale, so that a change gets no second opinion and a schedule need not wait for one."""

from collections.abc import Iterator
from contextlib import contextmanager

from cms.changesets.models import UNFINISHED, ChangeSet
from cms.changesets.proposals.simulation import simulate_change_set
from cms.checks.change_sets import CHECKER, check_runs_for_change_set
from cms.checks.models import Verdict
from cms.checks.verdicts import FINAL_STATUSES, find_verdict, verdict_key
from cms.sites.locale_changes import LocaleChange


@contextmanager
def verdicts_follow_locales(change: LocaleChange) -> Iterator[None]:
    site, copies = change.before, []
    unfinished = ChangeSet.objects.filter(site=site.id, status__in=UNFINISHED)
    for change_set in unfinished if Verdict.objects.exists() else ():
        for check_run in check_runs_for_change_set(simulate_change_set(CHECKER, site, change_set)):
            verdict = find_verdict(check_run) if check_run.is_slow else None
            if verdict and verdict.status in FINAL_STATUSES:
                verdict.key = verdict_key(check_run, change.renaming.names)
                copies.append(verdict)
    yield
    Verdict.objects.bulk_create(copies, ignore_conflicts=True)
