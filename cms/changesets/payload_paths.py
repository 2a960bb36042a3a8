from collections.abc import Mapping
from typing import Any

from cms.entries.diff import FieldPath


def payload_paths(payload: Mapping[str, Any]) -> list[FieldPath]:
    """What a stored create or update writes."""
    return list(
        dict.fromkeys(
            FieldPath(*each[:2]) for each in (*payload.get("values", ()), *payload.get("edits", ()))
        )
    )
