import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from cms.admin.word_diff import word_diff_html
from cms.changesets.admin.agent_drafts import unpublished_agent_drafts
from cms.changesets.models import ChangeSet
from cms.entries.actions import write_entries
from cms.entries.writes import Create
from tests.api_client import ok
from tests.change_sets import at, propose, release, update
from tests.conftest import SETUP


@pytest.fixture
def browser_of_editor(client, editor):
    client.force_login(User.objects.get(username="editor"))
    return client


@pytest.fixture
def repricing(shop, price_bot):
    def make(size):
        created = write_entries(
            SETUP,
            shop,
            [Create("product", {"name": f"P{n}", "price": 10}, target="both") for n in range(size)],
        )
        return propose(price_bot, *(update({"id": each.entry, "version": 1}, price=11) for each in created))

    return make


def address(change_set):
    return f"/admin/sites/shop/change-sets/{change_set['id']}/"


def press(client, page, **button):
    action, digest = re.search(r'id="move"[^>]* action="(.*?)".*?"digest" value="(.*?)"', page.text).groups()
    return client.post(unescape(action), {"digest": digest} | button, follow=True)


def test_the_review_page_and_the_inbox_take_the_same_queries_at_any_size(browser_of_editor, repricing):
    def queries(size):
        change_set = repricing(size)
        with CaptureQueriesContext(connection) as captured:
            for path in (address(change_set), "/admin/sites/shop/change-sets/"):
                assert browser_of_editor.get(path).status_code == 200
        count = len(captured)
        # The inbox simulates each set that waits, so the next round starts with none.
        ChangeSet.objects.update(status="rejected")
        return count

    queries(1)
    assert queries(2) == queries(40)


def test_a_long_table_is_paged_and_a_change_between_pages_is_noticed(browser_of_editor, price_bot, repricing):
    change_set = repricing(260)
    first = browser_of_editor.get(address(change_set)).content.decode()
    assert first.count('<th scope="row">') == 250
    ok(price_bot.delete(at(change_set), f"/operations/{change_set['operations'][0]['operation_id']}"))
    second = browser_of_editor.get(
        address(change_set) + unescape(re.search(r'href="(\?[^"]*page=2[^"]*)"', first)[1])
    )
    assert "has changed since you opened it" in second.content.decode()
    assert press(browser_of_editor, second, do="publish").status_code == 409


@pytest.mark.parametrize(
    "move",
    [{"do": "comment", "text": "Fine"}, {"do": "comment"}, {"do": "schedule", "at": "2001-01-01T09:00"}],
)
def test_no_other_move_passes_a_change_off_as_seen(browser_of_editor, editor, price_bot, live_mug, move):
    change_set, cup = propose(price_bot, update(live_mug, price=13)), editor.create("product", name="Cup")
    opened = browser_of_editor.get(address(change_set))
    ok(price_bot.post(at(change_set), "/operations", operations=[update(cup, price=1)]))
    after = press(browser_of_editor, opened, **move)
    assert "has changed since you opened it" in after.text
    assert press(browser_of_editor, after, do="publish").status_code == 409
    assert editor.data(live_mug, view="live")["price"] == 12.5


def test_a_link_cannot_make_a_page_approve_what_it_does_not_show(browser_of_editor, price_bot, live_mug):
    def swap(change_set, price):
        ok(price_bot.delete(at(change_set), f"/operations/{change_set['operations'][0]['operation_id']}"))
        ok(price_bot.post(at(change_set), "/operations", operations=[update(live_mug, price=price)]))
        return ok(price_bot.post(at(change_set), "/submit"))

    cheap = propose(price_bot, update(live_mug, price=1))
    fair = swap(cheap, 13)
    shown = browser_of_editor.get(address(cheap), {"seen": cheap["digest"]})
    assert swap(fair, 1)["digest"] == cheap["digest"]
    assert press(browser_of_editor, shown, do="publish").status_code == 409


def test_dropping_keeps_the_order_and_the_page(browser_of_editor, repricing):
    change_set = repricing(3)
    shown = browser_of_editor.get(address(change_set), {"sort": "-percent", "page": 1})
    after = press(browser_of_editor, shown, drop=change_set["operations"][0]["operation_id"])
    assert after.request["QUERY_STRING"] == "sort=-percent&page=1"
    assert "It is published." in press(browser_of_editor, after, do="publish").text


def test_an_agents_draft_waits_until_it_goes_live_itself(shop, editor, price_bot, live_mug):
    def waiting():
        return [each.id for each in unpublished_agent_drafts(editor.actor, shop)]

    editor.update(live_mug, name="Big mug")
    assert waiting() == []
    price_bot.update(live_mug, price=1)
    ok(release(editor, propose(editor, update(live_mug, cost=2))))
    assert waiting() == [live_mug["id"]]
    editor.update(editor.publish(live_mug), name="Mug")
    assert waiting() == []


words = st.lists(st.sampled_from(["a", "cat", " ", "\n", ".", "<b>", "&", "猫"]), max_size=30).map("".join)


@given(words, words)
def test_a_word_difference_holds_both_texts_whole(before, after):
    def without(tag):
        kept = re.sub(f"<{tag}>.*?</{tag}>", "", word_diff_html(before, after), flags=re.DOTALL)
        return unescape(re.sub("</?(ins|del)>|↵", "", kept))

    assert (without("ins"), without("del")) == (before, after)


def test_only_the_changed_word_is_marked():
    assert word_diff_html("Teh mug is red.", "The mug is red.") == "<del>Teh</del><ins>The</ins> mug is red."
