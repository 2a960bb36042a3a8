from cms.sites.actions import create_site
from tests.admin_client import signed_in
from tests.api_client import ok
from tests.change_sets import propose, update
from tests.conftest import SETUP
from tests.form_filling import Form

DRAFTS = "/admin/sites/shop/change-sets/?show=drafts"


def waiting():
    return [each["id"] for each in signed_in("editor").get(DRAFTS).context["page"].results]


def test_a_draft_stops_waiting_once_all_that_agents_wrote_is_taken_back(editor, price_bot, live_mug):
    price_bot.update(live_mug, price=13)
    price_bot.update(live_mug, price=14)
    ok(editor.post(live_mug, "/revert", version=2))
    assert waiting() == [live_mug["id"]]
    ok(editor.post(live_mug, "/revert", version=1))
    editor.update(live_mug, name="Cup")
    assert waiting() == []
    price_bot.update(live_mug, price=15)
    assert waiting() == [live_mug["id"]]


def test_an_entry_that_people_kept_off_the_site_is_not_ticked_for_them(editor, price_bot, live_mug):
    held_back = price_bot.update(editor.create("product", name="Prototype"), price=1)
    created, changed = price_bot.create("category", name="Cups"), price_bot.update(live_mug, price=1)
    assert held_back["id"] in waiting()
    ticked = Form(signed_in("editor").get(DRAFTS), "entry").inputs["entry"]
    assert set(ticked) == {created["id"], changed["id"]}


def test_the_home_page_says_what_waits_in_other_sites(editor, price_bot, mug):
    create_site(SETUP, {"slug": "blog"})
    propose(price_bot, update(mug, price=14))
    assert "1 change set in Shop" in signed_in("editor").get("/admin/?site=blog").text
