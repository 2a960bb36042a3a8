"""A scope document with the grants of a request added to it."""

from collections.abc import Mapping
from typing import Any

from cms.permissions.scope import EVERY, OPERATIONS
from cms.scopes.shapes import READ_LIMITS, WRITE_LIMITS

Document = Mapping[str, Any]


def widened_scope(scope: Document, asked: Mapping[str, Document]) -> dict[str, Any]:
    held = scope["types"]
    wider = {name: _widened_grant(held_grant(scope, name), grant) for name, grant in asked.items()}
    changed = {name: grant for name, grant in wider.items() if grant != held_grant(scope, name)}
    return {**scope, "types": {**held, **changed}}


def held_grant(scope: Document, name: str) -> Document:
    grant: Document = scope["types"].get(name, scope["types"].get(EVERY, {"operations": []}))
    return grant


def _widened_grant(held: Document, asked: Document) -> dict[str, Any]:
    """A limit that the request leaves out stays, so that asking for one thing never lifts another limit."""
    had = set(held["operations"]) if "read" in held["operations"] else set()
    has = {"read", *had, *asked.get("operations", ())}
    grant: dict[str, Any] = {"operations": [each for each in OPERATIONS if each in has]}
    for key in (*READ_LIMITS, *WRITE_LIMITS):
        # Without `update` or `create`, a grant's `fields` say nothing of which fields it may change.
        binds = {"read"} if key in READ_LIMITS else {"create", "update"}
        if key in ("entries", "where"):
            binds = {"create", "update", "delete"}
        if binds & had:
            grant[key] = _widened_limit(held.get(key), asked, key)
        else:
            grant[key] = asked.get(key, held.get(key) if had else None)
    if has != {"read"} or grant["read_view"] == "draft":
        grant["read_view"] = None
    for key in ("fields", "entries"):
        if asked.get(key) and grant[f"read_{key}"] is not None:
            grant[f"read_{key}"] = list(dict.fromkeys([*grant[f"read_{key}"], *asked[key]]))
    return {key: value for key, value in grant.items() if value is not None}


def _widened_limit(held: Any, asked: Document, key: str) -> Any:
    if held is None or key not in asked:
        return held
    if isinstance(held, list) and asked[key] is not None:
        return list(dict.fromkeys([*held, *asked[key]]))
    # Null lifts it. Two sets of conditions have no union, so those asked for take the others' place.
    return asked[key]
