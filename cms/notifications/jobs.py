from datetime import timedelta

from django.utils import timezone

from cms.jobs import job
from cms.notifications.collecting import collect_notifications
from cms.notifications.mailing import mail_notifications
from cms.notifications.models import Notification

KEEP_NOTIFICATIONS = timedelta(days=30)


@job(every=timedelta(seconds=10))
def collect() -> None:
    collect_notifications()


@job(every=timedelta(seconds=30), slow=True)
def mail() -> None:
    mail_notifications()


@job(every=timedelta(days=1))
def forget_old_notifications() -> None:
    Notification.objects.filter(created_at__lt=timezone.now() - KEEP_NOTIFICATIONS).delete()
