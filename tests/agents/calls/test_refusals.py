"""What is kept of a call that a cap refuses."""

import pytest
from django.db import OperationalError, connections

from agents.calls import recording
from agents.calls.log import CallInProgress
from agents.calls.models import Call
from cms.core.db.side_database import SIDE
from cms.core.errors import CapExceeded
from cms.core.models import Event
from tests.api_client import problem

REFUSALS = Event.objects.filter(name__endswith="_exceeded")


@pytest.fixture
def is_kept(monkeypatch, clock):
    """Refuses a call, where only the first two of a window are kept whole."""
    monkeypatch.setattr(recording, "REFUSALS_LOGGED_PER_PERIOD", 2)

    def refuse(agent, cap="calls_per_period", period="1d"):
        call = CallInProgress(agent.credential.id, "get_entry")
        recording.record_refusal(agent.credential, call, CapExceeded("", cap=cap, limit=0, period=period))
        return Call.objects.filter(id=call.id).exists()

    return refuse


def test_its_event_names_the_cap_and_the_call(capped):
    capped(calls_per_period=(0, "1h")).get("/me")
    assert REFUSALS.get().details == {
        "cap": "calls_per_period",
        "limit": 0,
        "period": "1h",
        "tool": "describe_access",
        "call": Call.objects.get().id,
    }


def test_a_refusal_that_cannot_be_logged_is_still_the_answer_and_has_its_event(capped, monkeypatch):
    def fail(*_):
        raise OperationalError

    monkeypatch.setattr(CallInProgress, "save", fail)
    problem(capped(calls_per_period=(0, "1h")).get("/me"), 429, "agent_cap_exceeded")
    assert REFUSALS.exists()


def test_a_flood_hides_no_refusal_of_another_credential_cap_or_period(capped, is_kept, clock):
    agent = capped()
    assert [is_kept(agent) for _ in range(3)] == [True, True, False]
    assert is_kept(capped())
    assert is_kept(agent, cap="entries_per_period")
    clock.advance(minutes=2)
    assert is_kept(agent, period="1m")


def test_a_flood_lasts_until_its_first_refusal_leaves_the_caps_period(capped, is_kept, clock):
    agent, kept = capped(), []
    for hours in (0, 10, 2, 12):
        clock.advance(hours=hours)
        kept.append(is_kept(agent))
    assert kept == [True, True, False, True]


def test_each_further_refusal_of_a_flood_takes_one_statement(capped, is_kept, django_assert_num_queries):
    agent = capped()
    for _ in range(3):
        is_kept(agent)
    # The other one is this test's.
    with django_assert_num_queries(2, connection=connections[SIDE]):
        is_kept(agent)
