"""Checking what a run proposes."""

from collections.abc import Sequence
from typing import Any

from agents.tasks.translations import losses_in_translation
from cms.changesets.proposals.new_operations import NewOperations
from cms.core import limits
from cms.core.actor import Actor
from cms.core.errors import Invalid, TooLarge
from cms.entries.writing.batch_errors import raise_problems
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


def checked_operations(
    actor: Actor, site: SiteSchema, documents: Sequence[Any], *, earlier: int = 0, retranslates: bool = False
) -> NewOperations:
    """Refuses as a change set would. The first `earlier` documents are from earlier calls of the run."""
    if len(documents) > (limit := limits.OPERATIONS_PER_CHANGE_SET):
        raise TooLarge(f"A change set may hold at most {limit:,} operations.", limit=limit)
    new = NewOperations(actor, site, [], documents)
    raise_problems(
        new.problems, lambda index: f"operations.{index - earlier}" if index >= earlier else "earlier"
    )
    actor.check(Action.PROPOSE, site.resource)
    if losses := losses_in_translation(actor, new.batch, retranslates=retranslates):
        raise Invalid(losses)
    return new
