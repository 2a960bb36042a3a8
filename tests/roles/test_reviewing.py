"""Approving and publishing under a narrow role."""

from datetime import timedelta

from django.test import Client
from django.utils import timezone

from cms.jobs.runner import run_due_jobs
from tests.admin_client import signed_in
from tests.api_client import SHOP, nothing_written, ok, problem
from tests.change_sets import SETS, at, propose, release, update


def approve(person, change_set):
    return person.post(at(change_set), "/approve", digest=change_set["digest"])


def new_page(title="Terms"):
    return {"op": "create", "type": "page", "data": {"title": title}}


def test_an_author_proposes_and_does_no_more(make_person, editor, live_mug):
    author = make_person("author")
    own, others = propose(author, update(live_mug, price=1)), propose(editor, new_page())
    assert own["moves"] == ["edit", "withdraw"]
    assert [each["id"] for each in author.list(SETS)] == [own["id"]]
    with nothing_written():
        for refused in (
            approve(author, own),
            release(author, own),
            author.post(live_mug, "/unpublish"),
            author.delete(live_mug),
            author.post(f"{SHOP}/types", name="note", fields=[]),
        ):
            problem(refused, 403, "forbidden")
        assert author.post(at(others), "/withdraw").status_code == 404


def test_a_viewer_changes_no_change_set_and_no_type(make_person, editor):
    viewer, terms = make_person("viewer"), propose(editor, new_page(), submit=False)
    with nothing_written():
        for tail, body in (
            ("/comments", {"text": "Hi"}),
            ("/operations", {"operations": [new_page()]}),
            ("/submit", {}),
        ):
            assert viewer.post(at(terms), tail, **body).status_code in (403, 404)
        problem(viewer.post(f"{SHOP}/types", name="note", fields=[]), 403, "forbidden")


def test_an_approver_decides_only_on_sets_that_hold_nothing_else(make_person, editor, live_mug):
    legal = make_person(page="read,approve", product="read")
    terms, mixed = propose(editor, new_page()), propose(editor, new_page(), update(live_mug, price=1))
    propose(editor, new_page(), {"op": "create", "type": "category", "data": {}})
    assert [each["id"] for each in legal.list(SETS)] == [mixed["id"], terms["id"]]
    assert ok(legal.get(at(mixed)))["moves"] == []
    with nothing_written():
        for refused in (approve(legal, mixed), legal.post(at(mixed), "/reject"), release(legal, terms)):
            problem(refused, 403, "forbidden")
    assert ok(approve(legal, terms))["status"] == "approved"
    assert (
        ok(legal.post(at(terms), "/request-changes", comment="Shorter"))["comments"][0]["text"] == "Shorter"
    )


def test_a_reviewer_of_one_type_does_not_change_anothers_set(make_person, editor):
    legal, terms = make_person(page="read,create,approve"), propose(editor, new_page())
    with nothing_written():
        problem(legal.post(at(terms), "/withdraw"), 403, "forbidden")
        problem(legal.post(at(terms), "/operations", operations=[new_page()]), 403, "forbidden")


def test_a_grants_limits_bind_approving_and_publishing(make_person, editor, live_mug):
    limits = {"where": {"price__lt": 20}, "fields": ["price"]}
    lead = make_person(product={"operations": ["read", "approve", "publish"], **limits})
    for data, part in (({"price": 25}, "entries"), ({"name": "Cup"}, "fields")):
        proposed = propose(editor, update(live_mug, **data))
        assert "approve" not in ok(lead.get(at(proposed)))["moves"]
        with nothing_written():
            for refused in (approve(lead, proposed), release(lead, proposed)):
                assert problem(refused, 403, "forbidden")["part"] == part
    draft = editor.update(live_mug, price=25)
    assert (
        problem(lead.post(live_mug, "/publish", version=draft["version"]), 403, "forbidden")["part"]
        == "entries"
    )
    editor.update(live_mug, price=15)
    assert lead.publish(live_mug)["status"] == "live"


def test_nobody_publishes_a_change_that_they_cannot_read(make_person, editor, live_mug):
    person = make_person(
        product={"operations": ["read", "update", "publish"], "read_fields": ["name", "price"]}
    )
    assert person.publish(person.update(live_mug, price=13))["status"] == "live"
    draft = editor.update(live_mug, cost=99)
    with nothing_written():
        refused = problem(person.post(live_mug, "/publish", version=draft["version"]), 403, "forbidden")
    assert "cost" not in str(refused)


