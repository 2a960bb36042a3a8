"""What an actor has already proposed, so that it does not propose it twice."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import orjson
from django.db.models import QuerySet

from cms.changesets.models import UNFINISHED, ChangeOperation, ChangeSet
from cms.changesets.visibility import own_change_sets
from cms.core import limits
from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.ids import ID_PATTERN
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

_MOST_LISTED = 20
# They say how an operation was sent, and not what it does.
_INCIDENTAL = ("message", "id", "base", "seen")


def pending_proposals(actor: Actor, site: SiteSchema, entry_id: str) -> dict[str, Any]:
    """The members that an entry's draft gains: the actor's own unfinished sets that change it, if it has any."""
    if not actor.can(Action.PROPOSE, site.resource):
        return {}
    found = [
        {"change_set": key, "title": title, "status": status}
        for key, title, status, token_id in _sets_changing(entry_id, actor.author.id)
        # As `own_change_sets`, which a compiled query cannot use.
        if actor.token_id in (None, token_id)
    ]
    return {"proposals": found[:_MOST_LISTED]} if found else {}


@compiled_query
def _sets_changing(entry_id: str, author_id: str) -> QuerySet[Any, Any]:
    return (
        ChangeOperation.objects.filter(
            entry_id=entry_id, change_set__author_id=author_id, change_set__status__in=UNFINISHED
        )
        .order_by("-change_set_id")
        .values_list("change_set_id", "change_set__title", "change_set__status", "change_set__token_id")
        .distinct()
    )


def identical_change_set(
    actor: Actor, site: SiteSchema, change_set: ChangeSet, operations: Sequence[ChangeOperation]
) -> str | None:
    """The id of another unfinished set of the actor's that does the same, in any order."""
    if not operations:
        return None
    others = own_change_sets(actor).exclude(id=change_set.id)
    others = others.filter(site_id=site.id, status__in=UNFINISHED, operation_count=len(operations))
    newest = others.order_by("-id").values("id")[: limits.OPERATIONS_PER_CHANGE_SET // len(operations) or 1]
    by_set = defaultdict(list)
    for each in ChangeOperation.objects.filter(change_set_id__in=newest).order_by("change_set_id"):
        by_set[each.change_set_id].append(each)
    own = _effects(operations) if by_set else None
    return next((key for key, held in by_set.items() if _effects(held) == own), None)


def _effects(operations: Sequence[ChangeOperation]) -> Counter[str]:
    """Each set gives its new entries ids of its own, so those are left out."""
    new = {each.entry_id for each in operations if each.op == "create"}

    def effect(operation: ChangeOperation) -> str:
        payload = {key: value for key, value in operation.payload.items() if key not in _INCIDENTAL}
        payload["values"] = sorted(payload.get("values", ()), key=lambda value: value[:2])
        parts = [operation.op, operation.type_name, operation.entry_id, payload]
        text = orjson.dumps(parts, option=orjson.OPT_SORT_KEYS).decode()
        return re.sub(ID_PATTERN, lambda found: "new" if found[0] in new else found[0], text) if new else text

    return Counter(map(effect, operations))
