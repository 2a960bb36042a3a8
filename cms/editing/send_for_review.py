"""Sending for review, which is what the buttons that move live do where this person cannot move it alone."""

from collections.abc import Sequence
from typing import Any, Literal

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cms.changesets.models import ChangeSet, ChangeSetStatus
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.workflow import visible_change_sets
from cms.core.actor import Actor
from cms.editing.entry_cards import card_of
from cms.entries.reading.snapshots import Snapshot
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

Move = Literal["publish", "unpublish", "delete"]
_REPLACEABLE = (ChangeSetStatus.SUBMITTED, ChangeSetStatus.APPROVED, ChangeSetStatus.CHANGES_REQUESTED)


def goes_through_review(actor: Actor, site: SiteSchema, content_type: Definition) -> bool:
    return bool(site.rules_for([content_type.name])) or not actor.can(Action.PUBLISH, content_type.resource)


@transaction.atomic
def send_for_review(
    request: HttpRequest, actor: Actor, site: SiteSchema, entries: Sequence[Snapshot], move: Move
) -> HttpResponse:
    """Sending one entry again brings its change set up to date, so that the conversation stays in one place."""
    operations: list[dict[str, Any]] = [
        {"op": move, "entry": each.id} | ({"version": each.version} if move == "publish" else {})
        for each in entries
    ]
    change_set = _sent_before(actor, site, entries[0], move) if len(entries) == 1 else None
    if change_set is None:
        what = f"“{card_of(actor, site, entries[0]).title[:150]}”"
        more = f" and {len(entries) - 1} more" if len(entries) > 1 else ""
        title = f"{move.capitalize()} {what}{more}"
        change_set = open_change_set(actor, site, title, operations=operations, submit=True)
    else:
        old = change_set.operations.get()
        seen = [entries[0].version, entries[0].live_version]
        is_same = old.payload.get("pin", seen) == seen and old.payload.get("version") == operations[0].get(
            "version"
        )
        if not is_same or change_set.status == ChangeSetStatus.CHANGES_REQUESTED:
            edit_change_set(actor, site, change_set.id, drop=[old.id], add=operations, submit=True)
    messages.success(
        request, "It is sent for review. Nothing changes on the live site until this is published."
    )
    return redirect("admin:change-set", site.slug, change_set.id)


def _sent_before(actor: Actor, site: SiteSchema, entry: Snapshot, move: Move) -> ChangeSet | None:
    own = visible_change_sets(actor, site).filter(author_id=actor.author.id, reversal=None)
    return own.filter(
        status__in=_REPLACEABLE, operation_count=1, operations__entry_id=entry.id, operations__op=move
    ).last()
