from datetime import timedelta

from django.db import models
from django.utils import timezone

from agents.credentials.models import Credential
from cms.core.columns import JsonText
from cms.core.models import Site, UUIDModel
from cms.entries.models import Entry

# Longer than any one step takes, with its retries.
_SILENCE = timedelta(minutes=30)


class Run(UUIDModel):
    """One task given to the built-in agent."""

    credential = models.ForeignKey(Credential, models.PROTECT, related_name="runs")
    # For a run that was confined to them, so that its transcript is removed with either.
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="+")
    entry = models.ForeignKey(Entry, models.CASCADE, null=True, related_name="+")
    task = models.TextField()
    model = models.CharField(max_length=200)
    # running, finished, step_limit, capped, failed or interrupted
    status = models.CharField(max_length=12, default="running")
    # The model's last words, or why the run stopped.
    ending = models.TextField(blank=True)
    # [site slug, change set id] for each that it opened or changed.
    change_sets = JsonText(default=list)
    started_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    @property
    def current_status(self) -> str:
        """A run whose process was killed could not update its status, so a long silence counts as interrupted."""
        is_lost = self.status == "running" and timezone.now() - self.updated_at > _SILENCE
        return "interrupted" if is_lost else self.status


class Line(UUIDModel):
    """One line of a transcript: what the model said, or a tool call with its result."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="lines")
    # Which of the model's turns it belongs to, from 1.
    step = models.PositiveIntegerField()
    tool = models.CharField(max_length=100, blank=True)
    arguments = models.TextField(blank=True)
    text = models.TextField(blank=True)
    # The problem's code, if the call was refused.
    problem = models.CharField(max_length=40, blank=True)
    at = models.DateTimeField(default=timezone.now)
