"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "editing.WorkingCopy",
        "Working copies",
        erased=["inputs"],
        free=["key"],
        site="content_type__site",
        entry="entry_id",
    )
)
