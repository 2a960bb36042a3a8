"""A staging copy: the original's content and people, and nothing with which it could act as the original."""

import secrets
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.utils import timezone
from django_tasks_db.models import DBTaskResult
from oauth2_provider.models import Application

from agents.automations.models import Automation, WaitingEntry
from agents.credentials.models import Credential, TaskToken
from agents.tasks.models import ACTIVE, Task, TaskRun, TaskStatus
from cms.changesets.models import ChangeSet, ChangeSetApproval, ChangeSetSchedule, ChangeSetStatus
from cms.core.errors import Invalid
from cms.core.models import HashKey, IdempotencyRecord, PersonalToken
from cms.core.restoration import bucket_name
from cms.core.tokens import hash_token
from cms.delivery.models import DeliveryToken
from cms.notifications.kinds import notification_kinds
from cms.notifications.models import Notification, NotificationPreference
from cms.people.users import User
from cms.webhooks.actions import new_webhook_secret
from cms.webhooks.models import Delivery, Webhook


def check_apart_from_original(manifest: dict[str, Any], *, has_foreign_files: bool) -> None:
    """A backup made by Remit 0.1 does not name its bucket, so storage that holds files may be the original's too."""
    bucket = bucket_name()
    if (bucket and bucket == manifest.get("bucket")) or has_foreign_files:
        place, setting = (bucket, "REMIT_S3_BUCKET") if bucket else (settings.MEDIA_ROOT, "REMIT_HOME")
        raise Invalid.at(
            "",
            f"`{place}` may hold the original's files, and a copy never writes there. "
            f"Give the copy an empty {setting} of its own.",
        )
    if hash_token(str(settings.SECRET_KEY)) == manifest.get("secret_checksum"):
        raise Invalid.at(
            "",
            "The secret here is the original's. Give the copy a REMIT_HOME and a REMIT_SECRET_KEY of its own.",
        )


def cut_off_from_original() -> None:
    now = timezone.now()
    for tokens in (PersonalToken, DeliveryToken):
        tokens.objects.filter(revoked_at=None).update(revoked_at=now)
    for credential_id in list(Credential.objects.values_list("id", flat=True)):
        Credential.objects.filter(id=credential_id).update(token_hash=secrets.token_hex(32))
    Credential.objects.filter(revoked_at=None, paused_at=None).update(paused_at=now)
    for webhook_id in list(Webhook.objects.values_list("id", flat=True)):
        Webhook.objects.filter(id=webhook_id).update(
            active=False, secret=new_webhook_secret(), previous_secret=""
        )
    _stop_mail()
    _stop_tasks(now)
    Delivery.objects.filter(status=Delivery.Status.PENDING).delete()

    # Approvals are keyed with the hash key, which may hold the original's secret and so is replaced.
    approved = ChangeSet.objects.filter(status__in=[ChangeSetStatus.APPROVED, ChangeSetStatus.SCHEDULED])
    ChangeSetApproval.objects.filter(change_set__in=approved).delete()
    approved.update(status=ChangeSetStatus.SUBMITTED)
    # An OAuth client takes its consents, codes and tokens with it.
    gone: tuple[type[Model], ...] = (
        TaskToken,
        Application,
        ChangeSetSchedule,
        DBTaskResult,
        IdempotencyRecord,
        HashKey,
    )
    for model in gone:
        model._base_manager.all().delete()
    HashKey.objects.create(pk=1)


def _stop_mail() -> None:
    """The people have their real addresses. Whoever wants the copy's notifications by mail turns them on there."""
    Notification.objects.update(is_mail_due=False)
    everyone = (NotificationPreference(user_id=each) for each in User.objects.values_list("id", flat=True))
    NotificationPreference.objects.bulk_create(everyone, ignore_conflicts=True)
    NotificationPreference.objects.update(off_by_mail=sorted(notification_kinds()))


def _stop_tasks(now: datetime) -> None:
    """Otherwise resuming one agent to try it would start the original's work again, at the model's price."""
    Automation.objects.update(enabled=False)
    WaitingEntry.objects.all().delete()
    TaskRun.objects.filter(status__in=ACTIVE).update(status=TaskStatus.CANCELLED)
    Task.objects.filter(status__in=ACTIVE).update(
        status=TaskStatus.CANCELLED, ending="It was under way when this copy was made.", finished_at=now
    )
