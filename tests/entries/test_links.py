import pytest

from tests.api_client import SHOP, faults, nothing_written, ok, problem, refusal

PAGES = f"{SHOP}/types/page/entries"


def fact(entry, field="price"):
    return f"{{{{fact:{entry['id']}.{field}}}}}"


def resolved(caller, entry, **query):
    return ok(caller.get(entry, "/resolved", **query))["data"]


@pytest.fixture
def writer(make_agent):
    """It cannot read products."""
    return make_agent(page="read,create,update,delete")


def test_the_resolved_view_inlines_facts_escaped_and_in_one_pass(editor, mug):
    editor.define("sample", *({"name": kind, "kind": kind} for kind in ("text", "markdown", "html")))
    tricky = editor.create("product", name=f"<b>*{fact(mug)}")
    entry = editor.create(
        "sample", **dict.fromkeys(("text", "markdown", "html"), f"{fact(mug)} {fact(tricky, 'name')}")
    )
    assert resolved(editor, entry) == {
        "text": f"12.50 <b>*{fact(mug)}",
        "markdown": f"12.50 &lt;b&gt;\\*{fact(mug)}",
        "html": f"12.50 &lt;b&gt;*{fact(mug)}",
    }


def test_each_view_resolves_from_its_own(editor, live_mug):
    page = editor.publish(editor.create("page", body=fact(live_mug)))
    editor.update(live_mug, price=14)
    assert (resolved(editor, page)["body"], resolved(editor, page, view="live")["body"]) == ("14.00", "12.50")


def test_a_link_must_point_at_something_fitting(editor, mug):
    kitchen, gone = editor.create("category", name="Kitchen"), ok(editor.delete(editor.create("product")))
    nobody = {"id": "00000000-0000-0000-0000-000000000000"}
    for data, cause in [
        ({"featured": [nobody["id"]]}, "no entry"),
        ({"featured": ["mug"]}, "not an entry id"),
        ({"featured": [kitchen["id"]]}, "is a `category`"),
        ({"featured": [gone["id"]]}, "is deleted"),
        ({"body": fact(nobody)}, "no entry"),
        ({"body": fact(kitchen, "name")}, "not an entity"),
        ({"body": fact(mug, "prize")}, "Did you mean `price`"),
        ({"body": fact(mug, "tags")}, "no fact `tags`"),
    ]:
        assert cause in "".join(faults(editor.post(PAGES, data=data)).values())


def test_a_new_link_needs_read_on_its_target_however_it_got_there(editor, writer, live_mug):
    page = editor.create("page", body=fact(live_mug, "name"))
    editor.update(page, body=fact(live_mug))
    half = writer.create("page", body=fact(live_mug, "cost").replace("{{", "X"))
    with nothing_written():
        attempts = [
            writer.post(PAGES, data={"body": fact(live_mug)}),
            writer.post(PAGES, data={"body": fact(live_mug, "no_such_field")}),
            writer.post(PAGES, data={"featured": [live_mug["id"]]}),
            writer.patch(
                page, base_version=2, edits=[{"field": "body", "find": ".price", "replace": ".cost"}]
            ),
            writer.patch(half, edits=[{"field": "body", "find": "X", "replace": "{{"}]),
            writer.post(page, "/revert", version=1),
        ]
    assert [refusal(each) for each in attempts] == [
        {"part": "type", "refused": ["product"], "allowed": ["page"]}
    ] * 6


def test_links_that_are_already_there_survive_an_agents_edit(editor, writer, mug):
    page = editor.create("page", body=f"Teh {fact(mug)}", featured=[mug["id"]])
    assert ok(writer.put(page, data=page["data"] | {"body": f"The {fact(mug)}"}))["changed"] == ["body"]
    assert writer.data(page, expand="featured")["featured"] == [mug["id"]]
    assert editor.data(page, expand="featured")["featured"][0]["data"]["name"] == "Mug"


def test_a_fact_of_an_unreadable_type_is_only_its_live_value_in_a_current_version(editor, writer, mug):
    page = editor.create("page", body=fact(mug))
    assert resolved(writer, page)["body"] == fact(mug)
    editor.update(editor.publish(mug), price=99)
    assert resolved(writer, page)["body"] == "12.50"
    editor.update(page, body="No more")
    assert resolved(writer, page, version=1)["body"] == fact(mug)


def test_where_used_tells_references_from_facts(editor, mug):
    citing, featuring = (
        editor.create("page", title="Sale", body=fact(mug)),
        editor.create("page", featured=[mug["id"]] * 2),
    )
    assert [
        (each["id"], each["title"], each["uses"]) for each in editor.list(mug, "/where-used", limit=1)
    ] == [
        (citing["id"], "Sale", [{"field": "body", "view": "draft", "cites": "price"}]),
        (featuring["id"], None, [{"field": "featured", "view": "draft", "cites": None}]),
    ]
    assert [each["id"] for each in editor.list(mug, "/where-used", field="price")] == [citing["id"]]
    editor.update(citing, body="")
    assert editor.list(mug, "/where-used", field="price") == []


def test_an_entry_in_use_is_not_deleted_and_only_readable_users_are_named(editor, make_agent, mug):
    page, agent = editor.create("page", featured=[mug["id"]]), make_agent(product="read,delete")
    with nothing_written():
        assert problem(editor.delete(mug), 409, "entry_in_use")["used_by"] == [
            {"id": page["id"], "type": "page"}
        ]
        hidden = agent.delete(mug)
    assert problem(hidden, 409, "entry_in_use")["used_by"] == []
    assert page["id"] not in hidden.content.decode()


def test_live_never_points_at_what_is_not_live(editor, mug):
    page = editor.create("page", featured=[mug["id"]])
    assert (
        problem(editor.post(page, "/publish", version=1), 409, "checks_failed")["findings"][0]["check"]
        == "not_live"
    )
    editor.publish(mug)
    editor.update(editor.publish(page), featured=None)
    assert problem(editor.post(mug, "/unpublish"), 409, "entry_in_use")["view"] == "live"
