from typing import Any, Literal

from django.db.models import Q, QuerySet

from agents.incidents.models import Incident
from cms.core.actor import Actor
from cms.core.errors import NotFound
from cms.core.paging import Paging
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.wording import quoted


class IncidentQuery(Paging):
    status: Literal["open", "resolved"] | None = None


def list_incidents(actor: Actor, site: SiteSchema, status: str | None = None) -> QuerySet[Incident]:
    """An agent sees only its own. Those about a credential show on every site, to operators."""
    actor.check_site(site.slug)
    here = (
        Q(site_id=site.id) | Q(site_id=None)
        if actor.can(Action.ADMINISTER, INSTALLATION)
        else Q(site_id=site.id)
    )
    incidents = Incident.objects.filter(here).select_related("credential")
    if not actor.can(Action.REVIEW, site.resource):
        incidents = incidents.filter(author_id=actor.author.id)
    return incidents.filter(resolved_at__isnull=status == "open") if status else incidents


def find_incident(actor: Actor, site: SiteSchema, incident_id: str) -> Incident:
    if incident := list_incidents(actor, site).filter(id=incident_id).first():
        return incident
    raise NotFound(f"The site {quoted(site.slug)} has no incident {quoted(incident_id)}.")


def incident_document(incident: Incident) -> dict[str, Any]:
    return {
        "id": incident.id,
        "status": incident.status,
        "summary": incident.summary,
        "entry": incident.entry_id,
        "entry_version": incident.entry_version,
        "credential": incident.credential.name if incident.credential else None,
        "reported_by": incident.author.document(),
        "at": incident.at,
        "resolved_at": incident.resolved_at,
        "resolved_by": incident.resolved_by or None,
    }
