import secrets
from typing import Any, NoReturn, TypeVar

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.timezone import now

from cms.core.actor import Author
from cms.core.columns import ExactText, JsonText, TransactionId
from cms.core.ids import new_id

M = TypeVar("M", bound=models.Model)


class UUIDModel(models.Model):
    id = ExactText(primary_key=True, max_length=36, default=new_id, editable=False)

    class Meta:
        abstract = True


class AuthoredModel(models.Model):
    """Stores a copy of the author's id and name, so the row still names them after a rename or removal."""

    author_kind = models.CharField(max_length=10)
    author_id = ExactText(max_length=200)
    author_name = models.CharField(max_length=150)

    class Meta:
        abstract = True

    @property
    def author(self) -> Author:
        return Author(self.author_kind, self.author_id, self.author_name)


class AppendOnlyQuerySet(models.QuerySet[M]):
    def update(self, **values: Any) -> NoReturn:
        raise TypeError(f"A {self.model.__name__} never changes.")

    def delete(self) -> NoReturn:
        raise TypeError(f"A {self.model.__name__} is never removed.")


class AppendOnlyModel(AuthoredModel):
    at = models.DateTimeField(default=now)

    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {type(self).__name__} never changes.")
        options["force_insert"] = True
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(f"A {type(self).__name__} is never removed.")


class Site(models.Model):
    slug = ExactText(max_length=64, unique=True)
    name = models.CharField(max_length=200)
    locales = JsonText()
    # Former defaults, newest first. A value that the default lacks is taken from these.
    fallback_locales = JsonText(default=list)
    # By locale, the one that it asks first for a value that it lacks.
    fallbacks = JsonText(default=dict)
    # An IANA name, such as `Europe/Berlin`.
    timezone = models.CharField(max_length=64, default="UTC")
    # Type name to {"public": bool, "fields": [field id]}.
    delivery = JsonText(default=dict)
    # The members of `Presentation` that differ from its defaults.
    presentation = JsonText(default=dict)
    # By type name, the views that an outside embedding service may be sent.
    embed = JsonText(default=dict)
    # Whether a webhook asks for edits to drafts. If none does, such a write need not look for one.
    sends_draft_edits = models.BooleanField(db_default=False)
    # Each as `ApprovalRule.document` has it.
    approval_rules = JsonText(default=list)
    # Changes with the site or any of its definitions, which tells each process that its copy is old.
    stamp = ExactText(max_length=36, default=new_id)
    created_at = models.DateTimeField(default=now)

    def __str__(self) -> str:
        return self.slug


class Event(UUIDModel, AppendOnlyModel):
    """Something that happened. `details` hold ids, numbers and settings, never content."""

    name = ExactText(max_length=80)
    site = models.ForeignKey(Site, models.PROTECT, null=True, db_index=False, db_constraint=False)
    type_id = models.BigIntegerField(null=True)
    entry_id = ExactText(max_length=36, null=True)
    change_set_id = ExactText(max_length=36, null=True)
    credential_id = ExactText(max_length=36, null=True)
    # The id of an actor that may see this event even without a grant on its type.
    owner_id = ExactText(max_length=200, null=True)
    details = JsonText(default=dict)
    # Its place in the order of commit. See `cms.core.db.commit_order`.
    commit_key = models.BigIntegerField(db_default=TransactionId())

    class Meta:
        indexes = [
            models.Index(fields=["commit_key", "id"], name="event_by_commit"),
            models.Index(fields=["site", "id"], name="event_by_site"),
            models.Index(
                fields=["entry_id", "id"], name="event_by_entry", condition=Q(entry_id__isnull=False)
            ),
            models.Index(
                fields=["change_set_id", "id"], name="event_by_set", condition=Q(change_set_id__isnull=False)
            ),
            models.Index(
                fields=["credential_id", "id"],
                name="event_by_credential",
                condition=Q(credential_id__isnull=False),
            ),
        ]


class PersonalToken(UUIDModel):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=200, blank=True)
    token_hash = ExactText(max_length=64, unique=True)
    created_at = models.DateTimeField(default=now)
    revoked_at = models.DateTimeField(null=True)


class IdempotencyRecord(models.Model):
    actor_id = ExactText(max_length=200)
    key = ExactText(max_length=255)
    fingerprint = models.CharField(max_length=64)
    receipt = JsonText(null=True)
    at = models.DateTimeField(default=now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["actor_id", "key"], name="one_use_of_a_key")]


def new_hash_key() -> str:
    return secrets.token_urlsafe(48)


class HashKey(models.Model):
    """The table has one row. Read it through `cms.core.hash_keys`."""

    key = models.TextField(default=new_hash_key)
    # Remit 0.1 keyed its hashes with SECRET_KEY. In a database that it made, these are that secret and its SHA-256.
    inherited_secret = models.TextField(blank=True)
    inherited_checksum = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=now)


class Restoration(models.Model):
    """Says that the installation came from a backup. The table has at most one row."""

    backup_at = models.DateTimeField()
    restored_at = models.DateTimeField(default=now)
    # True until `remit resume`. See `cms.core.restoration`.
    held = models.BooleanField()
    is_copy = models.BooleanField()
    # The bucket that the files were restored into, if any.
    bucket = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Restored as of {self.backup_at}"


class DeferredWrite(UUIDModel):
    """A small write that found the content locked. See `cms.core.locks.deferred_writes`."""

    kind = ExactText(max_length=32)
    subject_id = ExactText(max_length=36)
    arguments = JsonText()

    class Meta:
        indexes = [models.Index(fields=["kind", "subject_id"], name="deferred_write_by_kind")]
