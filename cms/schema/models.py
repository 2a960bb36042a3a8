from django.db import models

from cms.core.columns import ExactText, JsonText
from cms.core.models import AppendOnlyModel, Site


class ContentType(models.Model):
    site = models.ForeignKey(Site, models.PROTECT, related_name="types", db_index=False)
    name = ExactText(max_length=64)
    revision = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_type_of_a_name")]

    def __str__(self) -> str:
        return self.name


class Revision(AppendOnlyModel):
    content_type = models.ForeignKey(ContentType, models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    # The definition document, with an `id` on each field.
    definition = JsonText()
    # Set when older data must be converted on reading: {"from": the definition before, "locale": the default}.
    # For renamed or dropped locales it is {"locales": new name or null by old name, "fields": the localized ids}.
    reshape = JsonText(null=True)
    change_set_id = ExactText(max_length=36, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["content_type", "number"], name="one_revision_of_a_number")
        ]
