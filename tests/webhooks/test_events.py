"""Naming any event, and what an entry's payload adds to it."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.core.events import EVENT_PHRASES
from cms.people.actions import add_person
from cms.webhooks import entry_payloads
from cms.webhooks.event_filter import USUAL_EVENTS, matches_any_pattern
from tests.admin_client import signed_in
from tests.api_client import SHOP, ok
from tests.conftest import SETUP
from tests.feed.mirror import DELIVERY, fact
from tests.pages.website import DOC, Website

ROOT = Path(__file__).parents[2]


def payloads(caller, webhook):
    """Oldest first."""
    return [each["payload"]["data"] for each in caller.list(webhook["path"], "/deliveries")][::-1]


def names(caller, webhook):
    return [each["name"] for each in payloads(caller, webhook)]


@pytest.fixture
def web(operator):
    ok(operator.post(f"{SHOP}/types", **DOC), 201)
    ok(operator.patch(SHOP, delivery=DELIVERY))
    return Website(operator)


def test_a_pattern_brings_every_event_and_only_then_do_edits_look_for_one(add_webhook, operator, mug):
    def looks():
        with CaptureQueriesContext(connection) as run:
            operator.update(mug, price=operator.data(mug)["price"] + 1)
        return any("webhooks_webhook" in each["sql"] for each in run)

    usual = add_webhook()
    assert not looks()
    wide = add_webhook(events=["entry.*", "type.*", "webhook.tested"])
    assert looks()
    ok(operator.delete(mug))
    ok(operator.post(mug, "/restore"))
    operator.define("note", {"name": "text", "kind": "text"})
    ok(operator.post(wide["path"], "/test"))
    edits = ["entry.updated", "entry.deleted", "entry.restored"]
    assert (names(operator, wide), names(operator, usual)) == ([*edits, "type.created", "webhook.tested"], [])
    ok(operator.patch(wide["path"], events=["entry.published"]))
    assert not looks()
    ok(operator.patch(usual["path"], events=["*"]))
    assert looks()
    ok(operator.delete(usual["path"]))
    assert not looks()


def test_only_an_operators_webhook_hears_of_peoples_accounts(add_webhook, operator, make_person, receiver):
    manager = make_person("manager", site="shop")
    own = ok(manager.post(f"{SHOP}/webhooks", url=receiver.url, events=["person.added"]), 201)
    operators = add_webhook(events=["person.added"])
    add_person(SETUP, "ada", "editor", None)
    assert names(operator, {"path": f"{SHOP}/webhooks/{own['id']}"}) == []
    assert (names(operator, operators), names(manager, operators)) == (["person.added"], [])
    [delivery] = operator.list(operators["path"], "/deliveries")
    assert manager.post(operators["path"], f"/deliveries/{delivery['id']}/resend").status_code == 404

    ok(manager.patch(operators["path"], url=f"{receiver.url}/mine"))
    add_person(SETUP, "bob", "editor", None)
    assert names(operator, operators) == []


def test_a_payload_names_the_entries_that_changed_with_it(add_webhook, web, operator, live_mug, monkeypatch):
    top = web.add("top", body={"en": fact(live_mug, "price")})
    child, draft = web.add("child", top), web.draft("draft", body={"en": fact(live_mug, "price")})
    webhook = add_webhook(events=["entry.updated", "entry.published"])
    web.change(live_mug, price=1)
    web.change(live_mug, name="Cup")
    web.change(top, slug={"en": "summit"})
    told = [[other["id"] for other in each.get("also_changed", ())] for each in payloads(operator, webhook)]
    assert told == [[top["id"], draft["id"]], [top["id"]], [], [], [child["id"]], [child["id"]]]

    monkeypatch.setattr(entry_payloads, "_OTHERS_NAMED", 1)
    [*_, first] = operator.list(webhook["path"], "/deliveries")
    data = ok(operator.get(webhook["path"], f"/deliveries/{first['id']}"))["payload"]["data"]
    assert (data["also_changed"], data["more_changed"]) == ([{"id": top["id"], "type": "doc"}], True)


def test_a_removal_has_the_key_and_the_path_that_were_delivered(add_webhook, web, operator, live_mug):
    page = web.add("old", web.add("top", de="oben"), de="seite")
    web.change(page, slug={"en": "page"})
    operator.update(page, slug={"en": "secret"})
    operator.update(live_mug, sku="SECRET")
    never_live = operator.create("product", name="Pot", sku="POT")
    webhook = add_webhook(events=["entry.deleted", "entry.unpublished"])
    for entry in (live_mug, page):
        ok(operator.post(entry, "/unpublish"))
        ok(operator.delete(entry))
    ok(operator.delete(never_live))

    def addresses():
        found = payloads(operator, webhook)
        return [{key: each[key] for key in ("key", "path", "paths") if key in each} for each in found]

    where = {"path": "/top/page", "paths": {"en": "/top/page", "de": "/oben/seite"}}
    assert addresses() == [{"key": "MUG"}] * 2 + [where] * 2 + [{}]
    ok(
        operator.patch(
            SHOP, delivery={"product": {"fields": ["name", "price"]}, "doc": {"fields": ["title"]}}
        )
    )
    assert addresses() == [{}] * 5


@pytest.mark.parametrize(
    "pattern", ["*", "entry.*", "e*", "a*", "change_set.s*", "task.*", "site.*", "agent*"]
)
def test_the_upgrade_leaves_a_pattern_the_events_that_it_brought(pattern):
    kept = import_module("cms.webhooks.migrations.0003_any_event").spelled_out(pattern)
    usual = [name for name in EVENT_PHRASES if matches_any_pattern({*USUAL_EVENTS} - {"access.*"}, name)]
    brought = [name for name in usual if matches_any_pattern([pattern], name)]
    assert [name for name in EVENT_PHRASES if matches_any_pattern(kept, name)] == brought != []


def test_the_form_offers_every_event_in_words(add_webhook):
    webhook = add_webhook(events=["change_set.s*", "entry.updated"])
    client = signed_in("operator")
    page = client.get(f"/admin/sites/shop/webhooks/{webhook['id']}/edit/")
    boxes = [box for _, own, _ in page.context["form"].event_groups for box in own]
    assert {box.data["value"] for box in boxes} >= {*EVENT_PHRASES, "*", "entry.*"}
    assert [box.data["value"] for box in boxes if box.data["selected"]] == webhook["events"]
    assert not [
        box for box in boxes if box.data["value"] in EVENT_PHRASES and set("._") & set(box.choice_label)
    ]
    assert "Entries: draft edited" in client.get("/admin/sites/shop/webhooks/").text


def test_a_process_that_has_just_started_knows_every_event():
    sources = (each.read_text() for top in ("cms", "agents") for each in (ROOT / top).rglob("*.py"))
    declared = {name for each in sources for name in re.findall(r'register_event\(\s*"([\w.]+)"', each)}
    script = "import django; django.setup(); from cms.core import events; print(*events.all_event_phrases())"
    known = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert set(known.stdout.split()) >= declared > {"automation.held"}
