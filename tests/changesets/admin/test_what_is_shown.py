"""The review page and the publish page show what really goes live."""

import re
from html import unescape

import pytest

from cms.admin.templatetags.components import code_spans
from tests.admin_client import signed_in
from tests.api_client import Caller, nothing_written, ok
from tests.change_sets import propose, redefine, update
from tests.media.pictures import body, picture, upload

SITE = "/admin/sites/shop"


@pytest.fixture
def admin(editor, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return signed_in("editor")


@pytest.fixture
def agent(make_agent):
    return make_agent(**{"*": "read,create,update,delete"})


def review(admin, agent, *operations):
    return admin.get(f"{SITE}/change-sets/{propose(agent, *operations)['id']}/")


def files_on(admin, page):
    return [body(admin.get(unescape(url))) for url in re.findall(r'href="([^"]*sha256=[^"]*)"', page.text)]


def test_renaming_a_draft_does_not_pass_an_entry_off_as_another(admin, editor, agent, live_mug):
    outlet = editor.publish(editor.create("category", name="Outlet"))
    agent.update(outlet, name="Kitchen")
    sticker = agent.update(live_mug, name="Sticker")
    shown = review(admin, agent, update(sticker, price=1, category=outlet["id"])).text
    assert "Mug (draft: Sticker)" in shown
    assert "Outlet (draft: Kitchen)" in shown

    ok(agent.delete(sticker))
    for path in (f"publish/?entry={live_mug['id']}", "change-sets/?show=drafts"):
        assert "Mug (draft: Sticker)" in admin.get(f"{SITE}/{path}").text


def test_a_table_of_several_types_names_them(admin, editor, agent, live_mug):
    editor.define("gift", {"name": "price", "kind": "decimal"})
    gift = editor.create("gift", price=3)
    assert "<code>gift</code>" in review(admin, agent, update(live_mug, price=1), update(gift, price=1)).text


def test_a_file_is_shown_as_it_would_go_live(admin, editor, agent):
    teal, red, blue = (picture(8, 8, colour=colour) for colour in ("teal", "red", "blue"))
    photo = editor.publish(ok(upload(editor, teal), 201))
    ok(upload(agent, red, to=photo, base_version="1"))
    pages = (
        admin.get(f"{SITE}/publish/?entry={photo['id']}"),
        review(admin, agent, {"op": "publish", "entry": photo["id"], "version": 2}),
    )
    ok(upload(agent, blue, to=photo, base_version="2"))
    assert [files_on(admin, page) for page in pages] == [[teal, red], [teal, red]]
    assert admin.get(f"{SITE}/assets/{photo['id']}/file?sha256=00").status_code == 404


def test_a_file_is_shown_beside_its_alt_text_and_where_it_is_put_in(admin, editor, agent):
    dot = picture(8, 8)
    photo = editor.publish(ok(upload(editor, dot), 201))
    editor.define("poster", {"name": "art", "kind": "file"}, {"name": "body", "kind": "markdown"})
    poster = editor.publish(editor.create("poster", body="Hello"))
    for operation in (
        update(photo, alt="A dot"),
        update(poster, art=photo["id"]),
        update(poster, body=f"![](asset:{photo['id']})"),
    ):
        assert files_on(admin, review(admin, agent, operation)) == [dot]


def test_a_reviewer_is_shown_a_link_that_only_a_style_holds(admin, agent, live_mug):
    text = '<p style="background: url(//other.example/a.png)">Mug</p>'
    shown = review(admin, agent, update(live_mug, description={"en": text})).text
    assert "Links to <bdi>//other.example/a.png</bdi>" in shown


def test_a_message_hides_no_character():
    assert code_spans("`<b>\u202e`") == (
        '<code>&lt;b&gt;<span class="unseen" title="Right-to-left override">U+202E</span></code>'
    )


def test_a_reviewer_makes_a_preview_link(admin, operator, agent, live_mug):
    ok(operator.patch("/sites/shop", delivery={"product": {"public": True, "fields": ["price"]}}))
    button = re.search(r'formaction="(.*?)"', review(admin, agent, update(live_mug, price=1)).text)[1]
    link = re.search(r'href="http://testserver/api/v1(.*?preview=.*?)"', admin.post(button).text)[1]
    assert ok(Caller().get(link))["results"][0]["data"] == {"price": 1}


def test_a_reason_that_cannot_be_stored_is_refused(admin, agent, live_mug):
    change_set = propose(agent, update(live_mug, price=1))
    move = {"do": "publish", "digest": change_set["digest"], "override": "a\0b"}
    with nothing_written():
        assert admin.post(f"{SITE}/change-sets/{change_set['id']}/", move).status_code == 400


def test_a_retyped_field_is_shown_before_and_after_publishing(admin, editor, agent):
    cup = editor.publish(editor.create("product", name="Cup", sku="12"))
    retype = redefine(editor, "product", lambda fields: fields["sku"].update(kind="integer"))
    change_set = propose(editor, retype, update(cup, sku=15))
    page = f"{SITE}/change-sets/{change_set['id']}/"
    assert "+25.0%" in admin.get(page).text
    assert "+25.0%" in admin.post(page, {"do": "publish", "digest": change_set["digest"]}, follow=True).text


def test_a_link_to_an_entry_is_named_and_changes_whole(admin, editor, agent, live_mug):
    cup = editor.create("product", name="<Cup>")
    post = editor.publish(editor.create("page", title="Gifts", body=f"See [this](entry:{live_mug['id']})."))
    shown = review(admin, agent, update(post, body=f"See [this](entry:{cup['id']}).")).text
    assert re.findall(r'<(del|ins)><span class="named-fact"[^>]*><bdi>(.*?)<', shown) == [
        ("del", "Mug"),
        ("ins", "&lt;Cup&gt;"),
    ]
    assert "Links to <bdi>&lt;Cup&gt;" in shown


def test_a_fact_is_named_and_changes_whole(admin, editor, agent, live_mug):
    price, cost = (f"{{{{fact:{live_mug['id']}.{name}}}}}" for name in ("price", "cost"))
    post = editor.publish(editor.create("page", title="Gifts", body=f"Only {price}!"))
    shown = review(admin, agent, update(post, body=f"Only {cost}!")).text
    assert re.findall(r'<(del|ins)><span class="named-fact"[^>]*>(\w+) of <bdi>Mug<', shown) == [
        ("del", "price"),
        ("ins", "cost"),
    ]


def test_a_deletion_does_not_hide_under_a_long_table(admin, editor, agent, live_mug):
    prices = [update(editor.create("product", name=f"P{n}"), price=1) for n in range(11)]
    shown = review(admin, agent, *prices, {"op": "delete", "entry": live_mug["id"]}).text
    assert shown.index("Taken down") < shown.index("Changed values")


def test_a_translation_is_shown_with_its_original(admin, agent, editor):
    mug = editor.create("product", name="Mug", description={"en": "Holds <b>tea</b>"})
    _, original = review(admin, agent, update(mug, description={"de": "Fasst Tee"})).text.split(
        "The original"
    )
    assert "Holds &lt;b&gt;tea&lt;/b&gt;" in original
    assert (
        "The original" not in review(admin, agent, update(mug, description={"de": "Tee", "en": "Tea"})).text
    )


def test_a_reviewer_is_told_of_the_proposers_role_and_not_of_their_own(operator, make_person, mug):
    waiting = propose(make_person("buyer", product="read,update"), update(mug, price=9))
    ok(operator.patch("/sites/shop/roles/buyer", types={"product": {"operations": ["read"]}}))
    (warning,) = ok(operator.get(f"/sites/shop/change-sets/{waiting['id']}"))["warnings"]
    assert "Their role may not" in warning["message"]
