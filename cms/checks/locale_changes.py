"""Verdicts follow a renamed locale, so that a change gets no second opinion and a schedule need not wait for one."""

from collections.abc import Iterator
from contextlib import contextmanager

from cms.checks.change_sets import slow_runs_of_unfinished_sets
from cms.checks.models import Verdict
from cms.checks.verdicts import FINAL_STATUSES, find_verdict, verdict_key
from cms.sites.locale_changes import LocaleChange


@contextmanager
def verdicts_follow_locales(change: LocaleChange) -> Iterator[None]:
    copies = []
    for check_run in slow_runs_of_unfinished_sets(change.before) if Verdict.objects.exists() else ():
        if (verdict := find_verdict(check_run)) and verdict.status in FINAL_STATUSES:
            verdict.key = verdict_key(check_run, change.renaming.names)
            copies.append(verdict)
    yield
    Verdict.objects.bulk_create(copies, ignore_conflicts=True)
