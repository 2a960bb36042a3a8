"""Two installations differ only in what an agent, a person or a visitor may not read. Each must get the same
answers from both.

Ids are made to come out the same in both, so digests and cursors are compared too. Only times are masked.
"""

import re
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import pytest
from django.core import signing
from django.db import transaction
from django.utils import timezone

from cms.core import ids
from cms.core.db.side_database import SIDE
from tests.api_client import SHOP, ok
from tests.change_sets import at, propose
from tests.pages.website import DOC, Website
from tests.proofs import EFFORT
from tests.proofs.hidden_entries import SECRET, HiddenEntries, read_entry, read_lists, write_drafts
from tests.proofs.narrow_role import (
    DOC_READABLE,
    LEFT_OUT,
    NOWHERE,
    ONLY_REFUSED,
    PersonProber,
    add_buttons,
    add_hidden_branches,
    add_hidden_change_sets,
    add_tree,
    add_website,
    change,
)
from tests.proofs.probing import (
    HIDDEN,
    WORLDS,
    Prober,
    add_checks,
    make_things,
    populate,
    probe,
    widen_product,
)
from tests.proofs.test_reach import public_routes, stated
from tests.proofs.unreadable_content import HiddenThings
from tests.proofs.visitor import NO_CONTENT, Visitor, add_undelivered, open_shop

_TIME = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|\+00:00)| [\d:]+\.\d+)")
_CURSOR = re.compile(r"\b(WyI[\w-]+)\.[\w-]{43}")
READABLE = ["name", "sku", "price", "category", "tags", "description"]


@contextmanager
def rolled_back():
    """The call log too, which on SQLite has a file of its own."""
    with transaction.atomic():
        with transaction.atomic(SIDE):
            yield
            transaction.set_rollback(True, SIDE)
        transaction.set_rollback(True)


@pytest.fixture
def agent(editor, operator, make_agent):
    widen_product(operator)
    add_checks(operator)
    product = {"operations": ["read", "create", "update", "delete"], "read_fields": READABLE}
    asset = {"operations": ["read", "create", "update"], "read_fields": ["filename", "alt"]}
    return make_agent(product=product, asset=asset, page="read,create,update", category="read")


@pytest.fixture
def make_ids_from(monkeypatch):
    def make_ids_from(start):
        milliseconds = count(start)
        monkeypatch.setattr(ids, "time", SimpleNamespace(time_ns=lambda: next(milliseconds) * 10**6))
        monkeypatch.setattr(ids, "os", SimpleNamespace(urandom=bytes))
        monkeypatch.setattr(ids, "_last_tick", 0)

    return make_ids_from


