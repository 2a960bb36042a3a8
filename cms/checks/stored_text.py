"""What these tables hold, for erasure."""

from django.db.models import Q

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "checks.Check",
        "Checks",
        reported=["name", "config"],
        free=["kind", "types", "severity", "field_ids"],
        site="site",
    ),
    StoredText(
        "checks.Verdict",
        "Checks' findings",
        erased=["flags"],
        free=["status", "shown"],
        quoting=lambda ids: Q(status="failed"),
    ),
)
