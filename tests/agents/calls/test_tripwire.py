from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.calls.tripwire import count_denial
from agents.incidents.models import Incident
from cms.core.models import Event
from tests.api_client import SHOP, ok, problem

PAGES = f"{SHOP}/types/page/entries"


@pytest.fixture
def watched(make_agent):
    return make_agent(name="bot", product="read", credential={"tripwire": {"denials": 3, "period": "15m"}})


def denied(agent, times):
    for _ in range(times):
        problem(agent.get(PAGES), 403, "agent_scope_denied")


def test_enough_denials_in_the_period_pause_the_credential_with_an_incident(watched, operator):
    denied(watched, 2)
    assert watched.get(f"{SHOP}/types/product/entries", nonsense=1).status_code == 400
    ok(watched.get("/me"))
    denied(watched, 1)
    assert problem(watched.get("/me"), 401, "credential_refused")["reason"] == "paused"
    (incident,) = operator.list(f"{SHOP}/incidents")
    assert incident["summary"].startswith("`bot` was paused after 3 denied calls in 15m.")


def test_denials_outside_the_period_are_forgotten(watched, clock):
    denied(watched, 2)
    clock.advance(minutes=16)
    denied(watched, 2)
    ok(watched.get("/me"))


def test_a_resumed_credential_starts_afresh(watched, operator):
    denied(watched, 3)
    ok(operator.post("/credentials/bot/resume"))
    denied(watched, 3)
    problem(watched.get("/me"), 401, "credential_refused")
    assert Incident.objects.count() == 2


def test_denials_at_once_raise_one_incident(transactional_db, watched):
    def deny(_):
        count_denial(watched.credential)
        connection.close()

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(deny, range(10)))
    assert Incident.objects.count() == 1


def test_the_pause_is_on_record_as_the_tripwires(watched):
    denied(watched, 3)
    assert Event.objects.get(name="credential.paused").author_name == "tripwire"


@pytest.mark.parametrize("move", ["pause", "revoke"])
def test_a_credential_that_was_stopped_meanwhile_raises_no_incident(watched, operator, move):
    denied(watched, 2)
    ok(operator.post(f"/credentials/bot/{move}"))
    count_denial(watched.credential)
    assert not Incident.objects.exists()
