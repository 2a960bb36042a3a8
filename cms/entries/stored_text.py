"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "entries.Version",
        "Versions",
        erased=["data", "message"],
        free=["operation", "changed"],
        site="entry__site",
        entry="entry_id",
    ),
    # Searched and rewritten as part of the versions that name them.
    StoredText("entries.LongValue", free=["text"]),
    StoredText("entries.Publication", "Publications", site="entry__site", entry="entry_id"),
)
# Derived data is rebuilt from the versions.
declare_stored_text(
    StoredText("entries.Value", free=["view", "field", "locale", "text", "long_text"]),
    StoredText("entries.Link", free=["view", "field", "target_field"]),
)
