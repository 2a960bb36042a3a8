"""The one wrapper that admits, runs and records a call, for REST, MCP and the built-in agent alike."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime

from django.db import Error, transaction
from django.utils import timezone

from agents.calls.log import OpenCall
from agents.calls.meters import Window
from agents.calls.models import Outcome
from agents.calls.names import logged_problem, logged_tool, only_reads
from agents.calls.spending import Reservation, count_call, settle
from agents.calls.tripwire import count_denial
from agents.credentials.models import Credential
from agents.credentials.queries import only_site_id
from cms.api.wire import as_problem
from cms.core.actor import Cap
from cms.core.errors import CapExceeded, Denied, Problem
from cms.core.events import NewEvent, event_name, record
from cms.core.times import parse_period

logger = logging.getLogger(__name__)

REFUSALS_KEPT_WHOLE = 100
EXCEEDED = {cap.value: event_name(f"agent.{cap}_exceeded", f"reached its cap {cap}") for cap in Cap}
# Until when this process knows that no further refusal would be kept, which saves a flood one statement each.
_floods: dict[tuple[str, str, str], datetime] = {}


@contextmanager
def run_call(credential: Credential, tool: str) -> Iterator[str]:
    """Yields the call's id. Enter it outside any transaction, so that the record outlives a rollback."""
    call, counted = OpenCall(credential.id, logged_tool(tool)), None
    try:
        counted = count_call(credential)
        yield call.id
    except Exception as error:
        with _keeping_the_answer():
            _record_problem(credential, call, as_problem(error) or Problem(""), counted)
        raise
    # A read that cannot be put on record is not answered.
    with nullcontext() if only_reads(tool) else _keeping_the_answer():
        call.keep(Outcome.SUCCEEDED)


def record_refusal(credential: Credential, call: OpenCall, refusal: CapExceeded) -> None:
    problem = logged_problem(refusal, ())
    if _is_flood(credential, problem["cap"], problem["period"] or "1h"):
        return call.count(Outcome.REFUSED)
    event = NewEvent(
        EXCEEDED[problem["cap"]],
        credential.author,
        site_id=only_site_id(credential),
        credential_id=credential.id,
        owner_id=credential.id,
        details={key: problem[key] for key in ("cap", "limit", "period")}
        | {"tool": call.tool, "call": call.id},
    )
    with transaction.atomic():
        record(event)
        return call.keep(Outcome.REFUSED, problem)


def _is_flood(credential: Credential, cap: str, period: str) -> bool:
    key, now = (credential.id, cap, period), timezone.now()
    if _floods.get(key, now) > now:
        return True
    kept = Window(credential.id, f"refusals:{cap}", REFUSALS_KEPT_WHOLE, parse_period(period))
    if kept.draw(1) is not None:
        return False
    _floods[key] = now + kept.standing(1)[1]
    return True


def _record_problem(
    credential: Credential, call: OpenCall, problem: Problem, counted: Reservation | None
) -> None:
    if isinstance(problem, CapExceeded):
        if counted:
            # Another cap refused it, and a refused call does not count.
            settle(counted, 0)
        record_refusal(credential, call, problem)
        return
    outcome = Outcome.DENIED if isinstance(problem, Denied) else Outcome.FAILED
    call.keep(outcome, logged_problem(problem, credential.scope.get("sites", ())))
    if outcome == Outcome.DENIED:
        count_denial(credential)


@contextmanager
def _keeping_the_answer() -> Iterator[None]:
    """What the call wrote has been committed, so its caller must hear the truth even if the log cannot."""
    try:
        yield
    except Error:
        logger.exception("A call could not be recorded.")
