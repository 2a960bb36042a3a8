"""What the previous import said, so that the next applies only what has changed in the file."""

from django.db import models

from cms.core.columns import ExactText, JsonText
from cms.entries.models import Entry
from cms.schema.models import ContentType


class ImportedType(models.Model):
    content_type = models.OneToOneField(ContentType, models.CASCADE, primary_key=True, related_name="+")
    # Each field's id by the name that the file gives it, so that a field renamed or dropped since stays so.
    fields = JsonText()
    # That name, by the header of the column that filled the field.
    headers = JsonText(default=dict)
    # Whether it means live, for each status that Remit could not read and was told about.
    statuses = JsonText(default=dict)


class ImportedEntry(models.Model):
    entry = models.OneToOneField(
        Entry, models.DO_NOTHING, primary_key=True, related_name="+", db_constraint=False
    )
    content_type = models.ForeignKey(
        ContentType, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    # A digest of the record's key.
    key = ExactText(max_length=32)
    # A `ImportState`.
    memory = JsonText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["content_type", "key"], name="one_entry_of_a_key")]
