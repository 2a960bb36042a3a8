"""What these tables hold, for erasure."""

from cms.core.stored_text import StoredText, declare_stored_text

declare_stored_text(
    StoredText(
        "credentials.Credential",
        "Credentials",
        erased=["description"],
        reported=["name", "scope", "upload_hosts"],
        free=["caps", "tripwire", "open_to", "auto_publish_operations", "auto_publish_unmeasured"],
    ),
    StoredText("credentials.TaskToken", "Task tokens", erased=["scopes"], drop=True),
    StoredText("credentials.Switch", "Who paused all agents", erased=["paused_by"]),
)
