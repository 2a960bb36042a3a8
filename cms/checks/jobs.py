from datetime import timedelta

from cms.checks.change_sets import CHECKER, slow_runs_of_unfinished_sets
from cms.checks.models import Verdict
from cms.checks.verdicts import verdict_key
from cms.core.retention import retention_cutoff
from cms.jobs import job
from cms.sites.queries import list_sites


@job(every=timedelta(days=1))
def forget_old_verdicts() -> None:
    """Failed verdicts are kept, so that waiting cannot get a change judged again. So are those of unfinished sets."""
    if before := retention_cutoff():
        old = Verdict.objects.filter(updated_at__lt=before).exclude(status="failed")
        if old.exists():
            runs = (run for site in list_sites(CHECKER) for run in slow_runs_of_unfinished_sets(site))
            old.exclude(key__in=set(map(verdict_key, runs))).delete()
