"""A proposed definition outlasts revisions that only reword its type, and takes on their words."""

from collections.abc import Mapping
from typing import Any

from cms.core.strict_json import same_json
from cms.definitions.planning import check_base_revision
from cms.schema.definition import Definition
from cms.schema.models import Revision

Stored = Mapping[str, Any]
_WORDING = ("label", "help", "section")
_LISTS = ("fields", "blocks")


def only_rewords(before: Stored, after: Stored) -> bool:
    return same_json(_without_wording(before), _without_wording(after))


def rebase_definition(proposed: Stored, base: int, current: Definition) -> Stored:
    """Raises `VersionConflict` if more than the wording has changed since the revision `base`."""
    if base == current.revision:
        return proposed
    since = list(Revision.objects.filter(content_type=current.id, number__gte=base).order_by("number"))
    if (
        not since
        or any(each.reshape for each in since[1:])
        or not only_rewords(since[0].definition, current.stored)
    ):
        check_base_revision(current, base)
    return _reworded(proposed, since[0].definition, current.stored)


def _without_wording(holder: Stored) -> dict[str, Any]:
    return {
        key: [_without_wording(each) for each in value] if key in _LISTS else value
        for key, value in holder.items()
        if key not in _WORDING
    }


def _reworded(proposed: Stored, base: Stored, current: Stored) -> dict[str, Any]:
    """Where the proposal has new words of its own, they stay, and its review shows them."""
    merged = dict(proposed)
    for key in _WORDING:
        if proposed.get(key) == base.get(key) != current.get(key):
            merged[key] = current.get(key)
    for key in (each for each in _LISTS if each in proposed):
        pairs = {
            _identity(was): (was, now)
            for was, now in zip(base.get(key, ()), current.get(key, ()), strict=True)
        }
        merged[key] = [
            _reworded(each, *pairs[_identity(each)]) if _identity(each) in pairs else each
            for each in proposed[key]
        ]
    return {key: value for key, value in merged.items() if value is not None}


def _identity(field_or_block: Stored) -> str:
    return str(field_or_block.get("id", field_or_block["name"]))
