"""Publishing some locales of an entry, and taking some down."""

import random

import pytest

from agents.undo.actions import undo_credential
from cms.changesets.models import ChangeSet
from cms.changesets.proposals.simulation import simulate_change_set
from cms.changesets.review.draft_authors import draft_author_ids
from cms.project.integrity_check import find_faults
from cms.schema.site_schema import get_site
from cms.sites.actions import update_site
from tests.api_client import SHOP, Caller, faults, nothing_written, ok, problem
from tests.change_sets import at, carry_out, propose, release, update
from tests.changesets.sales import Sales
from tests.conftest import SETUP

BOTH = {"en": "Hello", "de": "Hallo"}


@pytest.fixture
def post(operator):
    author = {"name": "name", "kind": "text", "required": True}
    operator.define(
        "post",
        {"name": "title", "kind": "text", "localized": True, "required": True},
        {"name": "body", "kind": "text", "localized": True},
        {
            "name": "by",
            "kind": "group",
            "many": True,
            "localized": True,
            "fields": [author, {"name": "job", "kind": "text"}],
        },
        {"name": "rank", "kind": "integer"},
    )
    return operator.create("post", title=BOTH, rank=1)


@pytest.fixture
def english(editor, post):
    return ok(publish(editor, post, "en"))


def publish(person, entry, *locales, **more):
    return person.post(entry, "/publish", version=ok(person.get(entry))["version"], locales=locales, **more)


def publishing(entry, *locales, **more):
    return {"op": "publish", "entry": entry["id"], "locales": locales} | more


def live(person, entry):
    return person.data(entry, view="live")


def test_english_goes_live_while_the_german_is_unfinished(editor, post):
    post = editor.update(post, by={"de": [{"job": "Koch"}]})
    problem(editor.post(post, "/publish", version=post["version"]), 409, "checks_failed")
    answer = ok(publish(editor, post, "en"))
    assert live(editor, post) == {"title": {"en": "Hello"}, "rank": 1}
    assert answer["data"] == post["data"]
    statuses = {"en": "live", "de": "draft"}
    assert answer["locale_status"] == ok(editor.get(post))["locale_status"] == statuses
    assert [each["locale_status"] for each in editor.list(f"{SHOP}/types/post/entries")] == [statuses]
    assert editor.list(f"{SHOP}/types/post/entries", view="live", q="Hallo") == []
    assert editor.list(post, "/history")[0]["locales"] == ["en"]
    problem(publish(editor, post, "de"), 409, "checks_failed")


def test_an_unpublished_locale_is_not_delivered(operator):
    cup = operator.create("product", name="Cup", description={"en": "Sturdy", "de": "Geheim"})
    ok(operator.patch(SHOP, delivery={"product": {"fields": ["description"], "public": True}}))
    ok(publish(operator, cup, "en"))
    visitor, products = Caller(), "/delivery/shop/product"
    assert visitor.list(products)[0]["data"] == {"description": {"en": "Sturdy"}}
    assert visitor.list(products, locale="de")[0]["data"] == {"description": "Sturdy"}
    assert (
        visitor.list(products, q="Geheim")
        == visitor.list(products, **{"data.description.de": "Geheim"})
        == []
    )
    assert list(find_faults()) == []


def test_the_authors_of_a_locale_are_those_who_wrote_it(editor, english, make_person):
    translator = make_person("editor", name="tina")
    editor.update(translator.update(english, body={"de": "Text"}), body={"en": "Text"})
    change_set = ChangeSet.objects.get(id=propose(editor, publishing(english, "de"))["id"])
    authors = draft_author_ids(simulate_change_set(SETUP, get_site(SETUP, "shop"), change_set))
    assert translator.actor.author.id in authors
    assert editor.actor.author.id not in authors


def test_shared_fields_go_later_only_when_asked(editor, english):
    entry = editor.update(english, rank=2, title={"en": "Hi"})
    assert ok(publish(editor, entry, "de"))["locale_status"] == {"en": "changed", "de": "live"}
    assert live(editor, entry) == {"title": BOTH, "rank": 1}
    ok(publish(editor, entry, shared=True))
    assert live(editor, entry) == {"title": BOTH, "rank": 2}
    done = ok(publish(editor, entry, "en"))
    assert done["status"] == "live"
    assert ok(publish(editor, entry, "en"))["version"] == done["version"]


def test_what_cannot_be_published_is_refused_whole(editor, post):
    only_english = editor.create("post", title={"en": "Hello"})
    with nothing_written():
        assert "It has: `en`, `de`" in publish(editor, post, "fr").json()["detail"]
        assert list(faults(publish(editor, post))) == ["locales"]
        assert "nothing in `de`" in publish(editor, only_english, "de").json()["detail"]
        assert "`title` is required in `en`" in publish(editor, post, "de").json()["detail"]


