"""A schedule is a promise: other schedules and later drafts do not stop it, and what does is known beforehand."""

import pytest

from cms.changesets import jobs
from cms.core.models import Event
from cms.notifications.collecting import collect_notifications
from cms.people.actions import set_active
from cms.people.members import set_role
from tests.admin_client import signed_in
from tests.api_client import faults, ok, problem
from tests.approval_fixtures import add_rule
from tests.change_sets import at, propose, release, update
from tests.changesets.sales import risk
from tests.check_fixtures import add_check
from tests.conftest import SETUP


@pytest.mark.parametrize("order", [1, -1])
def test_a_sale_starts_as_another_ends(sales, order):
    for start, end, price in [(1, 2, 10), (2, 3, 5)][::order]:
        sales.schedule(start, end, price=price)
    assert sales.prices(0, 1, 2, 3) == [12.5, 10, 5, 12.5]
    steps = Event.objects.filter(name__in=["change_set.published", "change_set.ended"]).order_by("id")
    assert [each.name for each in steps].index("change_set.ended") == 2


@pytest.mark.parametrize(
    ("times", "prices"),
    [
        ((5, 6), [10, 10, 12.5, 5, 12.5]),
        ((4, 6), [10, 10, 5, 5, 12.5]),
        ((2, 3), [5, 10, 12.5, 12.5, 12.5]),
        ((2, 5), [5, 5, 5, 12.5, 12.5]),
    ],
)
def test_a_sale_is_scheduled_while_another_runs(sales, price_bot, times, prices):
    sales.schedule(None, 4, price=10)
    sales.schedule(*times, price=5, by=price_bot)
    assert sales.prices(2, 3, 4, 5, 6) == prices
    assert sales.person.data(sales.mug)["price"] == 12.5


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_set_proposed_before_a_sale_began_conflicts_only_with_a_persons_edit(sales, editor, is_edited):
    early = propose(editor, update(sales.mug, price=5))
    sales.schedule(None, 2, price=10)
    if is_edited:
        editor.update(ok(editor.get(sales.mug)), price=11)
    answer = release(editor, early, at=sales.time(3), revert_at=sales.time(4))
    assert answer.status_code == (409 if is_edited else 200)
    assert sales.prices(2, 3, 4) == [12.5, 12.5 if is_edited else 5, 12.5]


def test_a_sale_inside_another_that_was_scheduled_with_it(sales):
    sales.schedule(1, 4, price=10)
    inner = sales.schedule(2, 3, price=5)
    assert (sales.prices(1), risk(inner), sales.read(inner)["conflicts"]) == ([10], None, [])
    assert sales.prices(2, 3, 4) == [5, 10, 12.5]


def test_a_sale_that_is_ended_early_voids_no_other_and_has_no_end_left(sales, operator):
    running = sales.schedule(None, 4, price=10)
    sales.schedule(5, 6, price=5)
    ok(release(operator, ok(operator.post(at(running), "/revert"), 201)))
    assert sales.read(running)["revert_at"] is None
    assert sales.prices(1, 5, 6) == [12.5, 5, 12.5]


def test_a_revert_that_another_has_updated_still_ends_its_sale(sales, operator):
    first, second = sales.schedule(None, 4, price=10), sales.schedule(None, 4, price=5)
    reverts = [ok(operator.post(at(each), "/revert"), 201) for each in (second, first)]
    for each in reverts:
        ok(release(operator, each))
    assert ([sales.read(each)["revert_at"] for each in (first, second)], sales.prices(1)) == (
        [None, None],
        [12.5],
    )


def test_a_sale_ends_by_the_revert_that_waits_though_its_proposer_has_changed(sales, editor):
    sale = sales.schedule(None, 1, price=10)
    ok(editor.post(at(sale), "/revert"), 201)
    set_role(SETUP, "editor", "viewer")
    assert sales.prices(1) == [12.5]


def test_a_path_that_is_taken_meanwhile_is_a_risk_and_then_a_failure_that_is_told(sales, operator, editor):
    operator.define("post", {"name": "slug", "kind": "slug"}, path="/{slug}")
    launch = sales.schedule(1, None, {"op": "create", "type": "post", "data": {"slug": "sale"}})
    editor.publish(editor.create("post", slug="sale"))
    assert "`/sale`" in risk(launch)
    collect_notifications()
    sales.go_to(1)
    collect_notifications()
    failure = sales.read(launch)["failure"]
    assert (failure["code"], "`/sale`" in failure["detail"]) == ("duplicate_value", True)
    assert "The schedule of “Prices” failed" in signed_in("operator").get("/admin/notifications/").text


def test_a_check_that_compares_with_another_sales_value_does_not_stop_it(sales, operator):
    add_check(operator, "max_change", field="price", percent=25)
    sales.schedule(1, 4, price=10)
    sales.schedule(2, 3, price=15)
    assert sales.prices(1, 2) == [10, 15]


