"""A site's zip carries its checks, its schedules and the ends of its sales."""

from datetime import timedelta

import pytest
from django.db import transaction

from cms.changesets.models import ChangeSet
from cms.core.actor import Role
from cms.core.errors import Invalid
from cms.definitions.actions import define_types
from cms.jobs.runner import run_due_jobs
from cms.people.actions import add_person
from cms.people.tokens import create_token
from cms.project.integrity_check import find_faults
from cms.sites.actions import create_site
from cms.transfer.actions import export_content
from tests.api_client import SHOP, Caller, ok
from tests.approval_fixtures import add_rule
from tests.change_sets import at, propose, release, update
from tests.check_fixtures import CHECKS, add_check, now
from tests.conftest import TYPES
from tests.transfer.import_shortcuts import OPERATOR, run

DAY = timedelta(days=1)


@pytest.fixture
def operator(db):
    add_person(OPERATOR, "operator", Role.OPERATOR, "a long enough password")
    return Caller(create_token(OPERATOR, "operator")[1])


@pytest.fixture
def move(operator, tmp_path):
    """Makes a shop with a mug at 23, lets `plan` work on it, and imports its zip where there is no shop."""

    def move(plan):
        with transaction.atomic():
            define_types(OPERATOR, create_site(OPERATOR, {"slug": "shop", "locales": ["en", "de"]}), TYPES)
            mug = operator.publish(operator.create("product", name="Mug", sku="MUG", price=23))
            plan(mug)
            export_content(OPERATOR, "shop", tmp_path / "shop.zip")
            transaction.set_rollback(True)
        notes = run(tmp_path / "shop.zip").notes
        assert list(find_faults()) == []
        return mug, {note.kind: note for note in notes}

    return move


def sale(operator, mug, price, **times):
    latest = ok(operator.get(f"{SHOP}/entries/{mug['id']}"))
    ok(release(operator, propose(operator, update(latest, price=price)), **times))


def live_price(operator, mug):
    return ok(operator.get(f"{SHOP}/entries/{mug['id']}", view="live"))["data"]["price"]


def waiting(operator, note):
    change_set = now(operator, {"id": note.places[0]})
    assert change_set["status"] == "submitted"
    return change_set


def test_checks_come_along_and_still_block(move, operator):
    mug, _ = move(lambda _: add_check(operator, "max_change", types=["product"], field="price", percent=10))
    assert [each["config"] for each in operator.list(CHECKS)] == [{"field": "price", "percent": 10}]
    assert release(operator, propose(operator, update(mug, price=1))).json()["code"] == "checks_failed"


def test_approval_rules_come_along_and_still_bind(move, operator):
    def plan(_):
        ok(
            operator.post(f"{SHOP}/roles", name="legal", types={"*": {"operations": ["read", "approve"]}}),
            201,
        )
        add_rule(roles=["legal"])

    mug, _ = move(plan)
    assert [each["roles"] for each in operator.list(f"{SHOP}/approval-rules")] == [["legal"]]
    assert operator.post(mug, "/unpublish").json()["code"] == "approval_required"


def test_a_sites_live_entries_are_not_copied_past_a_rule(move, tmp_path):
    with transaction.atomic():
        move(lambda _: None)
        transaction.set_rollback(True)
    create_site(OPERATOR, {"slug": "shop", "locales": ["en", "de"]})
    add_rule()
    with pytest.raises(Invalid, match="would skip the approval rules `terms`"):
        run(tmp_path / "shop.zip")


def test_a_schedule_arrives_as_a_set_to_review(move, operator, clock):
    start = clock.now + DAY
    mug, notes = move(lambda mug: sale(operator, mug, 10, at=start, revert_at=start + DAY))
    change_set = waiting(operator, notes["schedule"])
    for text in (notes["schedule"].message, change_set["description"]):
        assert f"{start:%Y-%m-%d %H:%M} UTC, and to end at {start + DAY:%Y-%m-%d %H:%M}" in text
    assert change_set["title"] in notes["schedule"].message
    clock.now = start
    run_due_jobs()
    assert live_price(operator, mug) == 23
    ok(release(operator, change_set))
    assert live_price(operator, mug) == 10


def test_the_end_of_a_running_sale_arrives_as_a_set_to_review(move, operator, clock):
    end = clock.now + DAY
    mug, notes = move(lambda mug: sale(operator, mug, 10, revert_at=end))
    assert f"was to end at {end:%Y-%m-%d %H:%M} UTC" in notes["sale_end"].message
    ok(release(operator, waiting(operator, notes["sale_end"]), at=end))
    assert live_price(operator, mug) == 10
    clock.now = end
    run_due_jobs()
    assert live_price(operator, mug) == 23
    for change_set in ChangeSet.objects.values("id"):
        ok(operator.get(f"{at(change_set)}/diff"))


def test_a_sales_end_does_not_bring_back_one_that_ended_before_the_export(move, operator, clock):
    def overlap(mug):
        sale(operator, mug, 10, revert_at=clock.now + DAY)
        clock.now += DAY / 2
        sale(operator, mug, 5, revert_at=clock.now + DAY)
        clock.now += DAY / 2
        run_due_jobs()

    mug, notes = move(overlap)
    assert live_price(operator, mug) == 5
    ok(release(operator, waiting(operator, notes["sale_end"])))
    assert live_price(operator, mug) == 23
