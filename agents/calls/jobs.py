from datetime import datetime, timedelta

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet
from django.utils import timezone

from agents.calls.models import Call, Meter, Usage
from agents.calls.sliding_window import to_tick
from agents.credentials.models import Credential
from cms.core.db.side_database import SIDE
from cms.core.retention import retention_cutoff
from cms.core.times import parse_period
from cms.jobs.decorator import job

_ROWS_AT_ONCE = 1000


@job(every=timedelta(hours=1))
def forget_old_calls() -> None:
    """Deletes calls past their retention. The daily sums stay, and so does what a cap or a tripwire still counts."""
    if not (before := retention_cutoff()):
        return
    for credential in Credential.objects.all():
        old = Call.objects.filter(credential_id=credential.id, at__lt=before)
        # Such a call is the only record of whom a change was made for.
        _delete_in_batches(old.exclude(on_behalf_of__isnull=False, event_id__isnull=False), "at")
        limits = [*credential.caps.values(), credential.tripwire or {}]
        periods = [parse_period(each["period"]) for each in limits if "period" in each]
        for using in {DEFAULT_DB_ALIAS, SIDE}:
            _delete_old_usage(credential, min([before, *(timezone.now() - each for each in periods)]), using)


def _delete_old_usage(credential: Credential, before: datetime, using: str) -> None:
    for cap in Meter.objects.using(using).filter(credential_id=credential.id).values_list("cap", flat=True):
        old = Usage.objects.using(using).filter(
            credential_id=credential.id, cap=cap, tick__lt=to_tick(before)
        )
        # The newest of them stays: a window is measured from its total.
        if newest := old.order_by("-tick").first():
            _delete_in_batches(old.filter(tick__lt=newest.tick), "tick")


def _delete_in_batches(rows: QuerySet[Call] | QuerySet[Usage], key: str) -> None:
    """Deletes the oldest rows first, in batches, so that no call waits long for the database."""
    while edge := rows.order_by(key).values_list(key, flat=True)[_ROWS_AT_ONCE : _ROWS_AT_ONCE + 1]:
        rows.filter(**{f"{key}__lte": edge[0]}).delete()
    rows.delete()
