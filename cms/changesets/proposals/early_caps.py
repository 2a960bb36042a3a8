"""Asking a proposer's caps before a large proposal is worked out. Storing it spends them."""

from collections.abc import Sequence
from typing import Any

from cms.changesets.models import UNFINISHED, ChangeSet
from cms.core.actor import Actor, Cap
from cms.core.locks import heavy_work
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


def check_caps_first(
    actor: Actor, site: SiteSchema, operations: Sequence[Any], change_set: ChangeSet | None
) -> None:
    """For operations as they were sent, to go in `change_set` or a new one.

    A small proposal is judged first, so that it is told of its faults. How much a rule changes is not known yet.
    """
    sent = [each for each in operations if isinstance(each, dict)]
    plain = [each for each in sent if each.get("op") != "update_where"]
    is_large = len(plain) >= heavy_work.HEAVY_ENTRIES
    if not (actor.author.is_agent and (is_large or len(plain) < len(sent))):
        return
    if not actor.can(Action.PROPOSE, site.resource):
        return
    if change_set is None:
        actor.check_room(Cap.CHANGE_SETS, 1)
        actor.check_room(Cap.OPEN_CHANGE_SETS, count_unfinished(actor) + 1)
    if is_large:
        held = change_set.operation_count if change_set else 0
        actor.check_room(Cap.OPERATIONS_PER_CHANGE_SET, held + len(plain))
        entries = {
            str(each.get("entry") or each.get("id") or place)
            for place, each in enumerate(plain)
            if each.get("op") != "define"
        }
        actor.check_room(Cap.ENTRIES, len(entries))


def count_unfinished(actor: Actor) -> int:
    return ChangeSet.objects.filter(author_id=actor.author.id, status__in=UNFINISHED).count()