@pytest.fixture
def live_through(agent, editor, make_ids_from, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def live(world, meanwhile=lambda entries: None, pry=lambda ask: None, prober=None, then=None):
        with rolled_back():
            make_ids_from(10**12)
            entries = populate(editor, world)
            meanwhile(entries)
            make_ids_from(10**12 + 10**6)
            prober = prober or Prober(agent)
            if then:
                then(prober, entries)
            pry(prober)
            probe(prober, editor, entries, world)
            prober.editors_view = ok(editor.get(entries["mug"]))["data"]
        return prober

    return live


def open_to(caller):
    """Each method and route, or tool, that lets the caller in and is not public."""
    return {
        (method, route)
        for route, methods in stated().items()
        for method, who in methods.items()
        if caller in who and "nobody" not in who
    }


def without_times(answer):
    """A cursor is opened first, since that of a sorted list holds the time of its first page."""
    return _TIME.sub("", _CURSOR.sub(lambda found: signing.b64_decode(found[1].encode()).decode(), answer))


def assert_same_answers(one, other):
    for (asked, answer), (_, other_answer) in zip(one.answers, other.answers, strict=True):
        assert without_times(answer) == without_times(other_answer), asked


def test_hidden_values_change_no_answer_on_any_route_or_tool(live_through, make_agent):
    asset = {"operations": ["read", "create", "update"], "read_where": {"filename__lt": "b"}}
    maker = make_agent(asset=asset, note="read,create,update", category="read,create")

    def make(ask, entries):
        with rolled_back():
            make_things(ask.as_another(maker))

    one, other = (live_through(each, then=make) for each in WORLDS)
    assert one.editors_view != other.editors_view
    assert_same_answers(one, other)
    for asked, answer in one.answers:
        assert not re.search("Unknown (key|parameter)|There is no (route|tool)", answer), (asked, answer)
        # The token of a fact is part of the text that cites it.
        named = set(re.findall(rf"(?<![.\w])({'|'.join(HIDDEN)})\b", answer.lower()))
        assert all(name in asked for name in named), (asked, answer)

    # `/mcp` only carries the tools.
    unserved = {each for each in open_to("full agent") if not one.served[each]}
    assert unserved == {("POST", "/mcp"), ("*", "/^api/")}, "Make the others succeed in `probing.py`."


def test_other_types_sites_and_change_sets_change_no_answer(live_through, operator, make_agent):
    hidden = HiddenThings(operator, rival=make_agent(product="read,create,update"))
    with_them = live_through(WORLDS[0], hidden.add, hidden.pry)
    without_them = live_through(WORLDS[0], pry=hidden.pry)
    assert_same_answers(with_them, without_them)


@pytest.mark.parametrize("member", ["read_entries", "read_where"])
def test_hidden_entries_change_no_answer(member, live_through, agent, editor, operator):
    hidden = HiddenEntries(editor)
    path = f"/credentials/{agent.credential.id}"
    scope = ok(operator.get(path))["scope"]

    conditions = {
        "product": {"sku__isnull": True},
        "page": {"title__lt": "S"},
        "asset": {"filename__lt": "s"},
    }

    def narrow(entries):
        for name in ("product", "page", "asset"):
            grant = scope["types"][name]
            if member == "read_entries":
                grant[member] = [each["id"] for each in entries.values() if each["type"] == name]
            else:
                grant[member] = conditions[name]
        ok(operator.patch(path, scope=scope))

    with_them = live_through(WORLDS[0], lambda entries: (narrow(entries), hidden.add(entries)), hidden.pry)
    without_them = live_through(WORLDS[0], narrow, hidden.pry)
    assert_same_answers(with_them, without_them)
    assert any('"name":"Pot"' in answer for _, answer in with_them.answers)


def test_nothing_hidden_changes_an_answer_to_a_person_with_a_narrow_role(
    live_through, model, editor, operator, make_agent, make_person
):
    writes = ["read", "create", "update", "delete"]
    add_website(operator)
    person = make_person(
        doc={"operations": writes, "read_fields": DOC_READABLE, "read_where": {"owner__isnull": True}},
        product={"operations": writes, "read_fields": READABLE, "read_where": {"sku__isnull": True}},
        page={"operations": [*writes, "approve", "publish"], "read_where": {"title__lt": "S"}},
        asset={"operations": writes, "read_fields": ["filename", "alt"], "read_where": {"filename__lt": "s"}},
        category="read,create",
        rights=["import", "export", "override"],
    )
    rival = make_agent(product="read,create,update")
    wide = make_agent(credential={"open_to": [person.actor.role_in("shop").name]}, **{"*": "read,update"})
    things, hidden, hidden_sets = HiddenThings(operator, rival), HiddenEntries(editor), []
    add_buttons(operator, wide.credential.name)
    tree = []

    def plant(world):
        tree[:] = add_tree(editor, world)

    def add_hidden(entries):
        plant(WORLDS[0])
        add_hidden_branches(editor, tree)
        things.add(entries)
        hidden.add(entries)
        hidden_sets.extend(add_hidden_change_sets(operator, entries, hidden.entries[0]))

    def look_around(ask, entries):
        ok(rival.patch(entries["mug"], base_version="latest", data={"tags": ["by an agent"]}))
        shown = propose(
            editor, change(entries["page"], title="New offer"), change(entries["pot"], name="Pan")
        )
        with rolled_back():
            ask.use_forms(entries)
            ask.give_tasks(model, wide.credential.name, [entries["mug"], entries["page"]], hidden.entries[0])
        with rolled_back():
            ask.review(editor, entries["page"])
        with rolled_back():
            ask.use_files(entries["photo"])
            ask.use_account()
            ask.use_tree(tree)
            ask.press_buttons(model, [entries["mug"], entries["pot"]])
        visited = [*(entries[name] for name in ("mug", "page", "photo", "gone")), hidden.entries[0]]
        sets = [shown, things.change_set, *hidden_sets]
        ask.visit_everything([each["id"] for each in visited], [each["id"] for each in sets])
        if EFFORT > 1:
            things.pry(ask)
            hidden.pry(ask)

    with_them = live_through(WORLDS[0], add_hidden, prober=PersonProber(person), then=look_around)
    without_them = live_through(
        WORLDS[1], lambda _: plant(WORLDS[1]), prober=PersonProber(person), then=look_around
    )
    assert with_them.editors_view != without_them.editors_view
    assert_same_answers(with_them, without_them)
    pages = [(asked, answer) for asked, answer in with_them.answers if " /admin/" in asked]
    assert any("New offer" in answer for _, answer in pages)
    for asked, answer in pages:
        named = set(re.findall(rf"(?<![.\w])({'|'.join(HIDDEN)})\b", answer.lower()))
        # A page that the person reads cites these two by name.
        assert all(name in asked for name in named - {"cost", "barcode"}), asked

    # A page answers a POST as it does a GET, unless a form is sent, so one method will do for a page.
    unserved = {
        route
        for method, route in open_to("editor")
        if not with_them.served[method, route]
        and not (route.startswith("/admin/") and with_them.served["GET", route])
    }
    assert unserved == {*ONLY_REFUSED, *NOWHERE, *LEFT_OUT}, "Make the others succeed in `narrow_role.py`."
    assert ONLY_REFUSED - with_them.forbidden == set()


def test_what_is_not_delivered_changes_no_answer_on_any_public_route(
    agent, operator, make_ids_from, settings, tmp_path
):
    settings.MEDIA_ROOT = tmp_path
    add_website(operator)

    def live(world, meanwhile=lambda entries: None):
        with rolled_back():
            make_ids_from(10**12)
            entries = open_shop(operator, world)
            meanwhile(entries)
            return Visitor().visit_everything(entries)

    one = live(WORLDS[0], lambda entries: add_undelivered(operator, agent, entries))
    assert_same_answers(one, live(WORLDS[1]))
    assert any('"name":"Mug"' in answer for _, answer in one.answers)

    needs_no_account = public_routes() | {
        route for route, methods in stated().items() if not any(methods.values())
    }
    unserved = {route for route in needs_no_account if not one.served["GET", route]}
    assert unserved == NO_CONTENT, "Make the others succeed in `visitor.py`."


def test_drafts_change_no_answer_to_a_live_only_reader(agent, editor, make_agent, settings, tmp_path):
    """Before and after are the two installations here, so not even times are masked."""
    settings.MEDIA_ROOT = tmp_path
    entries = populate(editor, WORLDS[1])
    editor.update(entries["page"], body="Old", featured=[entries["mug"]["id"]])
    for name in ("page", "photo"):
        editor.publish(entries[name])
    reader = make_agent(**{"*": {"operations": ["read"], "read_view": "live"}})
    since = timezone.now().isoformat()

    def answers():
        ask = Prober(reader)
        for entry in entries.values():
            read_entry(ask, entry)
        read_lists(ask, since)
        return ask.answers

    before = answers()
    write_drafts(editor, agent, entries)
    for (asked, answer), (_, later) in zip(before, answers(), strict=True):
        assert answer == later, asked
        assert SECRET not in later, asked
    assert any('"name":"Pot"' in answer for _, answer in before)


def test_what_is_not_delivered_changes_no_page_tree_or_sitemap(operator):
    """Before and after are the two installations, live and in the preview of one change set."""
    ok(operator.post(f"{SHOP}/types", **DOC), 201)
    operator.define("memo", {"name": "slug", "kind": "slug"}, path="/{slug}")
    ok(operator.patch(SHOP, delivery={"doc": {"public": True}}))
    web, memo = Website(operator), operator.create("memo", slug="memo")
    about, draft = web.add("about", de="ueber"), web.draft("soon")
    links = " ".join(f"[See](entry:{each['id']})" for each in (about, draft, memo))
    team, sale = web.add("team", about, body={"en": links}), web.add("sale")
    preview = ok(operator.post(at(propose(operator, change(sale, slug={"en": "offers"}))), "/preview"))[
        "token"
    ]
    paths = ["/about", "/ueber", "/about/team", "/ueber/leute", "/sale", "/offers", "/soon", "/memo"]
    paths += ["/secret", "/secret/team", "/about/secret", "/old"]
    asked = [("page", {"path": each, "render": "html", "expand": "parent"}) for each in paths]
    asked += [("tree", {"type": "doc"}), ("tree", {"type": "memo"}), ("sitemap", {"count": "true"})]
    asked += [("tree", {"type": "doc", "root": draft["id"]})]

    def answers():
        return [
            without_times(web.get(route, **query, **more).text)
            for route, query in asked
            for more in ({}, {"locale": "de"}, {"preview": preview})
        ]

    before = answers()
    operator.update(about, slug={"en": "secret"}, title={"en": SECRET})
    operator.update(team, slug={"de": "leute"}, title={"de": SECRET}, rank=1)
    operator.update(draft, parent=team["id"], title={"en": SECRET})
    web.draft("secret", web.draft("below", about))
    for slug in ("old", "memo"):
        web.change(memo, slug=slug)
    propose(operator, change(draft, rank=2), {"op": "unpublish", "entry": team["id"]})
    assert answers() == before
    assert sum('"path":"/about/team"' in each for each in before) >= 6
