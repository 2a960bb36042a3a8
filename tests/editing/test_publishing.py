import pytest

from cms.entries.actions import write_entries
from cms.entries.writes import Update
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import GUARDS
from tests.api_client import SHOP, nothing_written, ok
from tests.form_filling import Form

PUBLISH = "/admin/sites/shop/publish/"


@pytest.fixture
def look(admin):
    return lambda *entries: admin.post(PUBLISH, {"entry": [each["id"] for each in entries]})


def confirm(response, **more):
    return Form(response, "entry").send(do="confirm", **more)


def status(editor, entry):
    return ok(editor.get(entry))["status"]


def agents_shown(response):
    return {
        (going.card.title, part.field.name): agents
        for going in response.context["release"].entries
        for part, agents in going.parts_with_agents
        if agents
    }


def test_ones_own_work_is_published_in_one_step(editor, form_of, live_mug):
    form_of(live_mug).send({"data.name": "Big mug"}, do="publish")
    assert editor.data(live_mug, view="live")["name"] == "Big mug"


def test_an_agents_edit_is_shown_before_it_goes_live_with_ones_own(
    admin, editor, form_of, price_bot, live_mug
):
    price_bot.update(live_mug, price=1)
    response = admin.get(form_of(live_mug).send({"data.name": "Big mug"}, do="publish").url)
    assert editor.data(live_mug, view="live") == live_mug["data"]
    assert agents_shown(response) == {("Big mug", "price"): ["price-bot"]}
    confirm(response)
    assert editor.data(live_mug, view="live") == live_mug["data"] | {"name": "Big mug", "price": 1}


def test_a_colleagues_merged_edit_is_shown_first_too(editor, form_of, live_mug):
    form = form_of(live_mug)
    editor.update(live_mug, cost=3)
    assert form.send({"data.name": "Big mug"}, do="publish").url.startswith(PUBLISH)
    assert editor.data(live_mug, view="live") == live_mug["data"]


def test_an_agents_edit_still_counts_after_other_fields_went_live_past_it(
    editor, look, price_bot, shop, live_mug
):
    price_bot.update(live_mug, price=1)
    write_entries(editor.actor, shop, [Update(live_mug["id"], None, {"name": "Cup"}, target="both")])
    assert agents_shown(look(live_mug)) == {("Cup", "price"): ["price-bot"]}


def test_an_agents_edit_that_is_live_or_taken_back_does_not_count(editor, look, price_bot, live_mug):
    price_bot.update(live_mug, price=1)
    editor.publish(live_mug)
    editor.update(live_mug, price=2)
    assert agents_shown(look(live_mug)) == {}
    price_bot.update(live_mug, price=3)
    editor.update(live_mug, price=1, name="Cup")
    assert look(live_mug).context["release"].by_agents == 0


def test_an_agents_deletion_is_shown_and_published(editor, look, make_agent, live_mug):
    ok(make_agent(product="read,delete").delete(live_mug))
    response = look(live_mug)
    assert response.context["release"].by_agents == 1
    confirm(response)
    assert ok(editor.get(live_mug))["live_version"] is None


def test_bulk_publishing_is_all_or_nothing_and_only_what_was_shown(editor, look, price_bot, mug):
    bowl = editor.create("product", name="Bowl")
    response = look(mug, bowl)
    price_bot.update(bowl, price=0)
    with nothing_written():
        again = confirm(response)
    assert again.status_code == 409
    assert agents_shown(again) == {("Bowl", "price"): ["price-bot"]}
    confirm(Form(again, "entry").send(without=bowl["id"]))
    assert (status(editor, mug), status(editor, bowl)) == ("live", "draft")


def test_a_missing_required_value_is_named_and_cannot_be_overridden(admin, editor, form_of, mug):
    response = admin.get(form_of(mug).send({"data.name": ""}, do="publish").url)
    assert "“Name” is required." in response.text
    assert 'value="confirm"' not in response.text
    with nothing_written():
        assert confirm(response, override="Please").status_code == 409


def test_a_failed_check_takes_a_reason_which_the_history_keeps(admin, editor, look, mug):
    GUARDS.append(lambda batch, _: [Finding("tone", "Too loud.", mug["id"], "name")])
    try:
        response = look(mug)
        assert "Too loud." in response.text
        with nothing_written():
            assert confirm(response, override=" ").status_code == 409
        confirm(response, override="It is a loud mug")
    finally:
        GUARDS.pop()
    assert status(editor, mug) == "live"
    assert "It is a loud mug" in admin.get(f"/admin/sites/shop/entries/{mug['id']}/history/").text


def test_what_an_entry_refers_to_can_go_live_with_it(editor, look, mug):
    page = editor.create("page", title="Home", featured=[mug["id"]])
    response = look(page)
    assert "points at “Mug”, which is not live" in response.text
    confirm(Form(response, "entry").send(also=mug["id"]))
    assert (status(editor, page), status(editor, mug)) == ("live", "live")


@pytest.mark.parametrize(("entries", "code"), [([], 400), (["nope"], 404), (list(range(401)), 413)])
def test_a_bad_choice_of_entries_is_refused(admin, entries, code):
    assert admin.post(PUBLISH, {"entry": entries}).status_code == code


def publish_set(editor, response):
    path = f"{SHOP}/change-sets/{response.url.split('/')[-2]}"
    ok(editor.post(path, "/publish", digest=ok(editor.post(path, "/submit"))["digest"]))


def test_changes_added_to_a_change_set_wait_there(admin, editor, form_of, mug):
    first = form_of(mug).send({"data.price": "20"}, do="propose", change_set_title="Spring")
    form = Form(admin.get("/admin/sites/shop/content/product/new/"), "revision")
    second = form.send({"data.name": "Bowl"}, do="propose", change_set=first.url.split("/")[-2])
    assert second.url == first.url
    assert [each["data"] for each in editor.list(f"{SHOP}/types/product/entries")] == [mug["data"]]
    publish_set(editor, second)
    live = editor.list(f"{SHOP}/types/product/entries", view="live")
    assert [each["data"] for each in live] == [mug["data"] | {"price": 20}, {"name": "Bowl"}]


def test_mistakes_and_conflicts_stay_in_the_form_on_the_way_to_a_change_set(form_of, price_bot, mug):
    form = form_of(mug)
    assert 'id="data.price:error"' in form.send({"data.price": "-1"}, do="propose").text
    price_bot.update(mug, price=14)
    assert "Take theirs" in form.send({"data.price": "13"}, do="propose").text


def test_ticked_entries_go_into_a_change_set(admin, editor, mug):
    publish_set(editor, admin.post(PUBLISH, {"entry": [mug["id"]], "do": "propose"}))
    assert status(editor, mug) == "live"
