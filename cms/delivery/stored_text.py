"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText("delivery.DeliveryToken", "Delivery tokens' names", erased=["name"], site="site"),
)
