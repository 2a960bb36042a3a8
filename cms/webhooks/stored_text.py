"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "webhooks.Webhook",
        "Webhooks",
        erased=["name"],
        reported=["url"],
        free=["events", "format", "secret", "previous_secret"],
        site="site",
    ),
    StoredText(
        "webhooks.Delivery", "Webhook deliveries", erased=["attempts"], free=["status"], site="webhook__site"
    ),
)
