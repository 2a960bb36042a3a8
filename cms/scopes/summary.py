"""What several scopes allow together, as one document for their holder to read. No decision rests on it."""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.permissions.explain import explain_scope
from cms.permissions.scope import EVERY
from cms.schema.site_schema import SiteSchema
from cms.scopes.serializing import scope_document
from cms.wording import quoted

Stored = Mapping[str, Any]


def summarize_scopes(scopes: Sequence[Stored], sites: Sequence[SiteSchema]) -> dict[str, Any]:
    """Gives `scope` and `in_words`. They name no site, field or entry that one of the scopes leaves out."""
    if len(scopes) == 1:
        shown = scope_document(scopes[0], sites)
        return {"scope": shown, "in_words": explain_scope(shown)}
    slugs = _common([None if EVERY in each["sites"] else each["sites"] for each in scopes])
    types, notes = {}, []
    has_rest = "read" in _common_grant(_grants_for(scopes, EVERY))["operations"]
    for name in dict.fromkeys(name for each in scopes for name in each["types"]):
        grants = _grants_for(scopes, name)
        grant = _common_grant(grants)
        if "read" in grant["operations"]:
            types[name] = grant
            if not all([_add_conditions(grant, grants), _keep_known_ids(grant, grants)]):
                notes.append(f"Further conditions, not shown here, narrow the entries of {quoted(name)}.")
        elif has_rest:
            types[name] = {"operations": []}
    stored = {
        "sites": [EVERY] if slugs is None else slugs,
        "definitions": all(each["definitions"] for each in scopes),
        "types": types,
    }
    if (tools := _common([each.get("tools") for each in scopes])) is not None:
        stored["tools"] = tools
    shown = scope_document(stored, sites)
    return {"scope": shown, "in_words": explain_scope(shown) + notes}


def _grants_for(scopes: Sequence[Stored], name: str) -> list[Stored]:
    return [each["types"].get(name, each["types"].get(EVERY, {"operations": []})) for each in scopes]


def _common_grant(grants: Sequence[Stored]) -> dict[str, Any]:
    def common(*keys: str) -> list[str] | None:
        if all(keys[0] not in each for each in grants):
            return None
        return _common([each.get(key) for each in grants for key in keys])

    grant: dict[str, Any] = {key: common(key) for key in ("operations", "read_fields", "read_entries")}
    if any("read_view" in each for each in grants):
        grant["read_view"] = "live"
    if grant["operations"] != ["read"]:
        # What cannot be read cannot be written.
        grant["fields"] = common("fields", "read_fields")
        grant["entries"] = common("entries", "read_entries")
        grant["locales"] = common("locales")
    return {key: value for key, value in grant.items() if value is not None}


def _add_conditions(common: dict[str, Any], grants: Sequence[Stored]) -> bool:
    """False if some were left out: one on a hidden field, or a second under one key."""
    is_whole = True
    for member in ("read_where",) if common["operations"] == ["read"] else ("where", "read_where"):
        spelled: dict[tuple[str, ...], Stored] = {}
        for clause in (each for grant in reversed(grants) for each in grant.get(member, ())):
            key = clause["field"], clause["locale"], clause["lookup"]
            is_visible = clause["field"] in common.get("read_fields", [clause["field"]])
            is_whole &= is_visible and spelled.setdefault(key, clause) == clause
        if spelled:
            common[member] = list(spelled.values())
    return is_whole


def _keep_known_ids(common: dict[str, Any], grants: Sequence[Stored]) -> bool:
    """False if ids were left out, since a narrower scope hides entries by their values and may hide any of them."""
    for grant in reversed(grants):
        if "read_entries" in grant:
            break
        if "read_where" in grant or "read_view" in grant:
            known = {"entries"} if any("entries" in each for each in grants[grants.index(grant) :]) else set()
            left_out = common.keys() & ({"entries", "read_entries"} - known)
            for key in left_out:
                del common[key]
            return not left_out
    return True


def _common(allowlists: Sequence[Sequence[str] | None]) -> list[str] | None:
    """None stands for everything."""
    stated = [each for each in allowlists if each is not None]
    if not stated:
        return None
    shared = set(stated[0]).intersection(*stated)
    return [each for each in stated[0] if each in shared]