def test_taking_locales_down(editor, post):
    editor.publish(post)
    problem(editor.post(post, "/unpublish", locales=["en"]), 409, "checks_failed")
    answer = ok(editor.post(post, "/unpublish", locales=["de"]))
    assert (answer["locale_status"], answer["data"]) == ({"en": "live", "de": "draft"}, post["data"])
    event = editor.list(post, "/history")[0]
    assert (event["name"], event["locales"]) == ("entry.unpublished", ["de"])
    assert ok(editor.post(post, "/unpublish", locales=["de"]))["version"] == answer["version"]
    assert ok(editor.post(post, "/unpublish", locales=["en"]))["status"] == "draft"


def test_an_update_puts_up_no_piece_of_a_waiting_locale(editor, english):
    carry_out(editor, update(english, body={"en": "Text", "de": "Halb"}))
    assert live(editor, english) == {"title": {"en": "Hello"}, "body": {"en": "Text"}, "rank": 1}
    assert editor.data(english)["body"]["de"] == "Halb"


def test_an_approval_of_a_waiting_text_does_not_cover_putting_it_live(editor, english):
    change_set = propose(editor, update(english, body={"de": "Halb"}))
    ok(publish(editor, english, "de"))
    assert ok(editor.get(at(change_set)))["digest"] != change_set["digest"]


def test_limits_on_locales_hold(editor, english, make_agent, make_person):
    grant = {"operations": ["read", "update"], "locales": ["de"]}
    agent = make_agent(post=grant)
    person = make_person(post=grant | {"operations": ["read", "update", "publish"]})
    entry = editor.update(english, title={"en": "Secret"}, rank=2)
    for locales, more in ((["en"], {}), (["de"], {"shared": True})):
        assert publish(person, entry, *locales, **more).status_code == 403
        operations = [publishing(entry, *locales, **more)]
        assert agent.post(f"{SHOP}/change-sets", title="T", operations=operations).status_code == 403
    assert person.post(entry, "/unpublish", locales=["en"]).status_code == 403
    assert publish(agent, entry, "de").status_code == 403
    ok(release(editor, propose(agent, publishing(entry, "de"))))
    assert live(editor, entry) == {"title": BOTH, "rank": 1}
    ok(person.post(entry, "/unpublish", locales=["de"]))
    ok(publish(person, entry, "de"))


def test_a_proposal_conflicts_only_where_its_own_locale_has_moved(editor, english):
    german, again = (propose(editor, publishing(english, "de")) for _ in range(2))
    assert german["operations"][0]["locales"] == ["de"]
    entry = ok(publish(editor, editor.update(english, title={"en": "Hi"}), "en"))
    ok(editor.post(at(german), "/publish", digest=german["digest"]))
    assert live(editor, entry)["title"] == {"en": "Hi", "de": "Hallo"}
    editor.update(ok(editor.get(entry)), title={"de": "Ungesehen"})
    problem(release(editor, again), 409, "version_conflict")


def test_a_proposal_does_not_publish_what_was_written_in_its_locale_since(editor, english):
    german = propose(editor, publishing(english, "de"))
    editor.update(english, body={"de": "Ungesehen"})
    problem(release(editor, german), 409, "version_conflict")


@pytest.mark.parametrize("op", ["publish", "unpublish"])
def test_a_revert_is_by_locale(editor, english, op):
    if op == "unpublish":
        ok(publish(editor, english, "de"))
    before = live(editor, english)["title"]
    done = carry_out(editor, {"op": op, "entry": english["id"], "locales": ["de"]})
    assert live(editor, english)["title"] != before
    ok(publish(editor, editor.update(ok(editor.get(english)), title={"en": "Hi"}), "en"))
    ok(release(editor, editor.post(at(done), "/revert").json()))
    assert live(editor, english)["title"] == before | {"en": "Hi"}
    assert editor.data(english)["title"] == BOTH | {"en": "Hi"}


@pytest.mark.parametrize("is_first", [True, False])
def test_undo_finds_an_agents_text_that_a_person_published_by_locale(operator, post, make_agent, is_first):
    entry = post if is_first else operator.publish(post)
    agent = make_agent(name="bot", post="read,update")
    agent.update(entry, title={"en": "Spam", "de": "Müll"})
    ok(publish(operator, entry, "en"))
    undo_credential(operator.actor, "bot", "1h")
    [undo] = operator.list(f"{SHOP}/change-sets")
    ok(release(operator, undo))
    assert live(operator, entry)["title"] == ({"en": "Hello"} if is_first else BOTH)
    assert operator.data(entry)["title"] == BOTH


