from datetime import timedelta

import pytest

from cms.changesets.jobs import publish_when_due, revert_when_due
from cms.changesets.models import ChangeSet
from cms.changesets.proposals.actions import open_change_set
from cms.changesets.publishing import publish_change_set
from cms.changesets.review.decisions import unschedule_change_set
from cms.core.errors import Forbidden, Invalid
from cms.core.models import Event
from cms.entries.models import Publication
from cms.entries.writing import publish_gate
from tests.change_sets import update
from tests.check_fixtures import add_check
from tests.conftest import SETUP

HOUR = timedelta(hours=1)


@pytest.fixture
def release(shop, clock):
    def publish(change_set, by=SETUP, **more):
        return publish_change_set(by, shop, change_set.id, digest=change_set.digest, **more)

    return publish


def run(job, change_set):
    job.call("shop", change_set.id)
    return ChangeSet.objects.get(id=change_set.id)


def test_a_start_may_be_a_minute_ago_and_an_end_must_come_after_it(sale, release, clock):
    minute_ago = clock.now - timedelta(minutes=1)
    for path, times in [
        ("at", {"at": minute_ago - timedelta(seconds=1)}),
        ("revert_at", {"revert_at": clock.now}),
        ("revert_at", {"at": clock.now + HOUR, "revert_at": clock.now + HOUR}),
    ]:
        with pytest.raises(Invalid, match=f"^{path}: "):
            release(sale, **times)
    assert release(sale, at=minute_ago).status == "scheduled"


def test_a_schedule_is_on_record_with_its_times(sale, release, clock):
    release(sale, at=clock.now + HOUR, revert_at=clock.now + 2 * HOUR)
    assert Event.objects.get(name="change_set.scheduled").details.keys() == {"publish_at", "revert_at"}


def test_a_time_that_is_left_out_stays(sale, release, clock):
    start, end = clock.now + HOUR, clock.now + 2 * HOUR
    release(sale, at=start, revert_at=end)
    assert release(sale, at=start + HOUR / 2).revert_at == end
    moved = release(sale, revert_at=end + HOUR)
    assert (moved.status, moved.publish_at, moved.revert_at) == ("scheduled", start + HOUR / 2, end + HOUR)
    with pytest.raises(Invalid, match=r"^revert_at: "):
        release(sale, at=end + 2 * HOUR)
    release(sale, at=start, revert_at=end)
    assert release(sale).revert_at == end


def test_a_schedule_that_no_person_set_starts_and_ends_on_the_instant_in_its_own_name(sale, release, clock):
    release(sale, at=clock.now, revert_at=clock.now + HOUR)
    assert run(publish_when_due, sale).status == "published"
    assert run(revert_when_due, sale).revert_at == clock.now + HOUR
    clock.advance(hours=1)
    assert run(revert_when_due, sale).revert_at is None
    assert [each.author_name for each in Publication.objects.exclude(change_set_id=None)] == ["schedule"] * 2


def test_a_job_that_was_left_behind_does_nothing(shop, sale, release, clock):
    release(sale, at=clock.now + HOUR, revert_at=clock.now + 2 * HOUR)
    clock.advance(hours=1)
    run(publish_when_due, sale)
    unschedule_change_set(SETUP, shop, sale.id)
    clock.advance(hours=2)
    assert run(revert_when_due, sale).status == run(publish_when_due, sale).status == "published"
    assert ChangeSet.objects.count() == 1


def test_a_job_that_runs_twice_publishes_once(sale, release, clock):
    release(sale, at=clock.now)
    ChangeSet.objects.update(status="published")
    assert run(publish_when_due, sale).failure is None


def test_an_end_moves_no_value_where_people_have_changed_it_all(editor, live_mug, sale, release, clock):
    release(sale, revert_at=clock.now + HOUR)
    editor.publish(editor.update(live_mug, price=11))
    clock.advance(hours=1)
    assert run(revert_when_due, sale).revert_at is None
    end = ChangeSet.objects.get(reversal__reverts=sale.id)
    assert (end.status, end.operation_count, editor.data(live_mug, view="live")["price"]) == (
        "published",
        0,
        11,
    )


def test_an_end_passes_every_check_and_leaves_other_sales_running(
    operator, live_mug, submit, sale, release, clock
):
    other = release(submit(update(live_mug, name="Sale mug")), revert_at=clock.now + 2 * HOUR)
    release(sale, revert_at=clock.now + HOUR)
    add_check(operator, "max_change", field="price", percent=1)
    clock.advance(hours=1)
    run(revert_when_due, sale)
    assert operator.data(live_mug, view="live")["price"] == 12.5
    assert ChangeSet.objects.get(id=other.id).revert_at == other.revert_at


def test_an_end_that_cannot_go_through_waits_for_review_and_says_why(monkeypatch, sale, release, clock):
    def refuse(*_):
        raise Forbidden("Not today.")

    release(sale, revert_at=clock.now + HOUR)
    monkeypatch.setattr(publish_gate, "check_going_live", refuse)
    clock.advance(hours=1)
    revert = run(revert_when_due, sale).reversals.get().change_set
    assert (revert.status, revert.failure["code"], "at" in revert.failure) == ("submitted", "forbidden", True)
    assert Event.objects.get(name="change_set.schedule_failed").details == {"code": "forbidden"}


def test_an_empty_set_is_neither_published_nor_scheduled(shop, release):
    with pytest.raises(Invalid, match=r"^operations: "):
        release(open_change_set(SETUP, shop))
