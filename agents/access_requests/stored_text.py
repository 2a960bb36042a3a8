"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "access_requests.AccessRequest",
        "Access requests",
        erased=["reason", "types", "decided_by", "comment"],
    )
)
