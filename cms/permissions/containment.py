"""Whether one scope holds all that another grants, since nobody grants more than they hold."""

from collections.abc import Collection, Iterator, Sequence

from cms.permissions.resources import Action
from cms.permissions.scope import EVERY, Clause, Grant, Scope
from cms.wording import listed, quoted


def excess(granted: Scope, held: Scope) -> Iterator[str]:
    """Each thing that `granted` allows in a site and `held` does not, as a phrase."""
    # `review` and `preview` follow from a role's grants, which are compared below.
    for right in sorted(granted.rights - held.rights - {Action.REVIEW, Action.PREVIEW}):
        yield f"the right {quoted(right)}"
    if granted.definitions and not held.definitions:
        yield "the right `definitions`"
    for name in sorted({*granted.types, *held.types}):
        subject = "every type" if name == EVERY else quoted(name)
        given, own = granted.grant_for(name), held.grant_for(name)
        if lacking := [each for each in given.operations if each not in own.operations]:
            yield f"{listed(lacking)} on {subject}"
        elif given.operations and (wider := _wider_members(given, own)):
            yield f"{subject} beyond your {listed(wider)}"


def _wider_members(given: Grant, own: Grant) -> list[str]:
    is_within = {
        "read_fields": _is_subset(given.read_fields, own.read_fields),
        "read_entries": _is_subset(given.read_entries, own.read_entries),
        "read_where": _implies(given.read_where or (), own.read_where or ()),
        "read_view": own.read_view in (None, given.read_view),
    }
    if given.operations != ("read",):
        is_within |= {
            "fields": _is_subset(given.writable, own.fields),
            "locales": _is_subset(given.locales, own.locales),
            "entries": _is_subset(given.entries, own.entries) or _is_subset(given.read_entries, own.entries),
            "where": _implies([*(given.where or ()), *(given.read_where or ())], own.where or ()),
        }
    return [member for member, holds in is_within.items() if not holds]


def _is_subset(given: Collection[str] | None, own: Collection[str] | None) -> bool:
    return own is None or (given is not None and set(given) <= set(own))


def _implies(given: Sequence[Clause], own: Sequence[Clause]) -> bool:
    return all(any(_is_as_strict(each, clause) for each in given) for clause in own)


def _is_as_strict(given: Clause, own: Clause) -> bool:
    if (given.field, given.locale, given.kind) != (own.field, own.locale, own.kind):
        return False
    if own.lookup == "in" and given.lookup in ("exact", "in"):
        values = given.compared if given.lookup == "in" else [given.compared]
        return all(each in own.compared for each in values)
    return (given.lookup, given.compared) == (own.lookup, own.compared)
