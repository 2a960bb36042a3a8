"""What agents did today, for the home page. Editors see their work; operators see their calls too."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Count, Sum
from django.utils import timezone

from agents.calls.models import Tally
from agents.credentials.pause_all import switch_document
from agents.credentials.queries import list_credentials
from cms.admin.home import home_panel
from cms.core.actor import Actor
from cms.core.ids import first_id_at
from cms.entries.reading.event_lists import readable_events
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.site_schema import SiteSchema
from cms.wording import counted

# An event's name, the verb for it, and what is counted.
_ACTIVITIES = {
    "entry.created": ("created", "entries"),
    "entry.updated": ("changed", "entries"),
    "entry.reverted": ("reverted", "entries"),
    "entry.deleted": ("deleted", "entries"),
    "entry.restored": ("restored", "entries"),
    "change_set.submitted": ("submitted", "change_sets"),
    "incident.reported": ("reported", "incidents"),
}
_NOUNS = {"entries": ("entry", "entries"), "change_sets": ("change set",), "incidents": ("incident",)}


def calls_today(actor: Actor, credential_ids: Collection[str]) -> dict[str, Counter[str]]:
    """By credential: the number of each outcome, and of `all`."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    tallies = Tally.objects.filter(credential_id__in=credential_ids, day=timezone.now().date())
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for credential_id, outcome, calls in tallies.values_list("credential_id", "outcome").annotate(
        Sum("calls")
    ):
        counts[credential_id].update({outcome: calls, "all": calls})
    return counts


@home_panel("agents/today.html", order=10, side=True)
def agents_today(actor: Actor, site: SiteSchema) -> dict[str, Any] | None:
    agents, context = _activity_today(actor, site), {}
    if actor.can(Action.ADMINISTER, INSTALLATION):
        here = {each.id: each for each in list_credentials(actor) if each.covers_site(site.slug)}
        for key, calls in calls_today(actor, list(here)).items():
            agent = agents.setdefault(key, {"id": key, "name": here[key].name})
            agent.update(calls=calls, status=here[key].status)
        context = {"has_no_agent": not here, "switch": switch_document(actor)}
    elif not agents:
        # "Nothing yet" would be untrue where their role only hides it.
        return None
    return context | {"agents": sorted(agents.values(), key=lambda agent: agent["name"])}


def _activity_today(actor: Actor, site: SiteSchema) -> dict[str, dict[str, Any]]:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    events = readable_events(actor, site).filter(
        id__gte=first_id_at(midnight), author_kind="agent", name__in=_ACTIVITIES
    )
    rows = events.values("author_id", "author_name", "name").annotate(
        entries=Count("entry_id", distinct=True),
        change_sets=Count("change_set_id", distinct=True),
        incidents=Count("id"),
    )
    agents: dict[str, dict[str, Any]] = {}
    for row in sorted(rows, key=lambda row: list(_ACTIVITIES).index(row["name"])):
        verb, what = _ACTIVITIES[row["name"]]
        agent = agents.setdefault(
            row["author_id"], {"id": row["author_id"], "name": row["author_name"], "deeds": []}
        )
        agent["deeds"].append(f"{verb} {counted(row[what], *_NOUNS[what])}")
    return agents
