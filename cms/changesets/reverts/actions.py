"""Reverting a published change set makes a new one, which is reviewed like any other."""

from django.db import transaction

from cms.changesets.models import ChangeSet, ChangeSetReversal
from cms.changesets.reverts.build_change_set import build_reverting_change_set
from cms.changesets.workflow import begin_transition
from cms.core.actor import Actor
from cms.core.errors import WrongStatus
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.locks.restartable import restartable
from cms.schema.site_schema import SiteSchema


@restartable
@transaction.atomic
def revert_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    site, published = begin_transition(actor, site, change_set_id, "revert")
    expect_heavy_work(published.operation_count)
    revert, kept = build_reverting_change_set(
        actor, site, ChangeSetReversal(reverts=published), title=f"Revert “{published.title[:180]}”"
    )
    if revert is None:
        raise WrongStatus(
            "Nothing of this change set is left to revert: it has all been taken back, or has to stay.",
            current_status=published.status,
            allowed=[],
            kept=kept,
        )
    return revert
