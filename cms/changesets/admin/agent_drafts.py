"""Agents' direct drafts that no person has put live."""

from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When

from cms.admin.entry_titles import reviewed_title
from cms.core.actor import Actor
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.entries.diff import changed_paths, field_names
from cms.entries.models import DraftOrLive, Entry, Publication, Version
from cms.entries.reading.snapshots import load_snapshots
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema


def unpublished_agent_drafts(actor: Actor, site: SiteSchema) -> QuerySet[Entry]:
    if not actor.can(Action.PUBLISH, site.resource):
        return Entry.objects.none()
    types = [each.id for each in site.types.values() if actor.can(Action.PUBLISH, each.resource)]
    # A version made for live alone carries a change set's fields, and leaves the draft waiting.
    whole = Version.objects.filter(entry_id=OuterRef("entry_id"), number=OuterRef("after"), live_only=False)
    carried = Publication.objects.filter(
        Exists(whole), entry_id=OuterRef("entry_id"), after__gte=OuterRef("number")
    )
    # A later undo or revert brought back just what the draft held at some time before.
    held_before = Version.objects.filter(
        entry_id=OuterRef("entry_id"),
        number__lt=OuterRef(OuterRef("number")),
        size=OuterRef("size"),
        deleted=OuterRef("deleted"),
        data=OuterRef("data"),
    )
    taken_back = Version.objects.filter(
        ~Q(author_kind="agent"),
        Exists(held_before),
        entry_id=OuterRef("entry_id"),
        number__gt=OuterRef("number"),
        live_only=False,
    )
    # What carries or takes back a version does so to the rest of the agent's unbroken run too, so only the first
    # of a run is looked into. That keeps thousands of writes to one entry from costing their square.
    before = {"entry_id": OuterRef("entry_id"), "number": OuterRef("number") - 1}
    continues_a_run = Version.objects.filter(
        ~Exists(Publication.objects.filter(entry_id=OuterRef("entry_id"), after=OuterRef("number"))),
        author_id=OuterRef("author_id"),
        change_set_id=None,
        **before,
    )
    waiting = Version.objects.filter(
        Case(
            When(Exists(continues_a_run), then=False),
            When(Exists(carried), then=False),
            When(Exists(taken_back), then=False),
            default=True,
        ),
        entry_id=OuterRef("id"),
        author_kind="agent",
        change_set_id=None,
    )
    return (
        Entry.objects.with_readable_history(actor, site)
        .filter(content_type_id__in=types)
        .exclude(live=F("draft"))
        .exclude(deleted=True, live=None)
        .annotate(agent=Subquery(waiting.order_by("-number").values("author_name")[:1]))
        .filter(agent__isnull=False)
    )


def list_agent_drafts(actor: Actor, site: SiteSchema, paging: Paging) -> Page:
    def show(rows: list[Entry]) -> list[dict[str, Any]]:
        drafts, live = (
            load_snapshots(actor, site, [row.id for row in rows], view) for view in DraftOrLive.values
        )
        created = Version.objects.filter(entry_id__in=drafts, number=1, author_kind="agent")
        by_agents = set(created.values_list("entry_id", flat=True))
        documents = []
        for row in rows:
            draft, before = drafts[row.id], live[row.id].data if row.id in live else None
            paths = changed_paths(draft.content_type, before or {}, draft.data)
            documents.append(
                {
                    "id": row.id,
                    "title": reviewed_title(actor, site, draft.content_type, before, draft.data),
                    "type": draft.content_type.label,
                    "agent": row.agent,  # type: ignore[attr-defined]
                    "at": row.updated_at,
                    "status": "deleted" if draft.deleted else draft.status,
                    # Someone chose to keep it off the site, and an agent's edit is no reason to put it up.
                    "is_held_back": before is None and row.id not in by_agents,
                    "fields": field_names(draft.content_type.seen_by(actor), paths),
                }
            )
        return documents

    rows = KeysetPaginator(unpublished_agent_drafts(actor, site), ("updated_at", "id"), descending=True)
    return paginate(rows, paging, show, name=f"agents-drafts/{site.id}")
