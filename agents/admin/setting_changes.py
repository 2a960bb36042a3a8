"""An event's `before` and `after`, as lines for people."""

from collections.abc import Iterator, Mapping
from typing import Any

from agents.admin.cap_labels import CAP_LABELS, period_in_words, to_display_unit
from cms.admin.scope_editor.scope_diff import added_rights
from cms.permissions.explain import explain_scope
from cms.schema.field import label_for

_NO_SCOPE: dict[str, Any] = {"sites": [], "types": {}, "definitions": False}


def change_lines(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        if old == new or not (old or new):
            continue
        if key.startswith("auto_publish_") and not before and not after.get("auto_publish"):
            continue
        if key == "scope" and not old:
            yield from explain_scope(after[key])
        elif key == "scope":
            yield from _rights(old or _NO_SCOPE, new or _NO_SCOPE)
        elif key == "types" and isinstance(old or new, dict):
            yield from _rights(_NO_SCOPE | {"types": old or {}}, _NO_SCOPE | {"types": new or {}})
        elif key in ("caps", "config"):
            yield from change_lines(old or {}, new or {})
        else:
            label = CAP_LABELS.get(key) or label_for(key)  # type: ignore[call-overload]
            yield f"{label}: {_in_words(key, old)} → {_in_words(key, new)}"


def _rights(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"May now {phrase}" for phrase in added_rights(old, new))
    yield from (f"May no longer {phrase}" for phrase in added_rights(new, old))


def _in_words(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", [], {}):
        return "none"
    if key in CAP_LABELS or key == "tripwire":
        amount = (
            f"{value['denials']} denials"
            if key == "tripwire"
            else f"{to_display_unit(key, value['limit']):,}"
        )
        return f"{amount} per {period_in_words(value['period'])}" if value.get("period") else amount
    if key == "expires_at":
        return f"{value[:10]} {value[11:16]} UTC"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
