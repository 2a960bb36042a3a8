from collections.abc import Iterator
from datetime import timedelta

from cms.changesets.models import UNFINISHED, ChangeSet
from cms.changesets.proposals.simulation import simulate_change_set
from cms.checks.change_sets import CHECKER, check_runs_for_change_set
from cms.checks.models import Verdict
from cms.checks.verdicts import verdict_key
from cms.core.retention import retention_cutoff
from cms.jobs import job
from cms.schema.site_schema import get_site


@job(every=timedelta(days=1))
def forget_old_verdicts() -> None:
    """Failed verdicts are kept, so that waiting cannot get a change judged again. So are those of unfinished sets."""
    if before := retention_cutoff():
        old = Verdict.objects.filter(updated_at__lt=before).exclude(status="failed")
        if old.exists():
            old.exclude(key__in=set(_keys_in_use())).delete()


def _keys_in_use() -> Iterator[str]:
    for change_set in ChangeSet.objects.filter(status__in=UNFINISHED).select_related("site").iterator():
        simulation = simulate_change_set(CHECKER, get_site(CHECKER, change_set.site.slug), change_set)
        yield from (
            verdict_key(check_run) for check_run in check_runs_for_change_set(simulation) if check_run.is_slow
        )
