from datetime import timedelta

from django.utils import timezone

from cms.editing.models import Presence, WorkingCopy
from cms.editing.presence import PRESENCE_LASTS
from cms.editing.working_copies import WORKING_COPY_LASTS
from cms.jobs import job


@job(every=timedelta(days=1))
def forget_abandoned_forms() -> None:
    WorkingCopy.objects.filter(updated_at__lt=timezone.now() - WORKING_COPY_LASTS).delete()
    Presence.objects.filter(seen_at__lt=timezone.now() - PRESENCE_LASTS).delete()
