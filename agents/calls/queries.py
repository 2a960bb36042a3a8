"""Reading the call log and its sums."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from django.db.models import F, QuerySet, Sum
from django.utils import timezone
from pydantic import Field

from agents.calls.cap_enforcement import UNITS_PER_DOLLAR, caps_usage
from agents.calls.models import Call, CallOutcome, Tally, Usage
from agents.calls.redaction import UNKNOWN_TOOL, logged_tool
from agents.calls.sliding_window import TICK, to_tick
from agents.credentials.models import Credential
from agents.tools.registry import REGISTRY
from cms.core.actor import Actor, Cap
from cms.core.errors import Invalid
from cms.core.ids import is_id
from cms.core.models import Event
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.core.shapes import Label
from cms.core.times import time_window
from cms.entries.models import Version
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import did_you_mean, quoted

_DAY = timedelta(days=1)


class CallFilter(Paging):
    outcome: Literal["succeeded", "failed", "denied", "refused"] | None = None
    tool: str | None = None
    since: str | None = Field(None, description="A period back from now, such as `2h`, or an instant.")
    until: str | None = Field(None, description="The same.")
    request_id: Label | None = None
    on_behalf_of: Label | None = Field(None, description="The whole claim, as it was sent.")
    entry: str | None = Field(None, description="The id of an entry that they read by id.")


def filter_calls(calls: QuerySet[Call], wanted: CallFilter) -> QuerySet[Call]:
    if wanted.outcome:
        # The second condition lets the index of unsuccessful calls serve.
        calls = calls.filter(outcome=wanted.outcome, problem__isnull=wanted.outcome == CallOutcome.SUCCEEDED)
    if wanted.tool:
        if wanted.tool not in (UNKNOWN_TOOL, logged_tool(wanted.tool)):
            raise Invalid.at(
                "tool", f"Unknown tool {quoted(wanted.tool)}. {did_you_mean(wanted.tool, REGISTRY)}"
            )
        calls = calls.filter(tool=wanted.tool)
    if wanted.request_id:
        calls = calls.filter(request_id=wanted.request_id)
    if wanted.on_behalf_of:
        calls = calls.filter(on_behalf_of=wanted.on_behalf_of)
    if wanted.entry:
        if not is_id(wanted.entry):
            raise Invalid.at("entry", f"{quoted(wanted.entry)} is not an entry's id.")
        calls = calls.filter(entries_read__contains=wanted.entry)
    return calls.filter(**time_window(wanted.since or None, wanted.until or None))


def list_calls(actor: Actor, credential: Credential, wanted: CallFilter) -> Page:
    """Newest first."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    calls = filter_calls(Call.objects.filter(credential_id=credential.id), wanted)
    rows = KeysetPaginator(calls, ("at", "id"), descending=True)
    return paginate(rows, wanted, call_documents, name=f"calls/{credential.id}")


def usage_document(actor: Actor, credential: Credential, *, days: int = 30) -> dict[str, Any]:
    """Sums over the last so many days in UTC, today included. `by_day` has every day, oldest first."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    first = timezone.now().date() - (days - 1) * _DAY
    tallies = Tally.objects.filter(credential_id=credential.id, day__gte=first).order_by(
        "day", "tool", "outcome"
    )
    rows = list(tallies.values("day", "tool", "outcome", "calls"))
    by_day: dict[date, Counter[str]] = {first + each * _DAY: Counter() for each in range(days)}
    by_tool: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        by_day.setdefault(row["day"], Counter())[row["outcome"]] += row["calls"]
        by_tool[row["tool"]][row["outcome"]] += row["calls"]
    spent = _spend_by_day(credential, first)
    return {
        "since": first,
        "calls": sum(row["calls"] for row in rows),
        "by_outcome": _outcomes(sum(by_tool.values(), Counter())),
        "by_tool": [{"tool": tool, "calls": n.total()} | _outcomes(n) for tool, n in sorted(by_tool.items())],
        "by_day": [
            {"day": day, "calls": n.total(), **_outcomes(n), "llm_spend": spent[day] / UNITS_PER_DOLLAR}
            for day, n in by_day.items()
        ],
        "rows": rows,
        "llm_spend": spent.total() / UNITS_PER_DOLLAR,
        "caps": caps_usage(credential),
    }


def _outcomes(counts: Counter[str]) -> dict[str, Any]:
    return {outcome: counts[outcome] for outcome in CallOutcome.values}


def _spend_by_day(credential: Credential, first: date) -> Counter[date]:
    start = to_tick(datetime.combine(first, time(), UTC))
    draws = Usage.objects.filter(credential_id=credential.id, cap=Cap.LLM_SPEND.value, tick__gte=start)
    sums = draws.values_list((F("tick") - start) / (_DAY // TICK)).annotate(spent=Sum("amount"))
    return Counter({first + day * _DAY: spent for day, spent in sums})


def call_documents(calls: list[Call]) -> list[dict[str, Any]]:
    written = defaultdict(list)
    versions = Version.objects.filter(call_id__in=[call.id for call in calls]).order_by("entry_id", "number")
    for call_id, site, entry, number in versions.values_list(
        "call_id", "entry__site__slug", "entry_id", "number"
    ):
        written[call_id].append({"site": site, "entry": entry, "version": number})
    events = Event.objects.filter(id__in=[call.event_id for call in calls if call.event_id])
    change_sets = {
        key: {"site": site, "id": change_set}
        for key, site, change_set in events.values_list("id", "site__slug", "change_set_id")
        if change_set
    }
    credentials = Credential.objects.filter(id__in={call.credential_id for call in calls})
    names = dict(credentials.values_list("id", "name"))
    return [
        {
            "id": call.id,
            "credential": call.credential_id,
            "credential_name": names.get(call.credential_id, ""),
            "tool": call.tool,
            "at": call.at,
            "outcome": call.outcome,
            "duration_ms": call.duration_ms,
            "problem": call.problem,
            "request_id": call.request_id,
            "on_behalf_of": call.on_behalf_of,
            "entries_read": (call.entries_read or "").split(),
            "change_set": change_sets.get(call.event_id or ""),
            "versions": written[call.id],
        }
        for call in calls
    ]
