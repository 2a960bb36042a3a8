from django.conf import settings
from django.db import models

from cms.core.columns import ExactText, JsonText
from cms.entries.models import Entry
from cms.schema.models import ContentType


class WorkingCopy(models.Model):
    """What a person has typed into one showing of the entry form and not saved. Nobody else reads it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    # The page makes it up, so that two tabs never write over each other.
    key = ExactText(max_length=32)
    content_type = models.ForeignKey(ContentType, models.CASCADE, related_name="+")
    # None for an entry that is not made yet.
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+", null=True)
    base_version = models.PositiveIntegerField(null=True)
    revision = models.PositiveIntegerField()
    # The changed fields' inputs as the browser would post them, so that a half-typed value is kept too.
    inputs = JsonText()
    # Counts the page's requests, which may arrive out of order.
    sequence = models.PositiveIntegerField()
    updated_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "working copies"
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_working_copy_a_page")]


class Presence(models.Model):
    """That a person had an entry's form open a moment ago."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "user"], name="one_presence_a_person")]
