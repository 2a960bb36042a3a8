"""What the admin says about schedules, and when."""

import re
from datetime import UTC, datetime

import pytest

from cms.people.actions import set_active
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import at, propose, release, update
from tests.check_fixtures import add_check
from tests.conftest import SETUP
from tests.form_filling import Form

SITE = "/admin/sites/shop"
INBOX = f"{SITE}/change-sets/"


@pytest.fixture
def browser(operator):
    return signed_in("operator")


@pytest.fixture
def clock(clock):
    clock.now = datetime(2090, 3, 6, 12, tzinfo=UTC)
    return clock


def address(change_set):
    return f"{INBOX}{change_set['id']}/"


def test_the_times_open_filled_in_and_an_older_tab_moves_only_what_was_changed_in_it(sales, browser):
    sale = sales.schedule(1, 5, price=10)
    one, two = (Form(browser.get(f"{address(sale)}times/"), "times") for _ in range(2))
    assert (one["at"], one["revert_at"]) == ("2090-03-06T13:00", "2090-03-06T17:00")
    one.send(revert_at="2090-03-09T10:00", revert_at_offset="+01:00")
    two.send(at="2090-03-07T09:00")
    moved = sales.read(sale)
    assert (moved["status"], moved["publish_at"][:16], moved["revert_at"][:16]) == (
        "scheduled",
        "2090-03-07T09:00",
        "2090-03-09T09:00",
    )
    refused = one.send(revert_at="2090-03-06T18:00")
    assert "The end must come after the start." in refused.text
    assert Form(refused, "times")["revert_at"] == "2090-03-06T18:00"


def test_a_running_sale_is_not_done(sales, browser):
    sale = sales.schedule(None, 5, price=10)
    plain = ok(release(sales.person, propose(sales.person, update(ok(sales.person.get(sales.mug)), cost=1))))
    listed = {tab: browser.get(INBOX, {"show": tab}).text for tab in ("scheduled", "done")}
    assert [[each["id"] in text for each in (sale, plain)] for text in listed.values()] == [
        [True, False],
        [False, True],
    ]


@pytest.mark.parametrize("mishap", ["published", "unpublished", "disabled", "paused", "check", "overdue"])
def test_what_will_stop_a_schedule_shows_in_the_inbox_at_once(sales, browser, editor, price_bot, mishap):
    ok(release(editor, propose(price_bot, update(sales.mug, price=5)), at=sales.time(1)))
    editor.update(sales.mug, price=11)
    assert "at risk" not in browser.get(INBOX).text
    {
        "published": lambda: editor.publish(ok(editor.get(sales.mug))),
        "unpublished": lambda: ok(editor.post(sales.mug, "/unpublish")),
        "disabled": lambda: set_active(SETUP, "editor", active=False),
        "paused": lambda: ok(sales.person.post(f"/credentials/{price_bot.credential.id}/pause")),
        "check": lambda: add_check(sales.person, "max_change", field="price", percent=20),
        "overdue": lambda: sales.clock.advance(hours=2),
    }[mishap]()
    for path in (INBOX, "/admin/", f"{SITE}/calendar/"):
        assert "Schedules at risk" in browser.get(path).text


def test_a_schedule_at_risk_is_kept_by_scheduling_it_again(sales, browser, editor):
    sale = sales.schedule(1, 2, price=5)
    editor.publish(editor.update(sales.mug, price=30))
    Form(browser.get(address(sale)), "at").send(do="schedule")
    assert sales.prices(0, 1, 2) == [30, 5, 30]


def test_a_change_to_a_scheduled_set_is_said_beforehand_and_shows_in_the_inbox(sales, browser, price_bot):
    sale = sales.schedule(1, 2, price=5, by=price_bot)
    page = browser.get(address(sale)).text
    assert "That also cancels its schedule." in page
    assert 'data-confirm="Publish it now, ahead of its schedule? It keeps its end."' in page
    cup = sales.person.create("product", name="Cup")
    ok(price_bot.post(at(sale), "/operations", operations=[update(cup, price=1)]))
    assert "Schedule failed" in browser.get(INBOX).text
    again = browser.get(address(sale))
    assert "Published now it stays for good" in again.text
    assert Form(again, "at")["revert_at"] == "2090-03-06T14:00"


def test_another_sets_page_shows_the_schedules_on_the_same_fields(sales, browser):
    sale = sales.schedule(1, 2, price=5)
    same, other = (propose(sales.person, update(sales.mug, **data)) for data in ({"price": 9}, {"cost": 1}))
    assert "This stops the schedule of" in browser.get(address(same)).text
    assert address(sale) in browser.get(address(same)).text
    assert address(sale) not in browser.get(address(other)).text


