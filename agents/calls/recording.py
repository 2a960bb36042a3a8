"""Wraps every call of an agent: it checks the calls cap, runs the call and logs it. REST, MCP and runs all use it."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from django.db import Error
from django.utils import timezone

from agents.calls.cap_enforcement import SpendReservation, count_call, settle
from agents.calls.log import CallInProgress
from agents.calls.models import CallOutcome
from agents.calls.redaction import is_read_tool, logged_problem, logged_tool
from agents.calls.sliding_window import REFUSALS, SlidingWindow
from agents.calls.tripwire import count_denial
from agents.credentials.models import Credential
from agents.credentials.queries import only_site_id
from cms.api.json_http import as_problem
from cms.core.actor import Cap
from cms.core.errors import CapExceeded, Denied, Problem
from cms.core.events import NewEvent, record_events, register_event
from cms.core.heavy_requests import RequestMoves, stay_in_this_process
from cms.core.locks.deferred_writes import write_now_or_later
from cms.core.on_behalf_of import clean_claim
from cms.core.outages import as_outage
from cms.core.times import parse_period

logger = logging.getLogger(__name__)

REFUSALS_LOGGED_PER_PERIOD = 100
REFUSAL_EVENT = "refusal_event"
EXCEEDED = {cap.value: register_event(f"agent.{cap}_exceeded", f"reached its cap {cap}") for cap in Cap}
# By credential, cap and period: until when refusals are only counted. Knowing it saves each a statement.
_floods: dict[tuple[str, str, str], datetime] = {}
_running: ContextVar[CallInProgress | None] = ContextVar("running_call", default=None)


@contextmanager
def run_call(
    credential: Credential,
    tool: str,
    types_read: Collection[int] = (),
    entries_read: set[str] | None = None,
    on_behalf_of: object = None,
) -> Iterator[str]:
    """Yields the call's id. Enter it outside any transaction, so that the record outlives a rollback."""
    call, counted = CallInProgress(credential.id, logged_tool(tool), types_read), None
    outer, entries_read = _running.get(), set() if entries_read is None else entries_read
    _running.set(call)
    entries_read.clear()
    try:
        try:
            call.on_behalf_of = clean_claim(on_behalf_of)
        finally:
            # A bad claim counts as a call too, and one that the cap refuses still has its claim.
            counted = count_call(credential)
        yield call.id
    except RequestMoves:
        # It is counted and logged where it runs again.
        if counted:
            settle(counted, 0)
        raise
    except Exception as error:
        with _ignore_database_errors():
            _record_problem(credential, call, as_problem(error) or as_outage(error) or Problem(""), counted)
        raise
    finally:
        _running.set(outer)
        # A later call of the same request must not make this one run again.
        stay_in_this_process()
    call.entries_read = entries_read if is_read_tool(tool) else ()
    # If a read cannot be logged, it fails. A write has committed by now, so it is answered anyway.
    with nullcontext() if is_read_tool(tool) else _ignore_database_errors():
        call.save(CallOutcome.SUCCEEDED)


def note_events(events: Sequence[NewEvent], at: datetime) -> None:
    """An event listener. The newest is kept, since an earlier try may have been rolled back."""
    if call := _running.get():
        of_sets = [each for each in (call.event, *events) if each and each.change_set_id]
        call.event = (of_sets or events)[-1]


def record_refusal(credential: Credential, call: CallInProgress, refusal: CapExceeded) -> None:
    problem = logged_problem(refusal, ())
    if _is_flood(credential, problem["cap"], problem["period"] or "1h"):
        return call.count(CallOutcome.REFUSED)
    details = {key: problem[key] for key in ("cap", "limit", "period")} | {"tool": call.tool, "call": call.id}
    # The event first, so that no refusal is in the log without one.
    write_now_or_later(REFUSAL_EVENT, credential.id, details=details)
    return call.save(CallOutcome.REFUSED, problem)


def store_refusal_event(credential_id: str, *, details: dict[str, Any]) -> None:
    credential = Credential.objects.get(id=credential_id)
    record_events(
        NewEvent(
            EXCEEDED[details["cap"]],
            credential.author,
            site_id=only_site_id(credential),
            credential_id=credential.id,
            owner_id=credential.id,
            details=details,
        )
    )


def _is_flood(credential: Credential, cap: str, period: str) -> bool:
    key, now = (credential.id, cap, period), timezone.now()
    if _floods.get(key, now) > now:
        return True
    kept = SlidingWindow(credential.id, REFUSALS + cap, REFUSALS_LOGGED_PER_PERIOD, parse_period(period))
    if kept.draw(1) is not None:
        return False
    _floods[key] = now + kept.used_and_wait(1)[1]
    return True


def _record_problem(
    credential: Credential, call: CallInProgress, problem: Problem, counted: SpendReservation | None
) -> None:
    if isinstance(problem, CapExceeded):
        if counted:
            # Another cap refused it, and a refused call does not count.
            settle(counted, 0)
        record_refusal(credential, call, problem)
        return
    outcome = CallOutcome.DENIED if isinstance(problem, Denied) else CallOutcome.FAILED
    call.save(outcome, logged_problem(problem, credential.scope.get("sites", ())))
    if outcome == CallOutcome.DENIED:
        count_denial(credential)


@contextmanager
def _ignore_database_errors() -> Iterator[None]:
    """The call's writes are committed by now, so the caller must get its answer even if the log cannot be written."""
    try:
        yield
    except Error:
        logger.exception("A call could not be recorded.")
