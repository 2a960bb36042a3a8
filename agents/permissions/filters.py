"""The default filter backend. A view that never thinks of scopes still shows only rows that its caller may read."""

from typing import Any

from django.db.models import Model, QuerySet
from rest_framework.filters import BaseFilterBackend
from rest_framework.request import Request

from cms.api.permissions import get_request_actor, get_site_from_url
from cms.api.routes import get_route
from cms.core.actor import Actor
from cms.core.models import Event, Site
from cms.entries.models import Entry
from cms.entries.querysets import ReadableQuerySet
from cms.entries.reading.event_lists import readable_events
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema


class ReadableFilter(BaseFilterBackend):
    """Keeps the rows that `readable_by(actor)` allows, in the site that the address names or else in all."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        actor = get_request_actor(request)
        if actor is None:
            return queryset.none()
        site = get_site_from_url(view) if "site" in view.kwargs else None
        if isinstance(queryset, ReadableQuerySet):
            return queryset.readable_by(actor, site)
        if queryset.model is Event and site:
            return queryset & readable_events(actor, site)
        if to_entry := foreign_key(queryset.model, Entry):
            return queryset.filter(**{f"{to_entry}__in": Entry.objects.with_readable_history(actor, site)})
        route = get_route(view, request._request.method)
        if not _sees_other_tables(actor, site, route.action if route else None):
            return queryset.none()
        if site and (to_site := foreign_key(queryset.model, Site)):
            return queryset.filter(**{to_site: site.id})
        return queryset


def foreign_key(model: type[Model], to: type[Model]) -> str | None:
    """The name of the model's column that points to that other model."""
    return next((field.attname for field in model._meta.fields if field.related_model is to), None)


def _sees_other_tables(actor: Actor, site: SiteSchema | None, declared: Action | None) -> bool:
    """No grant speaks of a row that belongs to no entry. It takes an operator, or the right that the route names."""
    if site and declared in (Action.REVIEW, Action.MANAGE):
        return actor.can(Action(declared), site.resource)
    return actor.can(Action.ADMINISTER, INSTALLATION)
