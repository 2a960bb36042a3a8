from collections.abc import Iterator
from datetime import timedelta

from cms.changesets.models import UNFINISHED, ChangeSet
from cms.changesets.rehearsal import rehearse_change_set
from cms.checks.change_sets import CHECKER, trials_on
from cms.checks.models import Verdict
from cms.checks.verdicts import verdict_key
from cms.core.retention import forgotten_before
from cms.jobs import job
from cms.schema.site_schema import open_site


@job(every=timedelta(days=1))
def forget_old_verdicts() -> None:
    """One that failed stays, or waiting would buy a second opinion. So does one that an unfinished set needs."""
    if before := forgotten_before():
        old = Verdict.objects.filter(updated_at__lt=before).exclude(status="failed")
        if old.exists():
            old.exclude(key__in=set(_keys_in_use())).delete()


def _keys_in_use() -> Iterator[str]:
    for change_set in ChangeSet.objects.filter(status__in=UNFINISHED).select_related("site").iterator():
        rehearsal = rehearse_change_set(CHECKER, open_site(CHECKER, change_set.site.slug), change_set)
        yield from (verdict_key(trial) for trial in trials_on(rehearsal) if trial.is_slow)
