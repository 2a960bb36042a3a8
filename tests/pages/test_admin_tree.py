"""The admin's tree, an entry's addresses, the parent picker and singletons."""

import random
import re

import pytest

from cms.editing.tree.ordering import ranks_for
from tests.admin_client import form_values, queries_for, signed_in
from tests.api_client import SHOP, ok
from tests.form_filling import Form
from tests.pages.website import nothing_moved

ADMIN = "/admin/sites/shop"
TREE = f"{ADMIN}/content/doc/"


@pytest.fixture
def admin(web):
    return signed_in("operator")


def titles(client, parent=None, **query):
    page = client.get(f"{TREE}branch/", {"parent": parent["id"] if parent else "", **query})
    return [row.card.title for row in page.context["rows"]]


def move(client, entry, parent=None, **beside):
    sent = {"entry": entry["id"], "version": entry["version"], "parent": parent["id"] if parent else ""}
    sent |= {side: each["id"] for side, each in beside.items()}
    return client.post(f"{TREE}move/", sent, headers={"Accept": "application/json"})


def test_a_move_changes_drafts_until_it_is_published(web, admin):
    about, shop = web.add("about", rank=10), web.add("shop", rank=20)
    team, jobs = web.add("team", about, rank=1), web.add("jobs", shop, rank=5)
    web.add("ada", team)
    web.change(jobs, body={"en": "Only a text."})
    web.editor.update(shop, body={"en": "No move."})
    assert ok(move(admin, team, shop, before=jobs)) == {"said": "The move is saved as a draft."}
    assert (titles(admin, about), titles(admin, shop)) == ([], ["Team", "Jobs"])
    assert web.outline()["About"] == {"Team": {"Ada": {}}}
    assert admin.get(TREE).context["moved"] == [team["id"]]

    form = admin.get(f"{ADMIN}/entries/{team['id']}/").text
    assert "Publishing moves this entry and the 1 below it." in form
    assert "/shop/team/ada" in admin.post(f"{ADMIN}/publish/", {"entry": team["id"], "do": "look"}).text
    web.editor.publish(ok(web.editor.get(f"{SHOP}/entries/{team['id']}")))
    assert list(web.outline()["Shop"]) == ["Team", "Jobs"]
    assert admin.get(TREE).context["moved"] == []


def test_publishing_a_move_puts_no_agents_edit_live_unseen(web, admin, make_agent):
    team, agent = web.add("team"), make_agent(doc="read,update")
    ok(move(admin, team, web.add("shop")))
    agent.update(ok(agent.get(team)), body={"en": "Slipped"})
    shown = Form(admin.get(TREE), "entry").send(do="look")
    assert "Agent edits would go live" in shown.text
    assert "<ins>Slipped</ins>" in shown.text
    agent.update(ok(agent.get(team)), body={"en": "Later"})
    assert Form(shown, "entry").send(do="confirm").status_code == 409
    assert "body" not in web.editor.data(team, view="live")


def test_the_form_says_when_a_move_would_take_a_locale_down(web, admin):
    about = web.add("about", de="ueber")
    ok(move(admin, about, web.add("english-only")))
    assert "It would have no live address in de until" in admin.get(f"{ADMIN}/entries/{about['id']}/").text


def test_a_translation_that_is_not_live_is_no_move(web, admin):
    web.editor.update(web.add("about"), slug={"de": "ueber"})
    renamed = web.editor.update(web.add("team", de="leute"), slug={"de": "wir"})
    assert admin.get(TREE).context["moved"] == [renamed["id"]]


def test_a_move_that_is_taken_back_no_longer_waits(web, admin):
    about, team = web.add("about"), web.add("team")
    ok(move(admin, team, about))
    ok(move(admin, team | {"version": 2}, after=about))
    assert admin.get(TREE).context["moved"] == []


def test_any_place_among_siblings_is_reached_within_the_fields_bounds():
    chance = random.Random(1)
    for _ in range(3000):
        drawn = [chance.choice([None, 0, 0, 1, 2, 2.5, 3, 9, 40]) for _ in range(chance.randrange(7))]
        key = lambda pair: (pair[1] is None, pair[1] or 0, pair[0])  # noqa: E731
        others = sorted(zip("abcdefg", drawn, strict=False), key=key)
        position, bounds = (
            chance.randint(0, len(others)),
            chance.choice([{}, {"min": 0}, {"min": 0, "max": 40}]),
        )
        ranks, wanted = ranks_for("c2", others, position, bounds), [name for name, _ in others]
        wanted.insert(position, "c2")
        assert [name for name, _ in sorted((dict(others) | ranks).items(), key=key)] == wanted
        assert all(bounds.get("min", -99) <= rank <= bounds.get("max", 999) for rank in ranks.values())
    dense = [(str(rank), rank) for rank in range(1000) if rank != 500]
    assert ranks_for("moved", dense, 501, {}) == {"moved": 501, "501": 500}