def test_another_schedule_does_not_mend_an_approval_that_a_person_voided(sales, editor):
    sales.schedule(1, 2, name="Sale mug")
    voided = sales.schedule(3, 4, price=5)
    editor.publish(editor.update(sales.mug, price=30))
    assert "a live value" in risk(voided)
    assert sales.prices(1, 2, 3) == [30, 30, 30]
    assert sales.read(voided)["failure"]["code"] == "stale_digest"


def test_live_gets_the_approved_value_and_the_draft_keeps_the_editors(sales, editor):
    sale = sales.schedule(1, 2, price=10, name="Sale mug")
    editor.update(sales.mug, price=14, cost=3)
    assert (risk(sale), sales.prices(1)) == (None, [10])
    assert editor.data(sales.mug) == {"name": "Sale mug", "sku": "MUG", "price": 14, "cost": 3}
    assert editor.data(sales.mug, view="live") == {"name": "Sale mug", "sku": "MUG", "price": 10}
    assert (sales.prices(2), editor.data(sales.mug)["price"]) == ([12.5], 14)


def test_a_text_edit_goes_live_though_the_draft_was_rewritten(sales, editor):
    mug = editor.publish(editor.update(sales.mug, description={"en": "A fine mug."}))
    sales.schedule(
        1, None, update(mug) | {"edits": [{"field": "description", "find": "fine", "replace": "cheap"}]}
    )
    editor.update(mug, description={"en": "All new."})
    sales.go_to(1)
    assert editor.data(mug, view="live")["description"] == {"en": "A cheap mug."}
    assert editor.data(mug)["description"] == {"en": "All new."}


@pytest.mark.parametrize("is_live", [True, False])
def test_a_scheduled_publish_puts_live_the_draft_that_was_approved(sales, editor, is_live):
    entry = editor.update(sales.mug, name="Cup") if is_live else editor.create("product", name="Cup", price=1)
    sales.schedule(1, None, update(entry, price=9), {"op": "publish", "entry": entry["id"]})
    editor.update(entry, name="Unfinished", price=2)
    sales.go_to(1)
    live, draft = editor.data(entry, view="live"), editor.data(entry)
    assert [(each["name"], each["price"]) for each in (live, draft)] == [("Cup", 9), ("Unfinished", 2)]


def test_a_scheduled_publish_leaves_a_sales_price_alone(sales, editor):
    sales.schedule(1, 3, price=10)
    editor.update(sales.mug, name="Cup")
    sales.schedule(2, None, {"op": "publish", "entry": sales.mug["id"]})
    assert sales.prices(1, 2, 3) == [10, 10, 12.5]
    assert editor.data(sales.mug, view="live")["name"] == "Cup"


def test_a_scheduled_delete_takes_it_down_and_leaves_a_later_draft(sales, editor):
    sales.schedule(1, None, {"op": "delete", "entry": sales.mug["id"]})
    editor.update(sales.mug, name="Cup")
    sales.go_to(1)
    after = ok(editor.get(sales.mug))
    assert (after["live_version"], after["data"]["name"]) == (None, "Cup")


def test_a_set_that_is_not_scheduled_still_conflicts_with_a_later_draft(editor, live_mug):
    change_set = propose(editor, update(live_mug, price=10))
    editor.update(live_mug, price=14)
    assert release(editor, change_set).status_code == 409


def test_after_an_outage_across_both_times_a_sale_never_goes_live(sales):
    missed, later = sales.schedule(1, 2, price=10), sales.schedule(3, 9, price=5)
    assert sales.prices(4) == [5]
    assert "never went live" in sales.read(missed)["failure"]["detail"]
    assert (sales.read(missed)["published_at"], sales.read(later)["status"]) == (None, "published")


def test_a_sale_ends_though_its_scheduler_has_left(sales, editor):
    ok(release(editor, propose(editor, update(sales.mug, price=10)), revert_at=sales.time(1)))
    set_active(SETUP, "editor", active=False)
    assert sales.prices(0, 1) == [10, 12.5]


@pytest.mark.parametrize("is_early", [False, True])
def test_an_end_is_on_record_with_what_it_left(sales, editor, is_early):
    sale = sales.schedule(None, 1, price=10)
    editor.publish(editor.update(ok(editor.get(sales.mug)), price=12))
    if is_early:
        ok(release(editor, ok(editor.post(at(sale), "/revert"), 201)))
    assert sales.prices(1) == [12]
    ended = Event.objects.get(name="change_set.ended", change_set_id=sale["id"])
    assert (ended.details["kept_count"], ended.details["kept_entries"]) == (1, [sales.mug["id"]])