@pytest.mark.parametrize(("field", "stops"), [("price", True), ("cost", False)])
def test_the_entry_form_publishes_at_once_only_if_that_stops_no_schedule(sales, browser, field, stops):
    sale = sales.schedule(1, 2, price=5)
    page = browser.get(f"{SITE}/entries/{sales.mug['id']}/")
    assert address(sale) in page.text
    after = browser.get(Form(page, "entry-form").send({f"data.{field}": "30"}, do="publish").url)
    assert ("Publishing this stops a schedule" in after.text) == stops
    assert (sales.person.data(sales.mug, view="live").get(field) != 30) == stops


def test_the_pages_of_what_a_schedule_rests_on_name_it(sales, browser, editor, price_bot):
    sale = ok(release(editor, propose(price_bot, update(sales.mug, price=5)), at=sales.time(1)))
    for path in (
        "/admin/people/editor/",
        f"/admin/credentials/{price_bot.credential.id}/overview/",
        f"{SITE}/types/product/",
    ):
        assert f'{address(sale)}"><bdi>Prices</bdi></a>' in browser.get(path).text, path
    assert address(sale) not in browser.get("/admin/people/operator/").text


def test_a_sales_page_says_what_its_end_left(sales, browser, editor):
    sale = sales.schedule(None, 1, price=10)
    editor.publish(editor.update(ok(editor.get(sales.mug)), price=12))
    sales.go_to(1)
    assert re.search(
        r"1 value that had been changed since was left as it is, in <a.*?Mug", browser.get(address(sale)).text
    )


def test_the_calendar_draws_each_sale_on_the_readers_days(sales, browser):
    def bars(**query):
        return re.findall(r'class="span (.*?)"', browser.get(f"{SITE}/calendar/", query).text)

    # From Monday noon to midnight, and from Saturday 23:00 to Tuesday noon.
    sales.schedule(None, 12, price=10)
    sales.schedule(5 * 24 + 11, 8 * 24, price=5)
    assert bars() == [
        "from-1 to-1 running starts ends",
        "from-6 to-7 scheduled starts",
        "from-1 to-2 scheduled ends",
    ]
    sales.go_to(12)
    browser.cookies["remit_zone"] = "Asia/Tokyo"
    assert bars()[:2] == ["from-1 to-2 ended starts ends", "from-7 to-7 scheduled starts"]
    browser.cookies["remit_zone"] = "../nowhere"
    assert bars(month="2090-05") == []
    assert browser.get(f"{SITE}/calendar/", {"month": "9999-12"}).status_code == 404


@pytest.mark.parametrize("move", ["publish", "drop", "withdraw", "schedule"])
def test_a_tab_from_before_the_schedule_neither_cancels_nor_overtakes_it(sales, operator, browser, move):
    sale = propose(operator, update(sales.mug, price=10))
    older = Form(browser.get(address(sale)), "move")
    ok(release(operator, sale, at=sales.time(1)))
    pressed = {"drop": sale["operations"][0]["operation_id"]} if move == "drop" else {"do": move}
    refused = older.send(pressed, at="2091-01-01T00:00")
    assert (refused.status_code, sales.read(sale)["publish_at"][:16]) == (409, "2090-03-06T13:00")
    assert Form(refused, "move").send(pressed, at="2091-01-01T00:00").status_code == 302


def test_publishing_from_an_older_tab_stops_no_schedule_unasked(sales, operator, browser):
    plain = propose(operator, update(sales.mug, price=20))
    older = Form(browser.get(address(plain)), "move")
    sales.schedule(1, 2, price=10)
    refused = older.send(do="publish")
    assert (sales.prices(0), "This stops the schedule of" in refused.text) == ([12.5], True)
    Form(refused, "move").send(do="publish")
    assert sales.prices(0) == [20]


def test_a_sale_that_an_undo_took_back_is_not_said_to_be_live(browser, operator, price_bot, live_mug):
    sale = propose(price_bot, update(live_mug, price=9))
    ok(release(operator, sale, revert_at="2090-03-07T12:00:00Z"))
    assert "It is live now" in browser.get(address(sale)).text
    undo = operator.post(f"/credentials/{price_bot.credential.id}/undo", since="1h").json()
    ok(release(operator, undo["change_set"]))
    page = browser.get(address(sale)).text
    assert "took it back on" in page
    assert "It is live now" not in page
