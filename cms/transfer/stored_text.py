"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "transfer.ImportedType",
        "Imported columns",
        reported=["fields", "headers", "statuses"],
        site="content_type__site",
    ),
    StoredText("transfer.ImportedEntry", free=["key", "memory"]),
)