def test_a_publisher_who_writes_nothing_publishes_and_reverts(make_person, editor, live_mug):
    publisher = make_person(product="read,publish")
    sale = propose(editor, update(live_mug, price=9))
    ok(release(publisher, sale, revert_at=(timezone.now() + timedelta(days=1)).isoformat()))
    assert editor.data(live_mug, view="live")["price"] == 9
    revert = ok(publisher.post(at(sale), "/revert"), 201)
    assert revert["warnings"] == []
    ok(release(publisher, revert))
    assert editor.data(live_mug, view="live")["price"] == 12.5
    problem(publisher.patch(live_mug, base_version="latest", data={"price": 1}), 403, "forbidden")


def test_a_narrow_roles_preview_ends_when_its_set_gains_what_is_hidden(make_person, operator, live_mug):
    ok(operator.patch(SHOP, delivery={"product": {"public": True}}))
    writer = make_person(product={"operations": ["read", "update"], "read_fields": ["name", "price"]})
    own = propose(writer, update(live_mug, price=9), submit=False)
    address = f"/api/v1/delivery/shop/product/MUG?preview={ok(writer.post(at(own), '/preview'))['token']}"
    assert ok(Client().get(address))["data"]["price"] == 9
    ok(operator.post(at(own), "/operations", operations=[update(live_mug, cost=1)]))
    assert Client().get(address).status_code == 401


def test_why_a_set_cannot_go_live_names_nothing_hidden(make_person, editor, operator, clock):
    for name in ("post", "secret"):
        operator.define(
            name, {"name": "title", "kind": "text"}, {"name": "slug", "kind": "slug"}, path="/{slug}"
        )
    narrow = make_person(name="narrow", post="read,approve,publish")
    launch = propose(editor, {"op": "create", "type": "post", "data": {"slug": "sale"}})
    ok(release(editor, launch, at=(clock.now + timedelta(hours=1)).isoformat()))
    editor.publish(editor.create("secret", title="Merger", slug="sale"))
    clock.advance(hours=1)
    run_due_jobs()
    for name, person in (("editor", editor), ("narrow", narrow)):
        page, refusal = (
            signed_in(name).get(f"/admin/sites/shop/change-sets/{launch['id']}/"),
            release(person, launch),
        )
        assert (page.status_code, refusal.status_code) == (200, 409)
        assert ["Merger" in each.text for each in (page, refusal)] == [name == "editor"] * 2


def test_a_stale_digest_tells_a_narrow_reviewer_nothing_of_the_proposers_scope(
    make_person, operator, price_bot, live_mug
):
    narrow, sale = make_person(product="read,approve"), propose(price_bot, update(live_mug, price=1))
    scope = {"sites": ["shop"], "types": {"page": {"operations": ["read", "update"]}}}
    ok(operator.patch(f"/credentials/{price_bot.credential.id}", scope=scope))
    refusals = [problem(approve(each, sale), 409, "stale_digest") for each in (operator, narrow)]
    assert ["`page`" in str(each) for each in refusals] == [True, False]


def test_what_an_undo_keeps_is_told_only_to_its_readers(make_person, make_agent, operator, editor, live_mug):
    agent, narrow = make_agent(product="read,update", page="read,update"), make_person(product="read,approve")
    page = editor.create("page", title="Terms")
    editor.update(agent.update(page, title="Bad"), title="Good")
    editor.update(agent.update(live_mug, price=1, name="Bad"), name="Good")
    undo = ok(operator.post(f"/credentials/{agent.credential.id}/undo", since="1h"))["change_set"]
    kept = [sorted(each["type"] for each in ok(person.get(at(undo)))["kept"]) for person in (editor, narrow)]
    assert kept == [["page", "product"], ["product"]]


def test_the_calendar_offers_to_change_times_only_to_publishers(make_person, editor, live_mug):
    sale = propose(make_person("author"), update(live_mug, price=1))
    ok(release(editor, sale, at=(timezone.now() + timedelta(hours=1)).isoformat()))
    pages = [signed_in(name).get("/admin/sites/shop/calendar/").text for name in ("editor", "author")]
    assert [("Prices" in each, "Change times" in each) for each in pages] == [(True, True), (True, False)]
