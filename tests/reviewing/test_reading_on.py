import pytest

from cms.changesets import queries
from cms.reviewing import reading_on
from tests.api import ok
from tests.change_sets import propose, update
from tests.pages import signed_in


@pytest.fixture
def rehearsals(monkeypatch):
    made, rehearse = [], queries.rehearse_change_set
    monkeypatch.setattr(reading_on, "WORTH_KEEPING", 0)
    monkeypatch.setattr(queries, "rehearse_change_set", lambda *given: made.append(1) or rehearse(*given))
    return made


@pytest.fixture
def turn_page(operator, price_bot, live_mug, rehearsals):
    proposed, admin = propose(price_bot, update(live_mug, price=14)), signed_in("operator")
    address = f"/admin/sites/shop/change-sets/{proposed['id']}/"
    admin.get(address)
    rehearsals.clear()
    return lambda **query: admin.get(address, {"seen": proposed["digest"]} | query)


def test_further_pages_of_a_large_review_rehearse_nothing(turn_page, rehearsals):
    assert [row.after for row in turn_page(page=2).context["rows"]] == [14]
    assert not turn_page(sort="-percent").context["has_changed"]
    assert not rehearsals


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
