"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "people.CustomRole",
        "Roles",
        erased=["label"],
        reported=["name", "types"],
        free=["rights"],
        site="site",
    ),
    StoredText("people.Membership", free=["role"]),
)
