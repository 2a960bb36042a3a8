"""Reverting a published change set makes a new one, which is reviewed like any other."""

from django.db import transaction

from cms.changesets.models import ChangeSet
from cms.changesets.reverts.build_change_set import build_reverting_change_set
from cms.changesets.reverts.entry_operations import KeptChange
from cms.changesets.workflow import begin_transition
from cms.core.actor import Actor
from cms.core.errors import WrongStatus
from cms.definitions.planning import PlannedRevision, plan_revision
from cms.entries.models import Publication, Version
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema


@transaction.atomic
def revert_change_set(actor: Actor, site: SiteSchema, change_set_id: str) -> ChangeSet:
    site, published = begin_transition(actor, site, change_set_id, "revert")
    revisions, kept = _definitions(site, published)
    revert, kept = build_reverting_change_set(
        actor,
        site,
        title=f"Revert “{published.title[:180]}”",
        versions=Version.objects.filter(change_set_id=published.id),
        publications=Publication.objects.filter(change_set_id=published.id),
        revisions=revisions,
        kept=kept,
        reverts=published,
    )
    if revert is None:
        raise WrongStatus(
            "Nothing of this change set is left to revert: it has all been taken back or changed since.",
            current_status=published.status,
            allowed=[],
            kept=kept,
        )
    return revert


def _definitions(site: SiteSchema, published: ChangeSet) -> tuple[list[PlannedRevision], list[KeptChange]]:
    revisions, kept = [], []
    for revision in Revision.objects.filter(
        change_set_id=published.id, content_type__site_id=site.id
    ).order_by("id"):
        current = site.types_by_id[revision.content_type_id]
        if revision.number == 1 or revision.number != current.revision:
            reason = (
                "A type is never removed." if revision.number == 1 else "The type has been revised since."
            )
            kept.append({"entry": None, "type": current.name, "field": None, "reason": reason})
        else:
            before = Revision.objects.get(content_type_id=current.id, number=revision.number - 1)
            revisions.append(plan_revision(site, before.definition))
    return revisions, kept
