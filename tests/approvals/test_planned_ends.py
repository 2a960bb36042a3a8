"""A planned end is a revert, so a rule asks for its approval too."""

from datetime import timedelta

import pytest

from cms.changesets.review import reviewers
from cms.jobs.runner import run_due_jobs
from cms.schema.site_schema import get_site
from tests.admin_client import signed_in
from tests.api_client import ok, problem
from tests.approval_fixtures import add_rule, approve
from tests.change_sets import at, propose, release, update


@pytest.fixture
def hours(clock):
    start = clock.now
    return lambda count: (start + timedelta(hours=count)).isoformat()


@pytest.fixture
def sale(operator, lena, live_mug, rule):
    return approve(lena, propose(operator, update(live_mug, price=1)))


@pytest.fixture
def price_after(operator, live_mug, clock):
    def wait(hours):
        clock.advance(hours=hours)
        run_due_jobs()
        return operator.data(live_mug, view="live")["price"]

    return wait


def waiting_for(person):
    return reviewers.sets_waiting_for(person.actor, get_site(person.actor, "shop"))


def test_an_end_that_was_set_after_approval_waits_as_a_revert(operator, lena, sale, hours, price_after):
    ok(release(operator, sale, revert_at=hours(1)))
    assert price_after(1) == 1
    [revert] = waiting_for(lena)
    ok(operator.post(at(approve(lena, {"id": revert})), "/publish"))
    assert price_after(0) == 12.5
    assert "It ended on" in signed_in("lena").get(f"/admin/sites/shop/change-sets/{sale['id']}/").text


def test_an_end_goes_through_when_its_approver_has_approved_a_revert_too(
    operator, lena, sale, hours, price_after
):
    ok(release(lena, sale, revert_at=hours(1)))
    approve(lena, ok(operator.post(at(sale), "/revert"), 201))
    assert price_after(1) == 12.5


def test_an_end_goes_through_when_its_approver_has_asked_for_a_revert_too(lena, sale, hours, price_after):
    ok(release(lena, sale, revert_at=hours(1)))
    ok(lena.post(at(sale), "/revert"), 201)
    assert price_after(1) == 12.5


def test_an_approved_end_goes_through_although_the_start_moves(operator, lena, sale, hours, price_after):
    ok(release(operator, sale, at=hours(1), revert_at=hours(3)))
    assert waiting_for(lena) == [sale["id"]]
    browser, address = signed_in("lena"), f"/admin/sites/shop/change-sets/{sale['id']}/"
    assert "Approve the end" in browser.get(address).text
    browser.post(address, {"do": "approve-end", "end_seen": hours(3)})
    assert ("Its end is not approved" in browser.get(address).text, waiting_for(lena)) == (False, [])
    ok(operator.post(at(sale), "/reschedule", at=hours(2)))
    assert [price_after(2), price_after(1)] == [1, 12.5]


def test_moving_the_end_voids_its_approval(operator, lena, sale, hours, price_after):
    ok(release(lena, sale, revert_at=hours(9)))
    assert waiting_for(lena) == []
    ok(operator.post(at(sale), "/reschedule", revert_at=hours(1)))
    problem(lena.post(at(sale), "/approve-end", revert_at=hours(9)), 409, "wrong_status")
    ok(operator.post(at(sale), "/approve-end", revert_at=hours(1)))
    assert price_after(1) == 1


def test_its_author_does_not_approve_its_end(operator, editor, live_mug, hours, price_after):
    add_rule(types=["product"])
    sale = approve(editor, propose(operator, update(live_mug, price=1)))
    ok(release(operator, sale, revert_at=hours(1)))
    assert price_after(1) == 1


def test_waiting_for_me_simulates_only_a_few_sets(operator, lena, live_mug, rule, monkeypatch):
    sets = [propose(who, update(live_mug, price=1)) for who in (operator, operator, operator, lena)]
    approve(lena, sets[0])
    exact = sorted(waiting_for(lena))
    assert exact == sorted(each["id"] for each in sets[:3])
    monkeypatch.setattr(reviewers, "_SETS_LOOKED_AT", 0)
    monkeypatch.setattr(reviewers, "simulate_change_set", None)
    assert sorted(waiting_for(lena)) == exact


def test_the_next_step_names_the_approval_that_a_schedule_lacks(operator, lena, live_mug, rule, hours):
    def next_step():
        return ok(operator.get(at(sale)))["next_step"]

    sale = approve(operator, propose(operator, update(live_mug, description={"de": "Becher"})))
    assert "approvals that `approval_rules` shows as missing" in next_step()
    ok(release(operator, approve(lena, sale), at=hours(1), revert_at=hours(2)))
    assert "Its end needs approving" in next_step()
    ok(operator.patch("/sites/shop", rename_locales={"de": "de-AT"}))
    assert "until it is approved again" in next_step()
    ok(lena.post(at(approve(lena, sale)), "/approve-end", revert_at=hours(2)))
    assert next_step() == "It goes live at `publish_at`. Nothing is left to do."
    assert ok(release(operator, sale))["next_step"] == "It is live, and is taken back at `revert_at`."
