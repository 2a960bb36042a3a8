"""Events' names and patterns in words, for the admin."""

from collections.abc import Collection

from cms.core.events import EVENT_PHRASES
from cms.schema.field import label_for

# By the first part of a name, in the order of the form. Others follow, under a title made from that part.
_GROUPS = {
    "entry": "Entries",
    "asset": "Files",
    "change_set": "Change sets",
    "type": "Types",
    "incident": "Incidents",
    "agent": "An agent's caps",
    "agents": "All agents",
    "access": "Requests for access",
    "credential": "Credentials",
    "task": "Tasks",
    "automation": "Automations",
    "site": "The site",
    "person": "People",
    "token": "Personal tokens",
    "installation": "The installation",
}
_LABELS = {
    "entry.created": "Draft created",
    "entry.updated": "Draft edited",
    "entry.reverted": "Draft reverted",
    "agent.llm_spend_per_period_exceeded": "Model spend per period exceeded",
}


def describe_pattern(pattern: str) -> str:
    if pattern == "*":
        return "Every event"
    group, _, rest = pattern.partition(".")
    if rest == "*":
        return f"{_group_title(group)}: all"
    if pattern.endswith("*"):
        return f"Every event that begins with “{pattern[:-1]}”"
    return f"{_group_title(group)}: {_event_label(pattern).lower()}"


def event_choices(chosen: Collection[str]) -> list[tuple[str, list[tuple[str, str]]]]:
    """In groups, as a form takes them. They hold whatever is `chosen`, so that saving loses no pattern."""
    groups: dict[str, list[tuple[str, str]]] = {group: [] for group in _GROUPS}
    for name in EVENT_PHRASES:
        groups.setdefault(name.partition(".")[0], []).append((name, _event_label(name)))
    choices = [
        (_group_title(group), [(f"{group}.*", "All of these"), *own] if own[1:] else own)
        for group, own in groups.items()
        if own
    ]
    offered = {"*", *(value for _, own in choices for value, _ in own)}
    wide = [(each, describe_pattern(each)) for each in ("*", *(one for one in chosen if one not in offered))]
    return [("Across groups", wide), *choices]


def _group_title(group: str) -> str:
    return _GROUPS.get(group) or f"{label_for(group)}s"


def _event_label(name: str) -> str:
    return _LABELS.get(name) or label_for(name.partition(".")[2])
