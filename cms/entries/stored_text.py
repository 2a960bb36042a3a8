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
    StoredText("entries.Publication", "Publications", site="entry__site", entry="entry_id"),
)
# Derived data is rebuilt from the versions.
declare_stored_text(
    StoredText("entries.Value", free=["field", "locale", "text", "long_text"]),
    StoredText("entries.Link", free=["field", "target_field"]),
)
