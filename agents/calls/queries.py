"""Reading the call log and its sums. Operators only."""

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
from cms.core.paging import KeysetPaginator, Page, Paging, paginate
from cms.core.times import parse_since
from cms.entries.models import Version
from cms.permissions.resources import INSTALLATION, Action
from cms.wording import did_you_mean, quoted

_DAY = timedelta(days=1)


class CallFilter(Paging):
    outcome: Literal["succeeded", "failed", "denied", "refused"] | None = None
    tool: str | None = None
    since: str | None = Field(None, description="A period back from now, such as `2h`, or an instant.")
    until: str | None = Field(None, description="The same.")


def find_calls(actor: Actor, credential: Credential, wanted: CallFilter) -> QuerySet[Call]:
    actor.check(Action.ADMINISTER, INSTALLATION)
    calls = Call.objects.filter(credential_id=credential.id)
    if wanted.outcome:
        # The second condition lets the index of unsuccessful calls serve.
        calls = calls.filter(outcome=wanted.outcome, problem__isnull=wanted.outcome == CallOutcome.SUCCEEDED)
    if wanted.tool:
        if wanted.tool not in (UNKNOWN_TOOL, logged_tool(wanted.tool)):
            raise Invalid.at(
                "tool", f"Unknown tool {quoted(wanted.tool)}. {did_you_mean(wanted.tool, REGISTRY)}"
            )
        calls = calls.filter(tool=wanted.tool)
    if wanted.since:
        calls = calls.filter(at__gte=parse_since(wanted.since, "since"))
    if wanted.until:
        calls = calls.filter(at__lt=parse_since(wanted.until, "until"))
    return calls


def list_calls(actor: Actor, credential: Credential, wanted: CallFilter) -> Page:
    """Newest first."""
    rows = KeysetPaginator(find_calls(actor, credential, wanted), ("at", "id"), descending=True)
    return paginate(rows, wanted, _call_documents, name=f"calls/{credential.id}")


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


def _call_documents(calls: list[Call]) -> list[dict[str, Any]]:
    written = defaultdict(list)
    versions = Version.objects.filter(call_id__in=[call.id for call in calls]).order_by("entry_id", "number")
    for call_id, site, entry, number in versions.values_list(
        "call_id", "entry__site__slug", "entry_id", "number"
    ):
        written[call_id].append({"site": site, "entry": entry, "version": number})
    return [
        {
            "id": call.id,
            "tool": call.tool,
            "at": call.at,
            "outcome": call.outcome,
            "duration_ms": call.duration_ms,
            "problem": call.problem,
            "versions": written[call.id],
        }
        for call in calls
    ]