def test_a_running_sales_end_moves_either_way(sales, operator):
    sale = sales.schedule(None, 2, price=10)
    ok(operator.post(at(sale), "/reschedule", revert_at=sales.time(9)))
    assert sales.prices(2) == [10]
    assert "at" in faults(operator.post(at(sale), "/reschedule", at=sales.time(3)))
    assert "revert_at" in faults(operator.post(at(sale), "/reschedule", revert_at=sales.time(1)))
    ok(operator.post(at(sale), "/reschedule", revert_at=sales.time(4)))
    assert sales.prices(3, 4) == [10, 12.5]
    assert operator.post(at(sale), "/reschedule", revert_at=sales.time(9)).status_code == 409


def test_rescheduling_changes_only_the_times_that_it_names(sales, operator, price_bot):
    sale = sales.schedule(1, 5, price=10, by=price_bot)
    assert price_bot.post(at(sale), "/reschedule", revert_at=None).status_code == 403
    assert "at" in faults(operator.post(at(sale), "/reschedule", at=None))
    assert ok(operator.post(at(sale), "/reschedule", at=sales.time(2)))["revert_at"] == sale["revert_at"]
    assert ok(operator.post(at(sale), "/reschedule", revert_at=None))["status"] == "scheduled"
    assert sales.prices(1, 2, 5) == [12.5, 10, 10]


def test_what_will_stop_a_start_is_known_at_once(sales, operator, editor, price_bot):
    sale = propose(price_bot, update(sales.mug, price=1))
    ok(release(editor, sale, at=sales.time(1)))
    assert risk(sale) is None
    add_check(operator, "max_change", field="price", percent=20)
    assert "now fails" in risk(sale)
    ok(operator.post(f"/credentials/{price_bot.credential.id}/revoke"))
    assert "revoked" in risk(sale)
    set_active(SETUP, "editor", active=False)
    assert "who scheduled it" in risk(sale)


def test_one_schedule_that_crashes_holds_up_no_other(sales, monkeypatch):
    broken, sound = sales.schedule(1, None, name="Cup"), sales.schedule(1, None, price=10)
    start = jobs._start
    monkeypatch.setattr(
        jobs,
        "_start",
        lambda site, each, **how: 1 / 0 if each.id == broken["id"] else start(site, each, **how),
    )
    sales.clock.advance(hours=1)
    jobs.publish_when_due.call("shop", sound["id"])
    assert sales.read(sound)["status"] == "published"
    with pytest.raises(ZeroDivisionError):
        jobs.publish_when_due.call("shop", broken["id"])


@pytest.mark.parametrize("first_start", [None, 1])
@pytest.mark.parametrize(
    ("times", "prices"),
    [
        ((2, 5), [10, 10, 10, 12.5, 12.5]),
        ((2, 3), [10, 10, 12.5, 12.5, 12.5]),
        ((4, 5), [10, 10, 10, 12.5, 12.5]),
        ((5, 6), [10, 10, 12.5, 10, 12.5]),
        ((None, 5), [10, 10, 10, 12.5, 12.5]),
    ],
)
def test_two_sales_at_one_price_both_count(sales, price_bot, first_start, times, prices):
    """Also where the second is proposed while the first runs, and so names the price that is there."""
    sales.schedule(first_start, 4, price=10)
    sales.schedule(*times, price=10, by=price_bot)
    assert sales.prices(2, 3, 4, 5, 6) == prices
    assert sales.person.data(sales.mug)["price"] == 12.5


def test_the_review_says_that_a_sales_value_is_set_again(sales, price_bot):
    sales.schedule(None, 4, price=10)
    again = propose(price_bot, update(ok(price_bot.get(sales.mug)), price=10))
    [note] = sales.read(again)["notes"]
    assert (note["kind"], note["places"][0]["field"]) == ("restated", "price")


@pytest.mark.parametrize(("fields", "more"), [(["name"], {}), (["name", "price"], {"sku": "MUG"})])
def test_a_sales_price_that_is_only_sent_back_ends_with_the_sale(sales, make_agent, fields, more):
    agent = make_agent(product={"operations": ["read", "update"], "fields": fields})
    sales.schedule(None, 4, price=10)
    sales.schedule(None, None, by=agent, name="Cup", price=10, **more)
    assert sales.prices(1, 4) == [10, 12.5]


def test_setting_a_sales_value_again_needs_what_any_change_of_it_needs(sales, editor, make_person):
    sales.schedule(None, 4, price=10)
    again = propose(editor, update(ok(editor.get(sales.mug)), price=10))
    namer = make_person(product={"operations": ["read", "update", "approve", "publish"], "fields": ["name"]})
    assert namer.post(at(again), "/publish", digest=sales.read(again)["digest"]).status_code in (403, 404)
    add_rule(types=["product"], approvals=2)
    problem(release(editor, again), 409, "approval_required")
    assert sales.read(again)["published_at"] is None
