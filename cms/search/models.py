from django.db import models

from cms.core.columns import ExactText

# The view of a passage that draft and live share, as they mostly do.
BOTH = "both"


class Passage(models.Model):
    """The words of one field of an entry's draft, live version or both. A very long field has several rows.

    The migration adds each database's own full-text index over `words`.
    """

    entry_id = ExactText(max_length=36)
    view = ExactText(max_length=5)
    field = ExactText(max_length=16)
    # As `split_words` gives them, with single spaces between.
    words = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["entry_id"], name="passage_by_entry")]
