"""What a move or a schedule holds while it decides."""

from datetime import timedelta

import pytest

from cms.changesets import jobs, publishing
from cms.changesets.models import ChangeSet
from cms.changesets.workflow import begin_transition, find_change_set
from cms.core.db.sql import fetch_all
from cms.entries.actions import simulate_writes, write_entries
from cms.entries.writes import Update
from cms.schema.site_schema import lock_site
from tests.change_sets import propose, update
from tests.conftest import SETUP
from tests.locks import must_wait, on_postgresql_only, unfinished, waits_at

pytestmark = [on_postgresql_only, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def proposed(editor, live_mug):
    return propose(editor, update(live_mug, price=14))


@pytest.fixture
def others(shop, proposed):
    """Other long work on the site, and another move of the set."""
    return lambda: lock_site(SETUP, "shop", in_turn=True), lambda: find_change_set(
        SETUP, shop, proposed["id"], lock=True
    )


def test_any_move_holds_its_set_but_only_publishing_takes_the_sites_turn(shop, proposed, others):
    def read():
        find_change_set(SETUP, shop, proposed["id"])
        # As a row that points at the set does.
        fetch_all(f"SELECT 1 FROM {ChangeSet._meta.db_table} FOR KEY SHARE", [])

    for move, waits in [("approve", [False, True, False]), ("publish", [True, True, False])]:
        with unfinished():
            begin_transition(SETUP, shop, proposed["id"], move)
            assert [must_wait(each) for each in (*others, read)] == waits


def test_a_schedule_holds_the_sites_turn_and_its_set_before_it_starts_or_ends(
    shop, proposed, others, clock, monkeypatch
):
    times = {"at": clock.now, "revert_at": clock.now + timedelta(hours=1)}
    publishing.publish_change_set(SETUP, shop, proposed["id"], digest=proposed["digest"], **times)
    waited = [waits_at(monkeypatch, jobs, step, *others) for step in ("_start", "_end")]
    for job in (jobs.publish_when_due, jobs.revert_when_due):
        job.call("shop", proposed["id"])
        clock.advance(hours=1)
    assert waited == [[True, True]] * 2


def test_a_write_holds_its_entry_and_a_simulation_does_not(shop, mug):
    writes = [Update(mug["id"], None, {})]
    for run, waits in [(write_entries, True), (simulate_writes, False)]:
        with unfinished():
            run(SETUP, shop, writes)
            assert must_wait(lambda: write_entries(SETUP, shop, writes)) is waits