def test_a_stale_tab_a_cycle_and_a_taken_path_move_nothing(web, admin):
    about, shop, team = web.add("about"), web.add("shop"), web.add("team")
    twin = web.add("team", shop)
    ok(move(admin, team, about))
    with nothing_moved():
        assert "changed the tree meanwhile" in ok(move(admin, team, before=about), 409)["detail"]
        assert "changed the tree meanwhile" in ok(move(admin, shop, after=team), 409)["detail"]
        assert "“About” cannot go under “Team”" in ok(move(admin, about, team), 400)["detail"]
        assert "“/about/team”" in ok(move(admin, twin, about), 409)["detail"]
    web.editor.update(shop, body={"en": "An edit of its text is no move."})
    ok(move(admin, shop, before=about))
    assert titles(admin) == ["Shop", "About"]


def test_a_narrow_role_sees_and_moves_only_its_own(web, make_person):
    secret = web.add("secret", rank=99)
    about, below = web.add("about", rank=1), web.add("below", secret, rank=2)
    web.add("merger", about, rank=98)
    web.editor.update(secret, rank=97)
    grant = {"operations": ["read", "update"], "read_where": {"rank__lt": 50}, "fields": ["rank"]}
    make_person(name="narrow", doc=grant)
    narrow = signed_in("narrow")
    page = narrow.get(TREE)
    shown = [(row.card.title, row.children, row.path, row.may_nest) for row in page.context["rows"]]
    assert shown == [("About", 0, "/about", False), ("Below", 0, None, False)]
    assert not re.search(f"(?i)merger|/secret|{secret['id']}", page.text)
    assert narrow.get(f"{TREE}branch/", {"parent": secret["id"]}).status_code == 404
    web.add("another", about, rank=60)
    web.change(web.editor.update(web.add("third", rank=70), rank=71), slug={"en": "fourth"})
    members = ("rows", "count", "moved", "left")
    assert [narrow.get(TREE).context[each] for each in members] == [page.context[each] for each in members]
    with nothing_moved():
        assert move(narrow, below, about).status_code == 403
        assert move(narrow, about, secret).status_code == move(narrow, secret).status_code == 404

    make_person(name="flat", doc={"operations": ["read"], "read_fields": ["title", "slug"]})
    assert "editing/list.html" in [each.name for each in signed_in("flat").get(TREE).templates]
    assert signed_in("flat").get(f"{TREE}branch/").status_code == 404


def test_a_branch_comes_in_parts_and_its_statements_do_not_grow(web, admin, monkeypatch):
    monkeypatch.setattr("cms.editing.admin.tree._ROWS_AT_A_TIME", 3)
    web.add("child", web.add("a"))
    few = queries_for(admin, TREE)
    for slug in "bcde":
        web.draft("child", web.draft(slug))
    assert queries_for(admin, TREE) == few
    assert (titles(admin), titles(admin, start=3)) == (["A", "B", "C"], ["D", "E"])
    assert admin.get(f"{TREE}branch/", {"start": "-1"}).status_code == 400


def test_the_form_adds_a_child_links_to_the_live_page_and_offers_no_descendant(web, admin, operator):
    about, shop = web.add("about", de="über"), web.add("shop")
    web.add("ada", web.add("team", about))
    assert operator.patch(SHOP, website_url="javascript:alert(1)").status_code == 400
    ok(operator.patch(SHOP, website_url="https://shop.example/"))
    form = admin.get(f"{ADMIN}/entries/{about['id']}/").text
    assert 'href="https://shop.example/%C3%BCber"' in form
    assert form.count("data-parent-for") == 1
    new = admin.get(f"{TREE}new/", {"parent": about["id"]})
    assert about["id"] in form_values(new, "entry-form")["data.parent"]
    for query, offered in (("", [shop["id"]]), ("team", [])):
        found = admin.get(f"{ADMIN}/pick/", {"types": "doc", "parent_for": about["id"], "q": query})
        assert [each["id"] for each in found.json()["results"]] == offered


def test_a_singleton_opens_into_its_form(operator, admin):
    operator.define("home", {"name": "title", "kind": "text"}, singleton=True, path="/")
    assert admin.get(f"{ADMIN}/content/home/").url == f"{ADMIN}/content/home/new/"
    form = f"{ADMIN}/entries/{operator.create('home', title='Welcome')['id']}/"
    assert admin.get(f"{ADMIN}/content/home/").url == admin.get(f"{ADMIN}/content/home/new/").url == form
    assert "Duplicate" not in admin.get(form).text
