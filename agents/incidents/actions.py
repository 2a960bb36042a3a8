"""Reporting something suspicious, and marking it as dealt with."""

from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from agents.incidents.models import Incident
from agents.incidents.queries import find_incident, incident_document
from cms.core.actor import Actor, Cap
from cms.core.events import NewEvent, record_events, register_event
from cms.core.idempotency import Deed
from cms.core.shapes import Shape, Storable, parse
from cms.entries.reading.snapshots import find_entry
from cms.permissions.resources import INSTALLATION, Action
from cms.permissions.scope import Scope
from cms.schema.site_schema import SiteSchema
from cms.sites.queries import list_sites

REPORTED = register_event("incident.reported", "reported an incident")
RESOLVED = register_event("incident.resolved", "resolved an incident")
LONGEST_SUMMARY = 4000


class NewIncident(Shape):
    summary: Annotated[str, Field(max_length=LONGEST_SUMMARY, pattern=r"\S"), Storable]
    entry: Annotated[str, Field(max_length=200, description="The entry that it is about.")] | None = None


@transaction.atomic
def report_incident(actor: Actor, site: SiteSchema, document: Any) -> Incident:
    """The same report again, while the first is open, is the same incident."""
    actor.check_site(site.slug)
    new = parse(NewIncident, document)
    entry = None if new.entry is None else find_entry(actor, site, new.entry)
    if entry:
        actor.check_read(entry.content_type)
    report = {"site_id": site.id, "entry_id": new.entry, "summary": new.summary} | actor.author.columns()
    if repeated := Incident.objects.filter(resolved_at=None, **report).first():
        return repeated
    actor.spend(Cap.BYTES, len(new.summary.encode()))
    incident = Incident.objects.create(
        credential_id=actor.author.id if actor.author.is_agent else None,
        entry_version=entry.version if entry else None,
        **report,
    )
    record_events(_event(REPORTED, actor, incident, site.id))
    return incident


def incident_deed(actor: Actor, site: SiteSchema, document: Any) -> Deed[str]:
    """`report_incident` as REST and MCP answer it."""
    return Deed(
        lambda: report_incident(actor, site, document).id,
        lambda incident_id: incident_document(find_incident(actor, site, incident_id)),
    )


@transaction.atomic
def raise_incident(actor: Actor, credential_id: str, scope: Scope, summary: str) -> Incident:
    """The system's own report about a credential. Each site in its scope gets the event, for its webhooks."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    incident = Incident.objects.create(credential_id=credential_id, summary=summary, **actor.author.columns())
    sites: list[int | None] = [site.id for site in list_sites(actor) if scope.covers_site(site.slug)]
    record_events(*(_event(REPORTED, actor, incident, site_id) for site_id in sites or [None]))
    return incident


@transaction.atomic
def resolve_incident(actor: Actor, site: SiteSchema, incident_id: str) -> Incident:
    actor.check(Action.RESOLVE, site.resource)
    incident = find_incident(actor, site, incident_id)
    still_open = Incident.objects.filter(id=incident.id, resolved_at=None)
    if still_open.update(resolved_at=timezone.now(), resolved_by=actor.author.name):
        record_events(_event(RESOLVED, actor, incident, site.id))
    return find_incident(actor, site, incident_id)


def _event(name: str, actor: Actor, incident: Incident, site_id: int | None) -> NewEvent:
    # With no type, so that other agents that read the entry do not learn of the report.
    return NewEvent(
        name,
        actor.author,
        site_id=site_id,
        entry_id=incident.entry_id,
        credential_id=incident.credential_id,
        owner_id=incident.author_id if incident.site_id else None,
        details={"incident": incident.id},
    )
