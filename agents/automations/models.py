from typing import Any

from django.db import models

from agents.credentials.models import Credential
from cms.core.columns import ExactText, JsonText
from cms.core.models import Site, UUIDModel
from cms.entries.models import Entry


class Automation(UUIDModel):
    """Starts tasks on an event, on a clock or from a button. Its tasks hold its name, which never changes."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    name = ExactText(max_length=64)
    credential = models.ForeignKey(Credential, models.PROTECT, related_name="automations")
    # The members of `NewTask`, but for `credential`.
    task = JsonText()
    # One of {"event": name}, {"cron": line} and {"button": label}.
    trigger = JsonText()
    runs_per_hour = models.PositiveIntegerField()
    enabled = models.BooleanField()
    # In a row, with the cause of the last.
    failures = models.PositiveSmallIntegerField(default=0)
    failure = models.TextField(blank=True)
    paused_itself = models.BooleanField(default=False)
    retry_at = models.DateTimeField(null=True)
    # Its trigger is dealt with up to here, and for the later events in `seen_events`.
    checked_until = models.DateTimeField()
    seen_events = JsonText(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_automation_of_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def task_request(self) -> dict[str, Any]:
        return {**self.task, "credential": self.credential.name}


class WaitingEntry(models.Model):
    """An entry for which an automation was triggered, and has not yet started a task."""

    automation = models.ForeignKey(Automation, models.CASCADE, related_name="waiting")
    # None stands for the automation's own selection, after an event that is about no entry.
    entry = models.ForeignKey(Entry, models.CASCADE, null=True, related_name="+")
    # The names of the automations whose work led to this.
    chain = JsonText(default=list)
    at = models.DateTimeField()
    # It came with too many others, and waits for a person's say.
    is_held = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.entry_id} for {self.automation_id}"
