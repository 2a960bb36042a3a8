"""Sending for review, which is what the buttons that move live do where this person cannot move it alone."""

from collections.abc import Sequence
from typing import Any, Literal

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cms.changesets.models import ChangeOperation, ChangeSet, ChangeSetStatus
from cms.changesets.payloads import payload_part
from cms.changesets.proposals.actions import edit_change_set, open_change_set
from cms.changesets.visibility import visible_change_sets
from cms.core.actor import Actor
from cms.core.locks.restartable import restartable
from cms.editing.entry_cards import card_of
from cms.editing.locale_choice import part_for, part_members
from cms.entries.diff import FieldPath, value_at
from cms.entries.locales import WHOLE_ENTRY, LocaleChoice
from cms.entries.models import DraftOrLive
from cms.entries.reading.serializing import serialize_data
from cms.entries.reading.snapshots import Snapshot, load_snapshots
from cms.permissions.resources import Action
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

Move = Literal["publish", "unpublish", "delete"]
_REPLACEABLE = (ChangeSetStatus.SUBMITTED, ChangeSetStatus.APPROVED, ChangeSetStatus.CHANGES_REQUESTED)


def goes_through_review(actor: Actor, site: SiteSchema, content_type: Definition) -> bool:
    return bool(site.rules_for([content_type.name])) or not actor.can(Action.PUBLISH, content_type.resource)


@restartable
@transaction.atomic
def send_for_review(
    request: HttpRequest,
    actor: Actor,
    site: SiteSchema,
    entries: Sequence[Snapshot],
    move: Move,
    part: LocaleChoice = WHOLE_ENTRY,
) -> HttpResponse:
    """Sending one entry again brings its change set up to date, so that the conversation stays in one place."""
    operations = [_operation(actor, site, each, move, part_for(site, part, each)) for each in entries]
    change_set = _sent_before(actor, site, entries[0], operations[0]) if len(entries) == 1 else None
    if change_set is None:
        what = card_of(actor, site, entries[0]).title[:150]
        more = f" and {len(entries) - 1} more" if len(entries) > 1 else ""
        where = f" ({', '.join(part.locales)[:20]})" if part.locales else ""
        title = f"{move.capitalize()}: {what}{more}{where}"
        change_set = open_change_set(actor, site, title, operations=operations, submit=True)
    else:
        old = change_set.operations.get()
        seen = [entries[0].version, entries[0].live_version]
        is_same = old.payload.get("pin", seen) == seen and old.payload.get("version") == operations[0].get(
            "version"
        )
        if not is_same or old.op == "update" or change_set.status == ChangeSetStatus.CHANGES_REQUESTED:
            edit_change_set(actor, site, change_set.id, drop=[old.id], add=operations, submit=True)
    messages.success(
        request, "It is sent for review. Nothing changes on the live site until this is published."
    )
    return redirect("admin:change-set", site.slug, change_set.id)


def _operation(
    actor: Actor, site: SiteSchema, entry: Snapshot, move: Move, part: LocaleChoice
) -> dict[str, Any]:
    if move != "publish":
        return {"op": move, "entry": entry.id} | ({"locales": list(part.locales)} if part.locales else {})
    if entry.live_version and not entry.deleted and (data := _own_part(actor, site, entry, part)):
        return {
            "op": "update",
            "entry": entry.id,
            "base_version": entry.live_version,
            "mode": "set",
            "data": data,
        }
    return {"op": move, "entry": entry.id, "version": entry.version} | part_members(part)


def _own_part(actor: Actor, site: SiteSchema, entry: Snapshot, part: LocaleChoice) -> dict[str, Any]:
    """For whoever may change only some fields or locales: where those differ from live. The rest is not theirs."""
    content_type, grants = entry.content_type, actor.grants_on(entry.content_type.resource)
    if all(each.writable is None and each.locales is None for each in grants):
        return {}
    live = load_snapshots(actor, site, [entry.id], DraftOrLive.LIVE).get(entry.id)
    shown, data = serialize_data(actor, site, content_type, entry.data), dict[str, Any]()
    for path in part.differences(content_type, live.data, entry.data) if live else ():
        if actor.may_change_field(content_type.resource, *path):
            name = content_type.by_id[path.field].name
            value = value_at(shown, FieldPath(name, path.locale))
            data[name] = data.get(name, {}) | {path.locale: value} if path.locale else value
    return data


def _sent_before(
    actor: Actor, site: SiteSchema, entry: Snapshot, operation: dict[str, Any]
) -> ChangeSet | None:
    """A request about other locales is another conversation."""
    own = visible_change_sets(actor, site).filter(author_id=actor.author.id, reversal=None)
    sent = ChangeOperation.objects.filter(
        change_set__in=own.filter(status__in=_REPLACEABLE, operation_count=1),
        entry_id=entry.id,
        op=operation["op"],
    )
    for each in sent.select_related("change_set").order_by("-change_set_id"):
        if payload_part(each.payload) == payload_part(operation):
            return each.change_set
    return None
