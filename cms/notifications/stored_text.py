"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText("notifications.Notification", free=["kind", "subject"]),
    StoredText("notifications.NotificationPreference", free=["off_in_admin", "off_by_mail"]),
    StoredText("notifications.EventScan", free=["floor", "seen"]),
)
