from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from cms.core.actor import Author
from cms.core.columns import ExactText, JsonText
from cms.core.db.side_database import SIDE
from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.models import UUIDModel
from cms.people.held_roles import active_operators
from cms.permissions.scope import Scope

# The kinds of deferred write that stop a credential. See `agents.credentials.stops`.
STOPS = PAUSE, TRIP, REVOKE, PAUSE_ALL = "pause", "trip", "revoke", "pause_all"
_DEFERRED_STOPS = f"""SELECT kind, arguments FROM core_deferredwrite
    WHERE kind IN {STOPS} AND subject_id IN (%s, '') ORDER BY id"""


def deferred_stops(credential_id: str = "") -> list[tuple[str, dict[str, Any]]]:
    """Those that hold for the credential and are not in its row yet, each with its arguments."""
    rows = [] if on_postgresql() else fetch_all(_DEFERRED_STOPS, [credential_id], SIDE)
    return [(kind, orjson.loads(arguments)) for kind, arguments in rows]


def default_auto_publish_operations() -> list[str]:
    return ["update"]


class Credential(UUIDModel):
    """One agent's identity. It is revoked, never removed, since the record names it."""

    name = ExactText(max_length=64, unique=True)
    description = models.TextField(blank=True)
    token_hash = ExactText(max_length=64, unique=True)
    # As `cms.permissions.scope` loads it.
    scope = JsonText()
    # Cap name to {"limit", "period"}.
    caps = JsonText(default=dict)
    # {"denials", "period"}: pause it after so many.
    tripwire = JsonText(null=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="credentials")
    # The operator in whose name its change sets are published without review.
    auto_publisher = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    auto_publish_operations = JsonText(default=default_auto_publish_operations)
    # The ids of the fields whose numbers may go live although no check has measured them.
    auto_publish_unmeasured = JsonText(default=list)
    # The names of the roles whose holders may give it a task. Operators always may.
    open_to = JsonText(default=list)
    # The hosts from which `upload_asset` fetches a `url`.
    upload_hosts = JsonText(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    paused_at = models.DateTimeField(null=True)
    # A copy of the `Switch`, so that its row alone says whether a credential works.
    halted = models.BooleanField(default=False)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        credential = super().from_db(db, field_names, values)
        if stops := deferred_stops(credential.id):
            credential._take_stops(stops)
        return credential

    def save_settings(self) -> None:
        """Whether it is stopped is left to `agents.credentials.stops`, which records the event."""
        names = {each.name for each in self._meta.concrete_fields} - {
            "id",
            "paused_at",
            "halted",
            "revoked_at",
        }
        self.save(update_fields=None if self._state.adding else names)

    def _take_stops(self, stops: list[tuple[str, dict[str, Any]]]) -> None:
        for kind, arguments in stops:
            at = datetime.fromisoformat(arguments["at"])
            if kind == PAUSE_ALL:
                self.halted = True
            elif kind == REVOKE:
                self.revoked_at = self.revoked_at or at
            else:
                self.paused_at = self.paused_at or at

    def covers_site(self, slug: str) -> bool:
        return Scope.load(self.scope).covers_site(slug)

    @property
    def author(self) -> Author:
        return Author("agent", self.id, self.name)

    @cached_property
    def auto_publishes(self) -> bool:
        """Only while whoever allowed it is an active operator."""
        return (
            self.auto_publisher_id is not None
            and active_operators().filter(id=self.auto_publisher_id).exists()
        )

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= timezone.now():
            return "expired"
        return "paused" if self.paused_at or self.halted else "active"


class TaskToken(UUIDModel):
    """A short-lived token of a credential, with a narrower scope."""

    credential = models.ForeignKey(Credential, models.CASCADE, related_name="task_tokens", db_index=False)
    token_hash = ExactText(max_length=64, unique=True)
    # The credential's `token_hash` when this was made. Rotating the credential ends the match.
    credential_token_hash = ExactText(max_length=64)
    # Stored scopes: those of the task tokens that it was made from, and then its own.
    scopes = JsonText()
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["credential", "expires_at"], name="task_token_by_expiry")]


class Switch(models.Model):
    """The one switch that pauses every agent. It has one row."""

    paused_at = models.DateTimeField(null=True)
    paused_by = models.CharField(max_length=150, blank=True)

    @classmethod
    def get_locked(cls) -> "Switch":
        """Locked until the transaction ends."""
        return cls.objects.select_for_update().get_or_create(id=1)[0]
