"""What a revision does to stored values: it is counted, shown, and never loses one unasked."""

import pytest
from django.db.models import QuerySet

from cms.core import limits
from cms.schema.models import Revision
from cms.schema.site_schema import invalidate_site_cache
from tests.admin_client import signed_in
from tests.api_client import nothing_written, ok, problem, refusal
from tests.change_sets import at, carry_out, propose, redefine, release
from tests.form_filling import Form
from tests.mcp_client import call

ADMIN = "/admin/sites/shop"


def changing(caller, type_name, field, **change):
    return redefine(caller, type_name, lambda fields: fields[field].update(change))


def impact_of(caller, define):
    change_set = propose(caller, define)
    page = signed_in("editor").get(f"{ADMIN}/change-sets/{change_set['id']}/").text
    return caller.list(at(change_set), "/diff")[0]["impact"], change_set, page


def ids(*entries):
    return sorted(each["id"] for each in entries)


@pytest.fixture
def shirts(editor):
    editor.define(
        "shirt",
        {"name": "name", "kind": "text"},
        {"name": "size", "kind": "choice", "choices": ["S", "M"]},
        {"name": "care", "kind": "group", "fields": [{"name": n, "kind": "text"} for n in ("wash", "iron")]},
    )
    return [
        editor.publish(editor.create("shirt", name=name, size=size, care=care))
        for name, size, care in [
            ("Tee", "S", {"wash": "40"}),
            ("Polo", "M", {"wash": "30", "iron": "no"}),
            ("Vest", "M", {"wash": "30"}),
            ("Vest", "M", None),
        ]
    ]


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        (lambda fields: fields["size"].update(choices=["M"]), [0]),
        (lambda fields: fields["name"].update(unique=True), [2, 3]),
        (lambda fields: fields["name"].update(max_length=4), []),
        (lambda fields: fields["care"].update(required=True), [3]),
        (lambda fields: fields["care"]["fields"].pop(), [1]),
        (lambda fields: fields["care"].update(name="label", renamed_from="care"), [0, 1, 2]),
    ],
)
def test_only_the_entries_that_a_revision_touches_are_counted_and_each_is_linked(
    editor, shirts, change, affected
):
    impact, _, page = impact_of(editor, redefine(editor, "shirt", change))
    assert sorted(impact["entries"]) == ids(*(shirts[each] for each in affected))
    assert impact["entries_affected"] == len(affected)
    assert [place for place, each in enumerate(shirts) if f"/entries/{each['id']}/" in page] == affected


def test_a_revision_that_cannot_be_published_fails_its_checks_until_the_entries_fit(editor, shirts):
    impact, change_set, page = impact_of(editor, changing(editor, "shirt", "name", unique=True))
    assert shirts[2]["id"] in impact["misfits"][0]["message"]
    assert "1 stored value would not fit</strong>" in page
    assert "The entry “Vest” has the same value." in page
    assert ok(editor.get(at(change_set)))["checks"] == "failed"
    assert 'value="publish"' not in page.partition("<dialog")[0]
    assert "Publish anyway" not in page.partition("<dialog")[0]

    editor.publish(editor.update(shirts[3], name="Top"))
    assert ok(editor.get(at(change_set)))["checks"] == "passed"
    ok(release(editor, change_set))


@pytest.fixture
def tagged(editor):
    """Deleted with two tags, before Tags became a single value."""
    entry = editor.create("product", name="Mug", tags=["blue", "tall"])
    ok(editor.delete(entry))
    impact, change_set, page = impact_of(editor, changing(editor, "product", "tags", many=False))
    assert (impact["entries"], impact["misfit_count"]) == ([entry["id"]], 0)
    assert [(each["view"], each["field"]) for each in impact["history_misfits"]] == [("deleted", "tags")]
    assert "1 earlier value would not fit" in page
    ok(release(editor, change_set))
    return entry


def test_restoring_drops_a_value_only_when_told_to(editor, tagged):
    with nothing_written():
        assert problem(editor.post(tagged, "/restore"), 409, "breaking_change")["fields"] == ["tags"]
    assert ok(editor.post(tagged, "/restore", skip_unfit=True))["data"] == {"name": "Mug"}


def test_the_admin_shows_the_value_and_asks_before_restoring(editor, tagged):
    admin, url = signed_in("editor"), f"{ADMIN}/entries/{tagged['id']}"
    assert "blue, tall" in admin.get(f"{url}/history/").text
    assert "tall" in admin.get(f"{url}/compare/?to=1").text
    with nothing_written():
        asked = admin.post(f"{url}/restore/")
    assert "tall" in asked.text
    Form(asked, "skip_unfit").send()
    assert editor.data(tagged) == {"name": "Mug"}


def test_a_review_says_what_a_restored_entry_loses(editor, tagged):
    notes = ok(editor.get(at(propose(editor, {"op": "restore", "entry": tagged["id"]}))))["notes"]
    assert [(each["kind"], each["places"][0]["field"]) for each in notes] == [("emptied", "tags")]


def test_a_value_comes_back_when_its_field_can_hold_it_again(editor, tagged):
    carry_out(editor, changing(editor, "product", "tags", many=True))
    assert ok(editor.post(tagged, "/restore"))["data"]["tags"] == ["blue", "tall"]


@pytest.mark.parametrize("titles", ["ten", "10"])
def test_an_agent_learns_nothing_of_a_hidden_value_by_restoring(editor, make_agent, titles):
    page = editor.create("page", title=titles, body="Hi")
    ok(editor.delete(page))
    carry_out(editor, changing(editor, "page", "title", kind="integer"))
    agent = make_agent(page={"operations": ["read", "delete"], "read_fields": ["body"]})
    assert refusal(agent.post(page, "/restore", skip_unfit=True))["refused"] == []


