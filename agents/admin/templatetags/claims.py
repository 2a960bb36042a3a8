from django import template

from agents.calls.models import Call
from cms.changesets.queries import ChangeSetReader
from cms.permissions.resources import Action

register = template.Library()


@register.simple_tag
def claims_behind(review: ChangeSetReader) -> list[str | None]:
    """Whom the agent said that it acted for when it added the set's operations. A claim may quote any entry."""
    if not review.actor.can(Action.REVIEW, review.site.resource):
        return []
    ids = {each.call_id for each in review.operations if each.call_id}
    calls = Call.objects.filter(id__in_list=ids, on_behalf_of__isnull=False).order_by("id")
    return list(dict.fromkeys(calls.values_list("on_behalf_of", flat=True))) if ids else []
