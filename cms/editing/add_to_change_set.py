"""Putting operations into a change set of the person's own, as the "Add to a change set" dialog asks."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cms.changesets.models import UNFINISHED, ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema

_OFFERED = 50
_NAMED = 5


def change_sets_to_add_to(actor: Actor, site: SiteSchema) -> list[ChangeSet]:
    """People's sets that are not in review, where an addition would void an approval."""
    sets = ChangeSet.objects.filter(
        site_id=site.id, status__in=(ChangeSetStatus.OPEN, ChangeSetStatus.CHANGES_REQUESTED)
    )
    if not (actor.can(Action.REVIEW, site.resource) and actor.can(Action.PUBLISH, site.resource)):
        sets = sets.filter(author_id=actor.author.id)
    return list(sets.filter(author_kind="person").order_by("-id")[:_OFFERED])


def change_sets_touching(actor: Actor, site: SiteSchema, entry_id: str) -> list[ChangeSet]:
    """The unfinished ones, so that whoever edits the entry knows what else is about to change it."""
    touches = ChangeOperation.objects.filter(change_set_id=OuterRef("id"), entry_id=entry_id)

    def newest(among: QuerySet[ChangeSet]) -> list[ChangeSet]:
        return list(among.filter(Exists(touches), status__in=UNFINISHED).order_by("-id")[:_NAMED])

    # What a narrow role sees is costly to work out, and most entries are in no set.
    found = newest(ChangeSet.objects.filter(site_id=site.id))
    if not found or actor.can(Action.REVIEW, site.resource):
        return found
    return newest(visible_change_sets(actor, site))


def add_to_change_set(
    request: HttpRequest, actor: Actor, site: SiteSchema, operations: Sequence[dict[str, Any]]
) -> HttpResponse:
    if not operations:
        raise Invalid.at("", "This is live as it stands, so there is nothing to add to a change set.")
    if chosen := request.POST.get("change_set"):
        change_set = edit_change_set(actor, site, chosen, add=operations)
    else:
        change_set = open_change_set(
            actor, site, request.POST.get("change_set_title", ""), operations=operations
        )
    messages.success(request, "Added. It goes live when this change set is published.")
    return redirect("admin:change-set", site.slug, change_set.id)
