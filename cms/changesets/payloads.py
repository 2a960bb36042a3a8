"""Reading a stored operation's `payload`."""

from collections.abc import Mapping
from typing import Any

from cms.core.db.sql import dump_json
from cms.entries.diff import FieldPath
from cms.entries.locales import LocaleChoice


def payload_paths(payload: Mapping[str, Any]) -> list[FieldPath]:
    """What a stored create or update writes."""
    return list(
        dict.fromkeys(
            FieldPath(*each[:2]) for each in (*payload.get("values", ()), *payload.get("edits", ()))
        )
    )


def payload_values(payload: Mapping[str, Any]) -> dict[FieldPath, Any]:
    """The values that it sets whole, so without its text edits."""
    return {FieldPath(field, locale): value for field, locale, value in payload.get("values", ())}


def payload_size(payload: Mapping[str, Any]) -> int:
    """What it adds to its set's `size`."""
    return len(dump_json(payload).encode())


def payload_part(payload: Mapping[str, Any]) -> LocaleChoice:
    """What a `publish` or an `unpublish` moves. For any other operation it is the whole entry."""
    return LocaleChoice(payload.get("locales"), payload.get("shared"))
