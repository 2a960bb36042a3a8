"""What models have cost."""

from datetime import datetime
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from agents.calls.cap_enforcement import UNITS_PER_DOLLAR
from agents.gateway.models import ModelRequest
from cms.core.actor import Actor
from cms.permissions.resources import INSTALLATION, Action

_TOTALS = {
    "requests": Count("id"),
    "unpriced": Count("id", filter=Q(cost=None)),
    "tokens_in": Sum("input_tokens", default=0),
    "tokens_out": Sum("output_tokens", default=0),
    "units": Sum("cost", default=0),
}


def model_requests(actor: Actor, since: datetime | None = None) -> QuerySet[ModelRequest]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    return ModelRequest.objects.filter(at__gte=since) if since else ModelRequest.objects.all()


def totals(requests: QuerySet[ModelRequest]) -> dict[str, Any]:
    return _in_dollars(requests.aggregate(**_TOTALS))


def totals_by(requests: QuerySet[ModelRequest], *keys: str) -> list[dict[str, Any]]:
    """The most expensive come first."""
    return [_in_dollars(row) for row in requests.values(*keys).annotate(**_TOTALS).order_by("-units", *keys)]


def _in_dollars(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key != "units"} | {
        "dollars": row["units"] / UNITS_PER_DOLLAR
    }
