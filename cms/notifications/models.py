from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from cms.core.columns import ExactText, JsonText
from cms.core.models import Event, UUIDModel


class Notification(UUIDModel):
    """It holds no text. Its title is worked out when it is shown, from what its reader may then read."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    kind = ExactText(max_length=64)
    subject = ExactText(max_length=200)
    event = models.ForeignKey(Event, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    created_at = models.DateTimeField(default=timezone.now)
    # False for a person who wants this kind only by mail.
    is_shown = models.BooleanField()
    read_at = models.DateTimeField(null=True)
    is_mail_due = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "subject", "user"], name="one_notification_a_subject")
        ]
        indexes = [
            models.Index(fields=["user", "read_at"], name="notification_by_user"),
            models.Index(fields=["user"], name="notification_to_mail", condition=Q(is_mail_due=True)),
        ]


class NotificationPreference(models.Model):
    """A person with no row gets every kind, both ways."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    # Names of kinds.
    off_in_admin = JsonText(default=list)
    off_by_mail = JsonText(default=list)
    # When a mail was last tried, and whether that failed.
    mail_tried_at = models.DateTimeField(null=True)
    mail_failed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Notifications of user {self.pk}"


class EventScan(models.Model):
    """How far the event log has been read. The table has one row."""

    # Every event with a lower id has been dealt with, and so have the later ones in `seen`.
    floor = ExactText(max_length=36)
    seen = JsonText(default=list)

    def __str__(self) -> str:
        return f"Events from {self.floor}"
