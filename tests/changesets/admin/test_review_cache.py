import pytest

from cms.changesets import queries
from cms.changesets.admin import review_cache
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import propose, update


@pytest.fixture
def simulations(monkeypatch):
    made, simulate = [], queries.simulate_change_set
    monkeypatch.setattr(review_cache, "MIN_OPERATIONS_TO_CACHE", 0)
    monkeypatch.setattr(queries, "simulate_change_set", lambda *given: made.append(1) or simulate(*given))
    return made


@pytest.fixture
def turn_page(operator, price_bot, live_mug, simulations):
    proposed, admin = propose(price_bot, update(live_mug, price=14)), signed_in("operator")
    address = f"/admin/sites/shop/change-sets/{proposed['id']}/"
    admin.get(address)
    simulations.clear()
    return lambda **query: admin.get(address, {"seen": proposed["digest"]} | query)


def test_further_pages_of_a_large_review_simulate_nothing(turn_page, simulations):
    assert [row.after for row in turn_page(page=2).context["rows"]] == [14]
    assert not turn_page(sort="-percent").context["has_changed"]
    assert not simulations


def test_a_change_to_live_between_two_pages_is_noticed(turn_page, editor, live_mug):
    editor.publish(editor.update(live_mug, price=13))
    assert turn_page(page=2).context["has_changed"]


def test_a_revocation_between_two_pages_is_noticed(turn_page, operator, price_bot):
    ok(operator.post(f"/credentials/{price_bot.credential.id}/revoke"))
    assert turn_page(page=2).context["has_changed"]


def test_a_check_added_between_two_pages_is_noticed(turn_page, operator):
    config = {"field": "price", "percent": 1}
    ok(operator.post("/sites/shop/checks", name="prices", kind="max_change", config=config), 201)
    assert turn_page(page=2).context["review"].checks.status == "failed"
