"""Who waits for whom over a credential's caps."""

from dataclasses import astuple
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.calls import tripwire
from agents.calls.cap_enforcement import check_active, count_call, reserve, settle, spend
from agents.calls.sliding_window import SlidingWindow
from agents.credentials.actions import revoke_credential
from agents.credentials.stops import lock_credential, store_revocation
from cms.core.actor import Cap
from cms.core.db.sql import fetch_all
from cms.entries import actions
from tests.api_client import ok
from tests.conftest import SETUP
from tests.locks import meanwhile, must_wait, on_postgresql_only, unfinished, waits_at

pytestmark = [on_postgresql_only, pytest.mark.django_db(transaction=True)]


def holds(credential, work):
    with unfinished():
        work()
        return must_wait(lambda: lock_credential(credential.id))


def test_writing_settling_and_opening_hold_the_credential_but_counting_a_call_does_not(capped):
    capping, free = capped(calls_per_period=(9, "1h"), open_change_sets=1).credential, capped().credential
    reservation = reserve(capping, 5)
    assert holds(capping, lambda: spend(capping, Cap.BYTES, 1))
    assert holds(capping, lambda: check_active(capping))
    assert holds(capping, lambda: settle(reservation, 1))
    assert holds(capping, lambda: spend(capping, Cap.CHANGE_SETS, 1))

    assert not holds(capping, lambda: count_call(capping))
    assert not holds(capping, lambda: SlidingWindow(capping.id, "denials", 1, timedelta(hours=1)).draw(1))
    assert not holds(capping, lambda: spend(capping, Cap.ENTRIES, 1))
    assert not holds(free, lambda: spend(free, Cap.CHANGE_SETS, 1))
    assert not holds(free, lambda: spend(capping, Cap.BYTES, 1))


def test_a_reservation_holds_the_credential_before_it_draws(capped, monkeypatch):
    credential = capped().credential
    waited = waits_at(monkeypatch, SlidingWindow, "draw", lambda: lock_credential(credential.id))
    reserve(credential, 5)
    assert waited == [True]


def test_a_draw_skips_the_wait_for_the_disk_only_in_a_transaction_of_its_own(capped):
    credential = capped(calls_per_period=(9, "1h")).credential
    with CaptureQueriesContext(connection) as alone:
        count_call(credential)
    assert "set_config('synchronous_commit', 'off', true)" in alone[0]["sql"]
    with unfinished():
        fetch_all("SELECT set_config('synchronous_commit', 'on', true)", [])
        count_call(credential)
        assert fetch_all("SHOW synchronous_commit", []) == [("on",)]


def test_a_tripwire_holds_the_credential_from_looking_at_it_to_pausing_it(make_agent, monkeypatch):
    credential = make_agent(credential={"tripwire": {"denials": 1, "period": "1h"}}).credential
    waited = waits_at(
        monkeypatch, tripwire, "raise_incident", lambda: revoke_credential(SETUP, credential.id)
    )
    tripwire.count_denial(credential)
    assert waited == [True]


@pytest.mark.parametrize(("change", "held"), [({"price": 3}, False), ({"sku": "CUP"}, True)])
def test_a_small_update_is_stored_before_it_holds_the_credential(capped, mug, monkeypatch, change, held):
    agent = capped()
    waited = waits_at(monkeypatch, actions, "save_batch", lambda: lock_credential(agent.credential.id))
    agent.update(mug, **change)
    assert waited == [held]


def test_a_write_that_waited_for_the_credential_sees_that_it_was_revoked(capped, mug, editor):
    agent = capped()
    change = {"base_version": "latest", "data": {"price": 3}}
    with meanwhile(lambda: agent.patch(mug, **change)) as rivals, transaction.atomic():
        lock_credential(agent.credential.id)
        store_revocation(agent.credential.id, author=astuple(SETUP.author), at="2030-01-01T00:00:00Z")
    assert (rivals[0].waited, rivals[0].result().status_code) == (True, 401)
    assert ok(editor.get(mug))["version"] == mug["version"]


def test_a_write_that_waited_for_its_entry_builds_on_the_new_version(capped, mug, editor):
    agent = capped()
    with meanwhile(lambda: agent.update(mug, price=3)) as rivals:
        editor.update(mug, name="Cup")
    assert rivals[0].waited
    assert rivals[0].result()["data"] == mug["data"] | {"name": "Cup", "price": 3}
