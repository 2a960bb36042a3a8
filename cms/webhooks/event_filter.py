"""Which events a webhook can ask for. Edits to drafts are not among them, so those cost nothing more."""

from collections.abc import Iterable

from cms.core.events import EVENT_PHRASES

# They are about drafts, so no pattern such as `entry.*` brings them.
_ONLY_BY_NAME = ("entry.created", "asset.uploaded")
_OFFERED = (
    *_ONLY_BY_NAME,
    "task.finished",
    "automation.paused",
    "automation.held",
    "entry.published",
    "entry.unpublished",
    "change_set.",
    "incident.",
    "agent.",
    "agents.",
    "credential.",
    "site.erased",
)


def is_webhook_event(name: str) -> bool:
    return name.startswith(_OFFERED)


def webhook_events() -> list[str]:
    return sorted(filter(is_webhook_event, EVENT_PHRASES))


def matches_any_pattern(patterns: Iterable[str], name: str) -> bool:
    if name in _ONLY_BY_NAME:
        return name in patterns
    return any(name.startswith(each[:-1]) if each.endswith("*") else name == each for each in patterns)
