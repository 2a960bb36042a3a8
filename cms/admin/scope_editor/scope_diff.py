"""Describes in words what a change to a scope adds and removes.

One function gives both lists, since what a change removes is what the opposite change would add.
"""

import operator
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from cms.permissions.explain import explain_where
from cms.permissions.roles import ROLE_OPERATIONS
from cms.permissions.scope import EVERY
from cms.wording import listed, quoted

Document = Mapping[str, Any]
# An allowlist. None stands for everything.
Names = Collection[str] | None
_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def added_rights(
    old: Document, new: Document, fields: Mapping[str, Collection[str]] | None = None
) -> list[str]:
    """What the scope `new` allows and `old` does not. Each phrase follows “It may”.

    With each type's `fields`, it can name those that an allowlist left out.
    """
    phrases = [f"work in {each}" for each in _added_names(_sites(old), _sites(new), "site")]
    named = sorted({*old["types"], *new["types"]}, key=lambda name: (name == EVERY, name))
    for name in named:
        subject = ("every other type" if len(named) > 1 else "every type") if name == EVERY else quoted(name)
        phrases += _added_grant_rights(
            subject, _grant(old, name), _grant(new, name), (fields or {}).get(name, ())
        )
        if _defines(new, name) and not _defines(old, name):
            phrases.append(f"work on the definition of {subject}")
    return phrases + [f"use {each}" for each in _added_names(old.get("tools"), new.get("tools"), "tool")]


def _added_grant_rights(subject: str, old: Document, new: Document, known: Collection[str]) -> Iterator[str]:
    had, has = _operations(old), _operations(new)
    if added := [each for each in has if each not in had]:
        yield f"{' and '.join(added)} entries of {subject}"
    if had and has:
        for fields in _added_names(old.get("read_fields"), new.get("read_fields"), "field", known):
            yield f"see {fields} of {subject}"
        if old.get("read_view") == "live" and new.get("read_view") != "live":
            yield f"see drafts and history of {subject}"
        # What it cannot see it cannot write, so seeing more may be writing more.
        verb = "see and write" if len(had) > 1 and len(has) > 1 and new.get("entries") is None else "see"
        yield from _entry_gains(verb, subject, old, new, "read_entries", "read_where")
    if _sets_fields(new):
        for fields in _added_names(
            _writable(old) if _sets_fields(old) else (), _writable(new), "field", known
        ):
            within = f", if localized, in {listed(new['locales'])}" if new.get("locales") is not None else ""
            yield f"change {fields} of {subject}{within}"
    if _sets_fields(old) and _sets_fields(new):
        for locales in _added_names(old.get("locales"), new.get("locales"), "locale"):
            yield f"write {subject} in {locales}"
        if old.get("locales") is not None and new.get("locales") is None:
            yield f"change fields of {subject} that are not localized"
    if len(had) > 1 and len(has) > 1:
        yield from _entry_gains("write", subject, old, new, "entries", "where")


def _entry_gains(
    verb: str, subject: str, old: Document, new: Document, ids: str, where: str
) -> Iterator[str]:
    """`ids` and `where` are the two keys of a grant that narrow this verb."""
    if old.get(ids) is not None:
        had = set(old[ids])
        if new.get(ids) is None:
            yield f"{verb} entries of {subject} beyond {listed(old[ids])}"
        elif added := [each for each in new[ids] if each not in had]:
            yield f"{verb} the {'entries' if len(added) > 1 else 'entry'} {listed(added)} of {subject}"
    for key, operand in (old.get(where) or {}).items():
        path = key.partition("__")[0]
        kept = {
            name: each for name, each in (new.get(where) or {}).items() if name.partition("__")[0] == path
        }
        if any(_implies(*condition, key, operand) for condition in kept.items()):
            continue
        had_values = _values(key, operand)
        values = next(filter(None, (_values(*condition) for condition in kept.items())), None)
        if had_values and values:
            more = [each for each in values if each not in had_values]
            condition = {f"{path}__in": more} if len(more) > 1 else {path: more[0]}
            yield f"{verb} entries of {subject} where {explain_where(condition)}"
        else:
            yield f"{verb} entries of {subject} outside those where {explain_where({key: operand})}"


def _values(key: str, operand: Any) -> list[Any] | None:
    """Those that a condition lists, if it is of that sort."""
    lookup = key.partition("__")[2]
    return operand if lookup == "in" else [operand] if lookup in ("", "exact") else None


def _implies(key: str, operand: Any, other_key: str, other: Any) -> bool:
    """Whether whatever meets one condition is sure to meet another on the same field."""
    lookup, other_lookup = key.partition("__")[2], other_key.partition("__")[2]
    if (lookup, operand) == (other_lookup, other):
        return True
    if other_lookup == "isnull":
        return lookup != "isnull" and not other
    values, allowed = _values(key, operand), _values(other_key, other)
    if allowed is not None:
        return values is not None and all(each in allowed for each in values)
    if values is None and lookup[:2] != other_lookup[:2]:
        return False
    if other_lookup == "contains":
        return all(str(other) in str(each) for each in values or [operand])
    # The bound of `gt` is not itself allowed, so it may equal the other's.
    compare = _ORDERS[f"{other_lookup[:2]}e" if lookup in ("gt", "lt") else other_lookup]
    return all(compare(*_comparable(each, other)) for each in values or [operand])


def _comparable(*operands: Any) -> list[Any]:
    try:
        return [Decimal(str(each)) for each in operands]
    except InvalidOperation:
        return [str(each) for each in operands]


def _added_names(old: Names, new: Names, noun: str, known: Collection[str] = ()) -> Iterator[str]:
    if old is None:
        return
    left_out = [name for name in known if name not in old]
    if new is None and known and len(left_out) <= len(old):
        yield f"{listed(left_out)} and any future {noun}" if left_out else f"any future {noun}"
    elif new is None:
        yield f"every {noun} beyond {listed(old)}" if old else f"every {noun}"
    elif added := [name for name in new if name not in old]:
        yield f"the {noun}{'s' if len(added) > 1 else ''} {listed(added)}"


def _sites(scope: Document) -> Names:
    return None if EVERY in scope["sites"] else scope["sites"]


def _grant(scope: Document, name: str) -> Document:
    return scope["types"].get(name, scope["types"].get(EVERY, {}))


def _operations(grant: Document) -> list[str]:
    """Without `read`, no other operation works."""
    granted = grant.get("operations", ())
    return [each for each in ROLE_OPERATIONS if each in granted and "read" in granted]


def _sets_fields(grant: Document) -> bool:
    return not {"create", "update"}.isdisjoint(_operations(grant))


def _writable(grant: Document) -> Names:
    return grant.get("read_fields") if grant.get("fields") is None else grant["fields"]


def _defines(scope: Document, name: str) -> bool:
    grant = _grant(scope, name)
    return scope["definitions"] and grant.keys() == {"operations"} and _sets_fields(grant)
