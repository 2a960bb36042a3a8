"""To approve or publish a change set, a person must read all that it changes, and hold that move on all of it."""

from cms.changesets.proposals.simulation import Simulation
from cms.core.actor import Actor
from cms.core.errors import Denied, Forbidden
from cms.entries.models import DraftOrLive
from cms.entries.writing.review_rights import check_review_move
from cms.permissions.resources import Action, Resource


def check_may_decide(actor: Actor, simulation: Simulation, move: Action) -> None:
    slug, limited = simulation.site_before.slug, set()
    for name in sorted({each.type_name for each in simulation.operations}):
        actor.check(move, Resource(slug, name))
        if not actor.holds_whole(Resource(slug, name)):
            limited.add(name)
    if any(each.op == "define" and each.type_name in limited for each in simulation.operations):
        raise Forbidden(
            "This change set revises a type of which your role holds only a part.",
            part="definition",
            refused=[move.value],
            allowed=[],
        )
    if any("restated" in each.payload and each.type_name in limited for each in simulation.operations):
        raise Forbidden(
            "This change set prolongs a sale in a type of which your role holds only a part.",
            part="operation",
            refused=[move.value],
            allowed=[],
        )
    for state in simulation.batch.touched if limited else ():
        for view in DraftOrLive.values if state.content_type.name in limited else ():
            before, after = state.before_and_after(view)
            if before is not after or (view == DraftOrLive.LIVE and state.briefly_live):
                check_review_move(actor, move, state, view)


def may_decide(actor: Actor, simulation: Simulation, move: Action) -> bool:
    try:
        check_may_decide(actor, simulation, move)
    except Denied:
        return False
    return True