def test_a_schedule_publishes_the_approved_locale_past_later_work(editor, clock, english):
    sales = Sales(editor, english, clock)
    sales.schedule(1, 3, update(english, body={"de": "Text"}), publishing(english, "de"))
    later = editor.update(english, title={"en": "Hi", "de": "Später"}, body={"de": "Anders"}, rank=2)
    ok(publish(editor, later, "en"))
    sales.go_to(2)
    assert live(editor, english) == {"title": BOTH | {"en": "Hi"}, "body": {"de": "Text"}, "rank": 1}
    assert editor.data(english) == later["data"]
    sales.go_to(4)
    assert live(editor, english) == {"title": {"en": "Hi"}, "rank": 1}


def test_a_proposal_follows_a_renamed_locale(editor, english):
    change_set = propose(editor, publishing(english, "de"))
    update_site(SETUP, get_site(SETUP, "shop"), {"rename_locales": {"de": "de-DE"}})
    assert ok(editor.get(english))["locale_status"] == {"en": "live", "de-DE": "draft"}
    ok(release(editor, change_set))
    assert live(editor, english)["title"] == {"en": "Hello", "de-DE": "Hallo"}


def test_first_published_at_does_not_move(editor, clock, post):
    assert post["first_published_at"] is None
    first = editor.publish(post)
    assert first["first_published_at"] == first["published_at"]
    clock.advance(hours=1)
    ok(editor.post(post, "/unpublish"))
    fixed = editor.publish(editor.update(first, title={"en": "Hi"}))
    assert fixed["first_published_at"] == first["published_at"] != fixed["published_at"]


@pytest.mark.parametrize("seed", range(3))
def test_random_moves_of_locales_revert_one_by_one(editor, english, seed):
    chance, history = random.Random(seed), []
    for step in range(8):
        entry, locale = ok(editor.get(english)), chance.choice(["en", "de"])
        before, expected = live(editor, entry), live(editor, entry)
        field = chance.choice(["title", "body"])
        draft = editor.update(entry, rank=step, **{field: {locale: f"{step}"}})["data"]
        is_down = locale == "de" and chance.random() < 0.4
        shared = not is_down and chance.random() < 0.3
        for name in ("title", "body"):
            parts = expected.pop(name, {}) | {locale: None if is_down else draft.get(name, {}).get(locale)}
            expected |= {name: kept} if (kept := {key: text for key, text in parts.items() if text}) else {}
        down = {"op": "unpublish", "entry": entry["id"], "locales": [locale]}
        done = carry_out(editor, down if is_down else publishing(entry, locale, shared=shared))
        assert live(editor, entry) == expected | ({"rank": step} if shared else {})
        if live(editor, entry) != before:
            history.append((done, before))
    for done, before in reversed(history):
        ok(release(editor, editor.post(at(done), "/revert").json()))
        assert (live(editor, english), editor.data(english)) == (before, draft)


def test_lists_sort_and_filter_by_first_publishing(editor, clock, post):
    older = editor.publish(post)
    clock.advance(hours=1)
    newer = editor.publish(editor.create("post", title=BOTH))
    clock.advance(hours=1)
    editor.publish(editor.update(older, rank=2))

    def found(**query):
        return [each["id"] for each in editor.list(f"{SHOP}/types/post/entries", view="live", **query)]

    assert found(sort="-first_published_at", limit=1) == [newer["id"], older["id"]]
    assert found(first_published_at__gt=older["first_published_at"]) == [newer["id"]]


def test_an_entry_without_a_publishing_time_sorts_last_and_matches_no_range(editor, clock, post):
    down, up = (editor.publish(editor.create("post", title=BOTH)) for _ in range(2))
    posts, names = f"{SHOP}/types/post/entries", {post["id"]: "never", down["id"]: "down", up["id"]: "up"}
    begun = ok(editor.get(posts, sort="published_at", limit=1))
    clock.advance(hours=1)
    ok(editor.post(down, "/unpublish"))

    def found(**query):
        one_by_one = [names[each["id"]] for each in editor.list(posts, limit=1, **query)]
        assert one_by_one == [
            names[each["id"]] for each in editor.list(posts, id__in=",".join(names), **query)
        ]
        return " ".join(one_by_one)

    assert (found(sort="published_at"), found(sort="-published_at")) == ("up never down", "up down never")
    assert found(sort="first_published_at") == "down up never"
    assert found(sort="-first_published_at") == "up down never"
    assert found(published_at__gte="2000-01-01") == "up"
    assert found(published_at__ne=down["published_at"][:10]) == "never down"
    assert [names[each["id"]] for each in editor.list(begun["next"].replace("limit=1", "limit=9"))] == [
        "up",
        "never",
    ]


def test_an_agent_proposes_to_take_down_only_its_own_locale(editor, post, make_agent):
    agent = make_agent(post={"operations": ["read", "update", "delete"], "locales": ["de"]})
    down = {"op": "unpublish", "entry": editor.publish(post)["id"], "locales": ["en"]}
    assert agent.post(f"{SHOP}/change-sets", title="T", operations=[down]).status_code == 403
