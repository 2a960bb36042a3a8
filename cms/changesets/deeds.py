"""Actions on a change set as `Deed`s, which give REST and MCP dry runs and idempotency keys."""

from collections.abc import Callable
from typing import Any

from cms.changesets.models import ChangeSet
from cms.changesets.proposals.actions import comment_on_change_set
from cms.changesets.proposals.fresh_simulations import collect_simulations
from cms.changesets.proposals.simulation import Simulation
from cms.changesets.proposer_answers import change_set_answer
from cms.changesets.queries import ChangeSetReader, comment_document
from cms.changesets.workflow import find_change_set
from cms.core.actor import Actor
from cms.core.errors import Denied
from cms.core.idempotency import Deed
from cms.schema.site_schema import SiteSchema, get_site


def change_set_deed(
    actor: Actor,
    site: SiteSchema,
    move: Callable[[], ChangeSet],
    *,
    proposes: bool = False,
    brief: bool = False,
    dry_run: bool = False,
) -> Deed[str]:
    """With `proposes`, a replay is refused once the actor could no longer propose the set."""

    fresh: dict[str, Simulation] = {}

    def run() -> str:
        with collect_simulations(fresh):
            return move().id

    def review(change_set_id: str) -> ChangeSetReader:
        found = ChangeSetReader(actor, get_site(actor, site.slug), change_set_id)
        if change_set_id in fresh and found.is_unfinished:
            found.simulation = fresh[change_set_id]
        return found

    def recheck(change_set_id: str) -> None:
        for problem in review(change_set_id).problems.values():
            if isinstance(problem, Denied):
                raise problem

    def show(change_set_id: str) -> dict[str, Any]:
        found = review(change_set_id)
        # Whoever sent a rule did so in order not to read its operations.
        is_brief = brief or bool(found.change_set.rules)
        return change_set_answer(found, brief=is_brief, proposes=proposes, dry_run=dry_run)

    return Deed(run, show, recheck if proposes else None)


def comment_deed(actor: Actor, site: SiteSchema, change_set_id: str, text: str) -> Deed[str]:
    return Deed(
        lambda: comment_on_change_set(actor, site, change_set_id, text).id,
        lambda comment_id: comment_document(
            find_change_set(actor, site, change_set_id).comments.get(id=comment_id)
        ),
    )
