"""The schedules at risk, for the inbox, the home page and the calendar."""

from functools import lru_cache
from typing import Any

from django.utils import timezone

from cms.admin.entry_titles import replace_ids_with_titles
from cms.admin.home import home_panel
from cms.changesets.admin.review_cache import newest_event_ids
from cms.changesets.models import ChangeSet
from cms.changesets.proposals.simulation import REVIEWER
from cms.changesets.schedules.queries import planned_change_sets
from cms.changesets.schedules.risks import overdue_risk, start_risk
from cms.core.actor import Actor
from cms.permissions.resources import Action
from cms.schema.site_schema import SiteSchema, get_site


def schedules_at_risk(actor: Actor, site: SiteSchema) -> list[tuple[ChangeSet, str]]:
    """Each with the reason, soonest first. A reason may name any entry, so a narrow role is told of none."""
    if not actor.can(Action.REVIEW, site.resource):
        return []
    planned = list(planned_change_sets(site).order_by("schedule__publish_at", "id"))
    if not planned:
        return []
    # Finding a risk simulates the set, so the answer is kept until anything happens, and at most for the minute.
    moment = (site.stamp, *newest_event_ids(site), timezone.now().replace(second=0, microsecond=0))
    risks = {
        each: risk
        for each in planned
        if (risk := overdue_risk(each) or _cached_start_risk(site.slug, each, moment))
    }
    return list(zip(risks, replace_ids_with_titles(actor, [site], list(risks.values())), strict=True))


@lru_cache(maxsize=512)
def _cached_start_risk(slug: str, change_set: ChangeSet, moment: tuple[Any, ...]) -> str | None:
    return start_risk(get_site(REVIEWER, slug), change_set)


@home_panel("changesets/schedules/at_risk.html", order=-1)
def at_risk_panel(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    at_risk = schedules_at_risk(actor, site)
    return {"at_risk": at_risk} if at_risk else None
