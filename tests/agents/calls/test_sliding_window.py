from datetime import UTC, datetime, timedelta

import pytest
from django.db import OperationalError, connection

from agents.calls import sliding_window
from agents.calls.models import Meter
from agents.calls.sliding_window import SlidingWindow, to_tick
from cms.core.ids import new_id

MINUTE = timedelta(minutes=1)


@pytest.fixture
def window(db, clock):
    return SlidingWindow(new_id(), "any", 10, MINUTE)


@pytest.fixture
def neighbours(window):
    """Another credential's meter and another of its own, each drawn on at the same tick as the next draw."""
    others = (
        SlidingWindow(new_id(), "any", 10, MINUTE),
        SlidingWindow(window.credential_id, "other", 10, MINUTE),
    )
    for each in others:
        each.draw(3)
    return others


def test_a_stored_tick_is_microseconds_since_1970():
    assert to_tick(datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)) == 1_000_000


def test_a_window_with_no_limit_only_counts(db):
    counter = SlidingWindow(new_id(), "any", None, MINUTE)
    assert None not in [counter.draw(10**15), counter.draw(10**15)]
    assert counter.used_and_wait() == (2 * 10**15, timedelta())


def test_there_is_a_wait_only_for_what_will_fit_later_and_not_now(window, clock):
    window.draw(2)
    clock.advance(minutes=5)
    window.draw(6)
    clock.advance(seconds=10)
    assert [window.used_and_wait(amount)[1].total_seconds() for amount in (1, 4, 5, 11)] == [0, 0, 50, 0]
    window.draw(4)
    assert window.used_and_wait() == (10, timedelta())


def test_amending_a_draw_leaves_other_meters_alone(window, neighbours, clock):
    window.amend(window.draw(5), 1)
    assert [each.used_and_wait()[0] for each in (window, *neighbours)] == [1, 3, 3]
    clock.advance(minutes=2)
    assert [each.used_and_wait()[0] for each in (window, *neighbours)] == [0, 0, 0]


def test_amending_a_draw_that_is_gone_changes_nothing(window):
    window.amend(window.draw(5) - 1, 1)
    assert window.used_and_wait()[0] == 5


def test_clearing_forgets_one_meter_whole(window, neighbours, clock):
    window.draw(10)
    window.clear()
    clock.advance(seconds=30)
    window.draw(1)
    assert [each.used_and_wait()[0] for each in (window, *neighbours)] == [1, 3, 3]
    clock.advance(seconds=31)
    assert window.used_and_wait()[0] == 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="On PostgreSQL a draw is one statement.")
def test_a_draw_that_fails_halfway_leaves_nothing(transactional_db, monkeypatch):
    monkeypatch.setattr(
        sliding_window, "_ON_SQLITE", (sliding_window._ON_SQLITE[0], "SELECT %(now)s FROM nowhere")
    )
    with pytest.raises(OperationalError):
        SlidingWindow(new_id(), "any", 10, MINUTE).draw(1)
    assert not Meter.objects.exists()
