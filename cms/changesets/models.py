from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from cms.core.actor import Author
from cms.core.columns import ExactText, JsonText
from cms.core.models import AppendOnly, Authored, Identified, Site

if TYPE_CHECKING:
    from cms.changesets.rehearsal import Rehearsal


class Status(models.TextChoices):
    OPEN = "open"
    SUBMITTED = "submitted"
    CHANGES_REQUESTED = "changes_requested"
    APPROVED = "approved"
    SCHEDULED = "scheduled"
    PUBLISHED = "published"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


IN_REVIEW = (Status.SUBMITTED, Status.APPROVED, Status.SCHEDULED)
UNFINISHED = (Status.OPEN, Status.CHANGES_REQUESTED, *IN_REVIEW)


class ChangeSet(Identified, Authored):
    site = models.ForeignKey(Site, models.PROTECT, db_index=False)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=Status.choices, default=Status.OPEN)
    # As of its last change or move. While it is unfinished, `rehearse_change_set` has the current one.
    digest = models.CharField(max_length=64, blank=True)
    operation_count = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # {"digest", "by": [kind, id, name], "override"}
    approval = JsonText(null=True)
    publish_at = models.DateTimeField(null=True)
    revert_at = models.DateTimeField(null=True)
    published_at = models.DateTimeField(null=True)
    automatic = models.BooleanField(default=False)
    # The problem that stopped its schedule.
    failure = JsonText(null=True)
    reverts = models.ForeignKey("self", models.PROTECT, null=True, related_name="reverted_by")
    # For a revert or an undo: what it leaves as it is, and why.
    kept = JsonText(null=True)

    # Not stored: left by an action that has just rehearsed it, so that its answer need not again.
    fresh_rehearsal: "Rehearsal | None" = None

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
        return Author(*self.approval["by"]) if self.approval else None


class ChangeOperation(Identified, Authored):
    """One operation. It never changes: it is dropped, or another is added."""

    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="operations", db_index=False)
    position = models.PositiveIntegerField()
    op = models.CharField(max_length=10)
    type_name = ExactText(max_length=64)
    entry_id = ExactText(max_length=36, null=True)
    # What `cms.changesets.operations` needs to make the write again, with fields named by id.
    payload = JsonText()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["change_set", "position"], name="one_operation_a_position")
        ]


class Comment(Identified, AppendOnly):
    change_set = models.ForeignKey(ChangeSet, models.CASCADE, related_name="comments")
    text = models.TextField()
