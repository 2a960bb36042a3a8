from django.db import models
from django.db.models import Q

from agents.calls.types_read import EVERY_TYPE
from agents.credentials.models import Credential
from cms.core.columns import ExactText, JsonText, TransactionId
from cms.core.models import UUIDModel


class CallOutcome(models.TextChoices):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    # By the scope.
    DENIED = "denied"
    # By a cap.
    REFUSED = "refused"


class BelongsToCredential(models.Model):
    # No constraint: checking one would lock the credential's row at every call, and none is ever removed.
    credential = models.ForeignKey(
        Credential, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )

    class Meta:
        abstract = True


class Call(UUIDModel, BelongsToCredential):
    """One request. It holds no token and no content. Only `request_id` and `on_behalf_of` are the caller's words."""

    at = models.DateTimeField()
    tool = ExactText(max_length=64)
    outcome = ExactText(max_length=10, choices=CallOutcome.choices)
    duration_ms = models.FloatField()
    # The problem's `code`, with the part and names that were denied, or the cap that refused.
    problem = JsonText(null=True)
    request_id = ExactText(max_length=64, null=True)
    on_behalf_of = models.TextField(null=True)  # noqa: DJ001
    # The ids of the entries that it read by id, with spaces between.
    entries_read = models.TextField(null=True)  # noqa: DJ001
    # An event that it recorded, of a change set if there was one. After a dry run there is no such row.
    event_id = ExactText(max_length=36, null=True)
    # Its place in the order of commit. See `cms.core.db.commit_order`.
    commit_key = models.BigIntegerField(db_default=TransactionId())

    class Meta:
        indexes = [
            models.Index(fields=["commit_key", "id"], name="call_by_commit"),
            models.Index(fields=["credential", "at", "id"], name="call_by_credential"),
            models.Index(
                fields=["credential", "outcome", "at", "id"],
                name="call_by_outcome",
                condition=Q(problem__isnull=False),
            ),
        ]


class Tally(BelongsToCredential):
    """The number of calls in one day (UTC). It includes the refusals that were too many to get a `Call` each."""

    pk = models.CompositePrimaryKey("credential", "day", "tool", "outcome")
    day = models.DateField()
    tool = ExactText(max_length=64)
    outcome = ExactText(max_length=10, choices=CallOutcome.choices)
    calls = models.BigIntegerField()
    types_read = models.BigIntegerField(default=EVERY_TYPE)


class Meter(BelongsToCredential):
    """The newest `Usage` of one cap. Drawing on the cap locks this row."""

    pk = models.CompositePrimaryKey("credential", "cap")
    cap = ExactText(max_length=64)
    tick = models.BigIntegerField()
    running_total = models.BigIntegerField()


class Usage(BelongsToCredential):
    """One use of a cap. The amount used in a window is the newest total minus the last total before the window."""

    pk = models.CompositePrimaryKey("credential", "cap", "tick")
    cap = ExactText(max_length=64)
    # Microseconds since 1970. No two draws on a meter share one, and they never run backwards.
    tick = models.BigIntegerField()
    amount = models.BigIntegerField()
    running_total = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["credential", "cap", "running_total", "tick"], name="usage_by_total")]
