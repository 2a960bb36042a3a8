from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.calls.meters import to_tick
from agents.calls.models import Call, Meter, Usage
from agents.credentials.models import Credential
from cms.core.retention import forgotten_before
from cms.core.times import parse_period
from cms.jobs.declaring import job

_ROWS_AT_ONCE = 5000


@job(every=timedelta(hours=1))
def forget_old_calls() -> None:
    """The daily sums stay, and so does whatever a cap or a tripwire still counts."""
    if not (before := forgotten_before()):
        return
    for credential in Credential.objects.all():
        _remove(Call.objects.filter(credential_id=credential.id, at__lt=before), "at")
        limits = [*credential.caps.values(), credential.tripwire or {}]
        periods = [parse_period(each["period"]) for each in limits if "period" in each]
        _forget_usage(credential, min([before, *(timezone.now() - each for each in periods)]))


def _forget_usage(credential: Credential, before: datetime) -> None:
    for cap in Meter.objects.filter(credential_id=credential.id).values_list("cap", flat=True):
        old = Usage.objects.filter(credential_id=credential.id, cap=cap, tick__lt=to_tick(before))
        # The newest of them stays: a window is measured from its total.
        if newest := old.order_by("-tick").first():
            _remove(old.filter(tick__lt=newest.tick), "tick")


def _remove(rows: QuerySet[Call] | QuerySet[Usage], key: str) -> None:
    """Oldest first and a part at a time, so that no call waits long for the database."""
    while edge := rows.order_by(key).values_list(key, flat=True)[_ROWS_AT_ONCE : _ROWS_AT_ONCE + 1]:
        rows.filter(**{f"{key}__lte": edge[0]}).delete()
    rows.delete()
