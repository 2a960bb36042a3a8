"""A schedule acts in its scheduler's name, whatever their role."""

import pytest

from cms.core.models import Event
from cms.people.members import set_role
from tests.api_client import SHOP, ok, problem
from tests.change_sets import at, propose, release, update
from tests.changesets.sales import Sales, risk
from tests.check_fixtures import add_check
from tests.conftest import SETUP
from tests.model_stub import both_formats, says


@pytest.fixture
def sales(make_person, live_mug, clock):
    """By somebody who may publish, and has no right to override."""
    return Sales(make_person(name="pia", product="read,update,approve,publish"), live_mug, clock)


def test_a_sale_ends_though_its_scheduler_may_not_override(sales):
    sales.schedule(1, 2, price=10)
    assert sales.prices(1, 2) == [10, 12.5]
    assert Event.objects.filter(name="change_set.published").latest("id").author_name == "pia"


def test_a_sale_ends_though_its_scheduler_may_no_longer_publish(sales):
    sales.schedule(None, 1, price=10)
    set_role(SETUP, "pia", "viewer", "shop")
    assert sales.prices(0, 1) == [10, 12.5]


@pytest.mark.parametrize(("role", "price"), [(None, 15), ("author", 10)])
def test_what_another_sale_causes_is_passed_for_whoever_may_publish(sales, operator, role, price):
    add_check(operator, "max_change", field="price", percent=25)
    sales.schedule(1, 4, price=10)
    second = sales.schedule(2, 3, price=15)
    assert (sales.prices(1), risk(second)) == ([10], None)
    if role:
        set_role(SETUP, "pia", role, "shop")
        assert "who scheduled it, may no longer publish it" in risk(second)
    assert sales.prices(2) == [price]


def test_two_edits_that_pass_alone_do_not_get_past_a_check_together(sales, operator):
    add_check(operator, "banned_terms", terms=["cheap copy"])
    mug = operator.publish(operator.update(sales.mug, description={"en": "A fine mug."}))
    for start, find, replace in ((1, "fine", "cheap"), (2, "mug", "copy")):
        edit = {"field": "description", "find": find, "replace": replace}
        second = sales.schedule(start, None, update(mug) | {"edits": [edit]})
    sales.go_to(1)
    assert "`banned_terms` now fails" in (risk(second) or "")
    sales.go_to(2)
    assert operator.data(mug, view="live")["description"] == {"en": "A cheap mug."}


@both_formats
def test_a_start_asks_a_judge_that_never_saw_it_also_after_another_start(model, sales, operator):
    sales.schedule(1, None, price=10)
    second = sales.schedule(2, None, price=1)
    finding = {"entry": 1, "field": "price", "message": "Too cheap."}
    model.script = [
        says({"verdict": "pass", "findings": []}),
        says({"verdict": "fail", "findings": [finding]}),
    ]
    add_check(operator, "llm_judge", rubric="Prices are plausible.")
    assert sales.prices(1, 2) == [10, 10]
    assert sales.read(second)["failure"]["code"] == "checks_failed"


def test_a_start_that_is_carried_over_still_minds_its_proposers_role(sales, operator):
    add_check(operator, "max_change", field="price", percent=25)
    sales.schedule(1, 4, price=10)
    second = sales.schedule(2, 3, price=15)
    sales.go_to(1)
    role, grant = sales.person.actor.role_in("shop").name, {"operations": ["read", "approve", "publish"]}
    ok(operator.patch(f"{SHOP}/roles/{role}", types={"product": grant}))
    assert "no longer allows" in risk(second)
    assert sales.prices(2) == [10]


def test_only_those_who_may_override_take_on_a_schedule_that_does(sales, operator, editor):
    add_check(operator, "max_change", field="price", percent=20)
    sale = propose(operator, update(sales.mug, price=1))
    ok(release(editor, sale, at=sales.time(1), override="Clearance"))
    assert (
        "`override`"
        in problem(sales.person.post(at(sale), "/reschedule", at=sales.time(2)), 403, "forbidden")["detail"]
    )
    set_role(SETUP, "editor", sales.person.actor.role_in("shop").name, "shop")
    assert "who scheduled it, may no longer publish it" in risk(sale)
    assert (sales.prices(1), sales.read(sale)["failure"]["code"]) == ([12.5], "forbidden")


def test_a_narrow_publisher_moves_only_the_end_of_their_own_sale(sales, make_person):
    namer = make_person(product={"operations": ["read", "update", "approve", "publish"], "fields": ["name"]})
    others = sales.schedule(None, 4, price=10)
    own = ok(
        release(namer, propose(namer, update(ok(namer.get(sales.mug)), name="Cup")), revert_at=sales.time(4))
    )
    problem(namer.post(at(others), "/reschedule", revert_at=sales.time(1)), 403, "forbidden")
    problem(namer.post(at(others), "/reschedule", revert_at=None), 403, "forbidden")
    problem(namer.post(at(others), "/unschedule"), 403, "forbidden")
    ok(namer.post(at(own), "/reschedule", revert_at=sales.time(1)))
    assert (sales.prices(1), namer.data(sales.mug, view="live")["name"]) == ([10], "Mug")


@pytest.mark.parametrize(
    ("kind", "limit", "is_held"),
    [
        ("update", {"fields": ["name"]}, False),
        ("update", {"where": {"price__gt": 11}}, False),
        ("update", {"where": {"price__lt": 11}}, False),
        ("update", {"where": {"price__gt": 5}, "fields": ["price"]}, True),
        ("repeat", {"fields": ["name"]}, False),
        ("repeat", {"where": {"price__gt": 11}}, False),
        ("publish", {"fields": ["name"]}, False),
        ("publish", {"locales": ["de"]}, False),
        ("publish", {"fields": ["price"]}, True),
        ("unpublish", {"where": {"name": "Jug"}}, False),
        ("unpublish", {"where": {"name": "Mug"}}, True),
    ],
)
def test_a_scheduler_prolongs_only_what_they_could_still_publish(sales, operator, kind, limit, is_held):
    if kind == "repeat":
        sales.schedule(None, 3, price=10)
    elif kind == "publish":
        operator.update(sales.mug, price=10)
    moves = [{"op": kind, "entry": sales.mug["id"]}] if kind.endswith("publish") else []
    sale = sales.schedule(None, 1, *moves, price=10)
    grant = {"operations": ["read", "update", "approve", "publish"]} | limit
    ok(operator.patch(f"{SHOP}/roles/{sales.person.actor.role_in('shop').name}", types={"product": grant}))
    answers = (
        sales.person.post(at(sale), "/reschedule", revert_at=sales.time(2)),
        sales.person.post(at(sale), "/unschedule"),
    )
    assert [each.status_code for each in answers] == [200 if is_held else 403] * 2
    assert sales.read(sale)["revert_at"] == (None if is_held else sale["revert_at"])
