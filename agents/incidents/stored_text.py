"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "incidents.Incident", "Incidents", erased=["summary", "resolved_by"], site="site", entry="entry_id"
    ),
)
