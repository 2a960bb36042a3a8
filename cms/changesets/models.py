from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone

from cms.core.actor import Author, System
from cms.core.columns import ExactText, JsonText
from cms.core.models import AppendOnlyModel, AuthoredModel, Site, UUIDModel
from cms.entries.models import MadeInRun


class ChangeSetStatus(models.TextChoices):
    OPEN = "open"
    SUBMITTED = "submitted"
    CHANGES_REQUESTED = "changes_requested"
    APPROVED = "approved"
    SCHEDULED = "scheduled"
    PUBLISHED = "published"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


IN_REVIEW = (ChangeSetStatus.SUBMITTED, ChangeSetStatus.APPROVED, ChangeSetStatus.SCHEDULED)
UNFINISHED = (ChangeSetStatus.OPEN, ChangeSetStatus.CHANGES_REQUESTED, *IN_REVIEW)
WITH_APPROVALS = (ChangeSetStatus.APPROVED, ChangeSetStatus.SCHEDULED, ChangeSetStatus.PUBLISHED)
# It starts and ends schedules, and is the author of a planned end.
SCHEDULE = System("schedule")


class ChangeSet(UUIDModel, AuthoredModel):
    site = models.ForeignKey(Site, models.PROTECT, db_index=False)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=ChangeSetStatus.choices, default=ChangeSetStatus.OPEN)
    # As of its last change or move. While it is unfinished, `simulate_change_set` has the current one.
    digest = models.CharField(max_length=64, blank=True)
    operation_count = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)
    automatic = models.BooleanField(default=False)
    # When the revert or undo that takes it back was published. None again if that is reverted.
    reverted_at = models.DateTimeField(null=True)
    # When someone other than its proposer last dropped an operation.
    dropped_at = models.DateTimeField(null=True)
    # The task token that opened it. No other token of the credential sees it.
    token_id = ExactText(max_length=36, null=True)
    # The members of a `StoredRule`, for each rule that was added.
    rules = JsonText(default=list)

    class Meta:
        indexes = [
            models.Index(fields=["site", "id"], name="change_set_by_site"),
            models.Index(fields=["site", "status", "id"], name="change_set_by_status"),
            models.Index(fields=["author_id", "status"], name="change_set_by_author"),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def approver(self) -> Author | None:
        """Whoever approved first."""
        approvals = list(self.approvals.all()) if self.status in WITH_APPROVALS else []
        return approvals[0].author if approvals else None

    @property
    def publish_at(self) -> datetime | None:
        return self.schedule.publish_at if self.has_schedule else None

    @property
    def revert_at(self) -> datetime | None:
        return self.schedule.revert_at if self.has_schedule else None

    @property
    def failure(self) -> dict[str, Any] | None:
        return self.schedule.failure if self.has_schedule else None

    @property
    def has_schedule(self) -> bool:
        return self.status in (
            ChangeSetStatus.SUBMITTED,
            ChangeSetStatus.SCHEDULED,
            ChangeSetStatus.PUBLISHED,
        ) and hasattr(self, "schedule")

    @property
    def is_reversal(self) -> bool:
        return hasattr(self, "reversal")

    @property
    def ended_sale(self) -> "ChangeSet | None":
        """For a revert: the sale that it ends, also early, or late because it had to wait for a person."""
        reverted = self.reversal.reverts if self.is_reversal else None
        return reverted if reverted and (reverted.revert_at or self.author == SCHEDULE.author) else None

    @property
    def is_empty(self) -> bool:
        """A revert or an undo can strike changes out without moving any value, and so needs no operation."""
        return not (
            self.operation_count or (self.is_reversal and self.strikes.filter(operations=[]).exists())
        )


class ChangeSetApproval(AuthoredModel):
    """One person's approval. It counts only while the set's digest is the one that they saw."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="approvals", db_index=False)
    digest = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["change_set", "author_id"], name="one_approval_a_person")
        ]


class ChangeSetSchedule(AuthoredModel):
    """When a set goes live and is taken back. Both happen in the name of the schedule's author."""

    change_set = models.OneToOneField(ChangeSet, models.CASCADE, primary_key=True, related_name="schedule")
    publish_at = models.DateTimeField(null=True)
    revert_at = models.DateTimeField(null=True)
    # The reason given for passing failed checks, and fingerprints of the only findings that it passes.
    override = models.TextField(blank=True)
    overridden = JsonText(default=list)
    # The author ids of those who set or approved the end at this time.
    end_approvers = JsonText(default=list)
    # The problem that stopped it. A schedule that has failed has no times.
    failure = JsonText(null=True)

    CARRIED_OVER = "Its checks had passed, until another schedule changed the live values as planned."

    @property
    def needs_override_right(self) -> bool:
        """Whether a person gave its `override`. Remit's own reason needs no right of theirs."""
        return self.override not in ("", self.CARRIED_OVER)


class ChangeSetReversal(models.Model):
    """Marks a set as a revert or an undo."""

    change_set = models.OneToOneField(ChangeSet, models.CASCADE, primary_key=True, related_name="reversal")
    # None for an undo, which takes back an agent's work and no one set.
    reverts = models.ForeignKey(ChangeSet, models.PROTECT, null=True, related_name="reversals")
    # For an undo: whose work, by author id, and from when on.
    undoes = ExactText(max_length=200, null=True)
    since = models.DateTimeField(null=True)
    # What it leaves as it is, and why.
    kept = JsonText(default=list)

    def __str__(self) -> str:
        return f"Reversal {self.pk}"


class Strike(models.Model):
    """The changes of one entry that a revert or an undo strikes out. It counts once its set is published."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="strikes")
    entry_id = ExactText(max_length=36)
    versions = JsonText(default=list)
    # Their ids, and those of sets, since a set that repeats a value makes neither a version nor a publication.
    publications = JsonText(default=list)
    # The ids of the change sets whose own strikes it lifts.
    reversals = JsonText(default=list)
    # How many publications the entry had. What a later one puts live is not struck out of live.
    publication_count = models.PositiveIntegerField(default=0)
    # [view, field id, locale] of the values that it could not take back, whose changes therefore still stand.
    spared = JsonText(default=list)
    # [op, view] of the operations that carry it out, to tell when a reviewer has dropped one.
    operations = JsonText(default=list)

    class Meta:
        indexes = [models.Index(fields=["entry_id"], name="strike_by_entry")]

    def __str__(self) -> str:
        return f"Strike in {self.entry_id}"


class OperationScopes(UUIDModel):
    """The stored scopes that narrowed an actor when it added operations. They can be large, so those share a row."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="+")
    scopes = JsonText()


class ChangeOperation(UUIDModel, AuthoredModel, MadeInRun):
    """One operation. It never changes: it is dropped, or another is added."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="operations", db_index=False)
    position = models.PositiveIntegerField()
    op = models.CharField(max_length=10)
    type_name = ExactText(max_length=64)
    entry_id = ExactText(max_length=36, null=True)
    # What `cms.changesets.proposals.stored_operations` needs to make the write again, with fields named by id.
    payload = JsonText()
    made_under = models.ForeignKey(
        OperationScopes, models.CASCADE, null=True, related_name="+", db_index=False
    )
    # The index, in its set's `rules`, of the rule that it came from.
    rule = models.PositiveSmallIntegerField(null=True)
    # The agent's call that added it.
    call_id = ExactText(max_length=36, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["change_set", "position"], name="one_operation_a_position")
        ]
        indexes = [models.Index(fields=["entry_id"], name="operation_by_entry")]


class Comment(UUIDModel, AppendOnlyModel):
    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="comments")
    text = models.TextField()


class DroppedOperation(UUIDModel, AuthoredModel):
    """An operation that a reviewer, its author here, took out of a set. It has that operation's id."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="dropped")
    op = models.CharField(max_length=10)
    type_name = ExactText(max_length=64)
    entry_id = ExactText(max_length=36, null=True)
    at = models.DateTimeField()
    # What the reviewer said with it.
    comment = models.ForeignKey(Comment, models.SET_NULL, null=True, related_name="+")
    # It lost a conflict to a later edit. Its other values may stand in a new operation.
    yielded = models.BooleanField(default=False)
