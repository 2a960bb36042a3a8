from typing import Any

from django.db.models import QuerySet
from rest_framework.filters import BaseFilterBackend
from rest_framework.request import Request

from agents.actor.agent import Agent
from cms.schema.models import ContentType
from cms.sites.queries import list_sites


class ReadableFilter(BaseFilterBackend):
    """Narrows a list to rows of the types that the agent may read. Of rows that have no type, it gets none."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        agent: object = request.user
        if not isinstance(agent, Agent):
            return queryset
        column = next(
            (f.attname for f in queryset.model._meta.fields if f.related_model is ContentType), None
        )
        if column is None:
            return queryset.none()
        sites = [view.site] if "site" in view.kwargs else list_sites(agent)
        return queryset.filter(
            **{f"{column}__in": [each.id for site in sites for each in agent.readable_types(site)]}
        )
