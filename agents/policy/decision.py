"""May an agent do this? Whatever is not granted is denied."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agents.policy.scope import EVERY, Grant, Scope
from agents.policy.sentences import where_in_words
from agents.policy.surface import ANY_WRITE
from agents.policy.where import Items, matches, where_document
from cms.wording import listed, quoted

_MOST_NAMES = 500


@dataclass(frozen=True)
class Denial:
    part: str
    detail: str
    refused: Sequence[str]
    allowed: Sequence[str]
    content_type: str | None = None
    more: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    """One write, as the policy needs to know it."""

    # The type's field ids and names, in order.
    field_names: Mapping[str, str]
    # (field id, locale) pairs that it changes. The locale is "" for a field that is not localized.
    paths: Sequence[tuple[str, str]] = ()
    # Names sent that are no field as far as the agent can see.
    unknown: Sequence[str] = ()
    # The entry before and after, where it exists.
    entries: Sequence[Items] = ()


def may_call(reachable: Collection[str], tool: str | None) -> Denial | None:
    if tool in reachable:
        return None
    what = (
        f"This credential may not use the tool {quoted(tool)}." if tool else "This route is closed to agents."
    )
    allowed = sorted(reachable)
    return Denial("tool", f"{what} It may use: {listed(allowed)}.", [tool] if tool else [], allowed)


def may_enter(scope: Scope, site: str) -> Denial | None:
    if scope.covers_site(site):
        return None
    detail = f"This credential may not use the site {quoted(site)}. It may use: {listed(scope.sites)}."
    return Denial("site", detail, [site], scope.sites)


def may_use_type(scope: Scope, name: str, operation: str) -> Denial | None:
    granted = scope.grant_for(name).operations
    if not granted:
        types = scope.granted_types
        detail = f"This credential may not use the type {quoted(name)}. It may use: {listed(types)}."
        return Denial(
            "type", detail + (" (`*` is every other type.)" if EVERY in types else ""), [name], types, name
        )
    if operation not in granted:
        detail = f"This credential may not {quoted(operation)} on {quoted(name)}. It may: {listed(granted)}."
        return Denial("operation", detail, [operation], granted, name)
    if "read" not in granted:
        detail = (
            f"A write needs `read` on {quoted(name)} too, since it is checked against the definition. "
            f"This credential may only: {listed(granted)}."
        )
        return Denial("operation", detail, ["read"], granted, name)
    return None


def may_define(scope: Scope, name: str, operation: str) -> Denial | None:
    if denial := may_use_type(scope, name, operation):
        return denial
    if scope.definitions and scope.grant_for(name).is_whole:
        return None
    whole = [each for each in scope.granted_types if scope.definitions and _defines(scope.types[each])]
    reason = (
        "its grant covers only part of that type" if scope.definitions else "its scope leaves out definitions"
    )
    detail = f"This credential may not define {quoted(name)}: {reason}. It may define: {listed(whole)}."
    return Denial("definition", detail, [name], whole, name)


def may_propose(scope: Scope) -> Denial | None:
    """Change sets are for those who may write something, even while a set holds no operation."""
    if ANY_WRITE.is_met_by(scope):
        return None
    allowed = ["read"] if any("read" in grant.operations for grant in scope.types.values()) else []
    detail = (
        "Change sets need `create`, `update` or `delete`, together with `read`, on some type. "
        f"This credential may: {listed(allowed)}."
    )
    return Denial("operation", detail, ANY_WRITE.operations, allowed)


def may_write(scope: Scope, name: str, operation: str, attempt: Attempt) -> Denial | None:
    grant = scope.grant_for(name)
    return (
        may_use_type(scope, name, operation)
        or _entries(grant, name, attempt)
        or _fields(grant, name, attempt)
        or _locales(grant, name, attempt)
    )


def _defines(grant: Grant) -> bool:
    return (
        grant.is_whole
        and "read" in grant.operations
        and not {"create", "update"}.isdisjoint(grant.operations)
    )


def _entries(grant: Grant, name: str, attempt: Attempt) -> Denial | None:
    if grant.where is None or (
        attempt.entries and all(matches(grant.where, each) for each in attempt.entries)
    ):
        return None
    where = where_document(grant.where, attempt.field_names)
    condition = where_in_words(where)
    detail = f"This credential may write only {quoted(name)} entries where {condition}, both before and after the write."
    return Denial("entries", detail, [name], [condition], name, {"where": where})


def _fields(grant: Grant, name: str, attempt: Attempt) -> Denial | None:
    writable = grant.writable
    if writable is None:
        return None
    outside = {field_id for field_id, _ in attempt.paths} - writable
    # Where fields are hidden, a hidden name and a made-up one must get the same answer.
    unknown = list(attempt.unknown[:_MOST_NAMES]) if grant.read_fields is not None else []
    if not outside and not unknown:
        return None
    refused = [each for field_id, each in attempt.field_names.items() if field_id in outside] + unknown
    allowed = [each for field_id, each in attempt.field_names.items() if field_id in writable]
    detail = f"This credential may not change {listed(refused)} on {quoted(name)}. It may change: {listed(allowed)}."
    return Denial("fields", detail, refused, allowed, name)


def _locales(grant: Grant, name: str, attempt: Attempt) -> Denial | None:
    if grant.locales is None:
        return None
    outside = [
        (attempt.field_names[field_id], locale)
        for field_id, locale in attempt.paths
        if locale not in grant.locales
    ]
    if not outside:
        return None
    what = ", ".join(
        f"{quoted(each)} in {quoted(locale)}" if locale else f"{quoted(each)} (not localized)"
        for each, locale in outside[:10]
    )
    detail = (
        f"This credential may not change {what} on {quoted(name)}. "
        f"It may change localized fields in: {listed(grant.locales)}."
    )
    refused = list(dict.fromkeys(locale or each for each, locale in outside))[:_MOST_NAMES]
    return Denial(
        "locales",
        detail,
        refused,
        grant.locales,
        name,
        {"fields": list(dict.fromkeys(each for each, _ in outside))},
    )
