from django.db import models
from django.utils import timezone

from agents.credentials.models import Credential
from cms.changesets.models import ChangeSet
from cms.core.columns import ExactText, JsonText
from cms.core.models import AuthoredModel, Site, UUIDModel
from cms.entries.models import Entry


class TaskStatus(models.TextChoices):
    """Of a task, and of each of its runs."""

    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (TaskStatus.QUEUED, TaskStatus.RUNNING)


class Task(UUIDModel, AuthoredModel):
    """One instruction for one credential. Its author started it. Its change sets have its id as their `token_id`."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    credential = models.ForeignKey(Credential, models.PROTECT, related_name="tasks")
    instruction = models.TextField()
    # Such as `title.fr`. With none, a run is the tool loop.
    fields = JsonText(default=list)
    only_missing = models.BooleanField(default=False)
    may_read = JsonText(default=list)
    max_steps = models.PositiveIntegerField()
    # Whether its change set is sent for review when it ends.
    submits = models.BooleanField(default=True)
    # The automation that started it, and those whose work led to that.
    automation = ExactText(max_length=64, blank=True)
    chain = JsonText(default=list)
    status = models.CharField(max_length=10, choices=TaskStatus.choices, default=TaskStatus.QUEUED)
    # Why it stopped early or did nothing, in words that quote no content.
    ending = models.TextField(blank=True)
    change_set = models.ForeignKey(ChangeSet, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["site", "id"], name="task_by_site"),
            models.Index(fields=["status"], name="task_by_status"),
        ]

    @property
    def title(self) -> str:
        words = " ".join(self.instruction.split())
        return words if len(words) <= 100 else f"{words[:99]}…"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE


class TaskRun(UUIDModel):
    """One try at one entry. Once it starts, a `Run` with the same id holds its transcript."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="runs", db_index=False)
    # None in a task without entries.
    entry = models.ForeignKey(Entry, models.CASCADE, null=True, related_name="+")
    status = models.CharField(max_length=10, choices=TaskStatus.choices, default=TaskStatus.QUEUED)
    # False once another try has taken its place.
    is_latest = models.BooleanField(default=True)
    # How many tries in a row before this one lost their worker.
    crashes = models.PositiveSmallIntegerField(default=0)
    # The ids of the reviewers' comments that it is to act on.
    comments = JsonText(default=list)
    # The model's last words, or why it failed. It may quote whatever the run read.
    ending = models.TextField(blank=True)
    denied = models.BooleanField(default=False)
    reported_incident = models.BooleanField(default=False)
    operation_count = models.PositiveIntegerField(default=0)
    # Of its starter's role when it began. Under another role, they may no longer read what it did.
    role_hash = ExactText(max_length=64, blank=True)

    class Meta:
        indexes = [models.Index(fields=["task", "status", "id"], name="task_run_by_status")]