def test_going_back_to_a_text_that_is_no_number_asks_and_keeps_the_number(editor):
    page = editor.update(editor.create("page", title="a dozen", body="Old"), title="12", body="New")
    impact, change_set, _ = impact_of(editor, changing(editor, "page", "title", kind="integer"))
    assert [each["view"] for each in impact["history_misfits"]] == ["earlier"]
    ok(release(editor, change_set))
    with nothing_written():
        problem(editor.post(page, "/revert", version=1, base_version=2), 409, "breaking_change")
        problem(editor.post(page, "/publish", version=1), 409, "breaking_change")
        asked = signed_in("editor").post(f"{ADMIN}/entries/{page['id']}/revert/?to=1&seen=2")
    assert "a dozen" in asked.text
    reverted = ok(editor.post(page, "/revert", version=1, base_version=2, skip_unfit=True))
    assert reverted["data"] == {"title": 12, "body": "Old"}


def test_markdown_becomes_html_in_review_and_live_and_a_revert_is_exact(editor, live_mug):
    text = f"Care\n====\n\n__Only__ {{{{fact:{live_mug['id']}.price}}}}\n"
    page = editor.publish(editor.create("page", title="Care", body=text))
    impact, change_set, review = impact_of(editor, changing(editor, "page", "body", kind="html"))
    assert impact["entries_converted"] == 1
    assert "__Only__" in review
    assert "&lt;strong&gt;Only&lt;/strong&gt;" in review
    ok(release(editor, change_set))
    assert ok(editor.get(page, "/resolved", view="live"))["data"]["body"] == (
        "<h1>Care</h1>\n<p><strong>Only</strong> 12.50</p>"
    )
    ok(release(editor, ok(editor.post(at(change_set), "/revert"), 201)))
    assert editor.data(page)["body"] == text


def test_html_becomes_markdown_inside_a_group_and_in_each_locale(editor):
    inner = [{"name": "text", "kind": "html"}]
    editor.define("note", {"name": "box", "kind": "group", "localized": True, "fields": inner})
    note = editor.create("note", box={"en": {"text": "<h2>Hi</h2>"}, "de": {"text": "<p><b>Tag</b></p>"}})
    carry_out(
        editor, redefine(editor, "note", lambda fields: fields["box"]["fields"][0].update(kind="markdown"))
    )
    assert editor.data(note) == {"box": {"en": {"text": "## Hi"}, "de": {"text": "**Tag**"}}}


def test_a_text_that_release_1_retyped_stays_as_it_left_it(shop, editor):
    page = editor.create("page", body="<b>a</b> * b * c")
    carry_out(editor, changing(editor, "page", "body", kind="html"))
    revision = Revision.objects.get(reshape__isnull=False)
    del revision.reshape["faithful"]
    QuerySet(Revision).filter(id=revision.id).update(reshape=revision.reshape)
    invalidate_site_cache(shop.id)
    assert editor.data(page)["body"] == "<b>a</b> * b * c"


def test_reverting_a_removal_fills_the_field_on_entries_edited_meanwhile(editor, live_mug):
    removed = carry_out(editor, redefine(editor, "product", lambda fields: fields.pop("price")))
    editor.publish(editor.update(live_mug, name="Cup"))
    ok(release(editor, ok(editor.post(at(removed), "/revert"), 201)))
    for view in ("draft", "live"):
        assert ok(editor.get(live_mug, view=view))["data"] == {"name": "Cup", "sku": "MUG", "price": 12.5}


def test_reverting_a_removal_inside_a_list_fills_its_items_though_they_were_moved_and_edited(editor):
    inner = [{"name": name, "kind": "text"} for name in ("ask", "answer")]
    editor.define("faq", {"name": "items", "kind": "group", "many": True, "fields": inner})
    faq = editor.publish(editor.create("faq", items=[{"ask": each, "answer": each * 2} for each in "abc"]))
    removed = carry_out(editor, redefine(editor, "faq", lambda fields: fields["items"]["fields"].pop()))
    editor.publish(editor.update(faq, items=[{"ask": "c"}, {"ask": "a?"}, {"ask": "b"}]))
    ok(release(editor, ok(editor.post(at(removed), "/revert"), 201)))
    for view in ("draft", "live"):
        items = ok(editor.get(faq, view=view))["data"]["items"]
        assert [(each["ask"], each["answer"]) for each in items] == [("c", "cc"), ("a?", "aa"), ("b", "bb")]


def test_a_conversion_that_takes_an_entry_past_the_size_limit_is_refused(editor, monkeypatch):
    monkeypatch.setattr(limits, "ENTRY_BYTES", 1000)
    long, _ = (editor.create("page", body="**a** " * count) for count in (100, 10))
    change_set = propose(editor, redefine(editor, "page", lambda fields: fields["body"].update(kind="html")))
    [misfit] = problem(release(editor, change_set), 409, "breaking_change")["misfits"]
    assert (misfit["entry"], misfit["field"]) == (long["id"], "body")
    assert "too large" in misfit["message"]


def test_the_restore_tool_takes_what_its_refusal_asks_for(editor, make_agent, tagged):
    agent = make_agent(**{"*": "read,delete"})
    assert "skip_unfit" in str(call(agent, "restore_entry", id=tagged["id"]))
    assert ok(editor.get(tagged))["deleted"]
    call(agent, "restore_entry", id=tagged["id"], skip_unfit=True)
    assert not ok(editor.get(tagged))["deleted"]
