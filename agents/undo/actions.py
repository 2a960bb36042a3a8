"""Undo is worked out from versions and publications, never from the call log, which may have been pruned."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.credentials.actions import pause_credential
from agents.credentials.models import Credential
from agents.credentials.queries import find_credential
from cms.changesets.models import UNFINISHED, ChangeSet, ChangeSetReversal
from cms.changesets.proposals.actions import withdraw_change_set
from cms.changesets.queries import summary_document
from cms.changesets.reverts.build_change_set import build_reverting_change_set
from cms.changesets.reverts.entry_operations import KeptChange
from cms.changesets.workflow import with_summaries
from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.events import NewEvent, record_events, register_event
from cms.core.heavy_requests import harmless_to_repeat
from cms.core.idempotency import Deed
from cms.core.locks.heavy_work import expect_heavy_work
from cms.core.locks.restartable import restartable
from cms.core.times import parse_since
from cms.entries.models import Version
from cms.permissions.resources import INSTALLATION, Action
from cms.permissions.scope import Scope
from cms.schema.models import Revision
from cms.schema.site_schema import SiteSchema, lock_site
from cms.sites.queries import list_sites

UNDONE = register_event("credential.undone", "prepared to undo the work of")


@dataclass
class UndoResult:
    since: str
    # Ids. There is one for each site in which something is left to take back.
    change_sets: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    # What stays as it is, and why.
    kept: list[KeptChange] = field(default_factory=list)


def undo_credential(actor: Actor, name_or_id: str, since: str) -> UndoResult:
    """Pauses it, withdraws its unfinished change sets and prepares the undoing. A person publishes that.

    `since` is a period back from now, or an instant.
    """
    return _prepare_undo(actor, *_pause(actor, name_or_id, since))


def _pause(actor: Actor, name_or_id: str, since: str) -> tuple[Credential, datetime]:
    """Outside any transaction, it returns when the agent's last write has ended."""
    credential, start = find_credential(actor, name_or_id), parse_since(since, "since")
    if start > timezone.now():
        raise Invalid.at("since", "That is in the future, so nothing would be undone.")
    if not credential.revoked_at:
        with harmless_to_repeat():
            pause_credential(actor, credential.id)
    return credential, start


@restartable
def _prepare_undo(actor: Actor, credential: Credential, start: datetime) -> UndoResult:
    expect_heavy_work(Version.objects.filter(author_id=credential.id, at__gte=start).count)
    undo = UndoResult(start.isoformat().replace("+00:00", "Z"))
    with transaction.atomic():
        for slug in _sites_it_may_have_changed(actor, credential, start):
            _undo_in(actor, lock_site(actor, slug, in_turn=True), credential, start, undo)
        details = {"since": undo.since, "change_sets": undo.change_sets}
        record_events(NewEvent(UNDONE, actor.author, credential_id=credential.id, details=details))
    return undo


def undo_deed(actor: Actor, name_or_id: str, since: str) -> Deed[dict[str, Any]]:
    return Deed(
        lambda: asdict(undo_credential(actor, name_or_id, since)),
        lambda receipt: undo_document(actor, UndoResult(**receipt)),
        first=lambda: _pause(actor, name_or_id, since),
    )


def undo_document(actor: Actor, undo: UndoResult) -> dict[str, Any]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    found = with_summaries(ChangeSet.objects.filter(id__in=undo.change_sets)).select_related("site")
    change_sets = [
        summary_document(actor, each.site.slug, each) | {"site": each.site.slug}
        for each in found.order_by("id")
    ]
    return asdict(undo) | {"change_set": change_sets[0] if change_sets else None, "change_sets": change_sets}


def _sites_it_may_have_changed(actor: Actor, credential: Credential, start: datetime) -> list[str]:
    """The sites in its scope and those that it wrote in, since the scope may have been narrowed meanwhile."""
    recent = {"author_id": credential.id, "at__gte": start}
    used = {
        *Version.objects.filter(**recent).values_list("entry__site_id", flat=True).distinct(),
        *Revision.objects.filter(**recent).values_list("content_type__site_id", flat=True).distinct(),
        *ChangeSet.objects.filter(author_id=credential.id).values_list("site_id", flat=True).distinct(),
    }
    scope = Scope.load(credential.scope)
    return [site.slug for site in list_sites(actor) if site.id in used or scope.covers_site(site.slug)]


def _undo_in(
    actor: Actor, site: SiteSchema, credential: Credential, start: datetime, undo: UndoResult
) -> None:
    its_sets = ChangeSet.objects.filter(site_id=site.id, author_id=credential.id)
    # Held, or one that a person rejects meanwhile would make the whole undo fail.
    unfinished = its_sets.filter(status__in=UNFINISHED).order_by("id").select_for_update(no_key=True)
    for change_set_id in unfinished.values_list("id", flat=True):
        undo.withdrawn.append(withdraw_change_set(actor, site, change_set_id).id)
    change_set, kept = build_reverting_change_set(
        actor,
        site,
        ChangeSetReversal(undoes=credential.id, since=start),
        title=f"Undo {credential.name} since {start:%Y-%m-%d %H:%M} UTC",
        description=f"Takes back what {credential.name} did. What others have changed since is kept.",
    )
    undo.change_sets += [change_set.id] if change_set else []
    undo.kept += [{"site": site.slug} | each for each in kept]
