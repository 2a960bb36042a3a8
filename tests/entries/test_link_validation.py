"""Which links count as new, and what is looked up for them."""

import pytest

from cms.core.ids import new_id
from cms.entries.writes import Create, Delete, Publish, TextEdit, Update
from cms.entries.writing.link_validation import LinkValidator
from cms.entries.writing.publish_checks import built_in_findings
from cms.schema.site_schema import get_site
from cms.sites.actions import create_site
from tests.conftest import SETUP


@pytest.fixture
def writer(make_agent):
    """It may not read products."""
    return make_agent(page="read,update").actor


def price_of(entry):
    return f"{{{{fact:{entry['id']}.price}}}}"


def wrong(batch):
    return [
        fault.path for each in batch.problems.values() for fault in getattr(each, "field_errors", ())
    ] or [each.code for each in batch.problems.values()]


def follow(page, find, replace):
    return Update(
        page["id"],
        None,
        edits=[TextEdit(field="body", find=find, replace=replace)],
        reapply_edits=True,
        target="both",
    )


def test_an_entry_is_looked_up_once_and_what_is_no_id_never(shop, mug, django_assert_num_queries):
    targets, absent = LinkValidator(SETUP, shop), new_id()
    with django_assert_num_queries(2):
        found = [targets.get(each) for each in (mug["id"], absent, absent, mug["id"], "\0")]
    assert [each and each.content_type.name for each in found] == ["product", None, None, "product", None]


def test_no_entry_is_loaded_that_was_not_asked_for(shop, editor, mug):
    targets, cup = LinkValidator(SETUP, shop), editor.create("product")
    targets.load([cup["id"]])
    assert list(targets.known) == [cup["id"]]


def test_an_entry_of_another_site_or_of_a_type_that_came_since_is_not_found(shop, editor, mug):
    editor.define("note", {"name": "text", "kind": "text"})
    assert LinkValidator(SETUP, shop).get(editor.create("note")["id"]) is None
    assert LinkValidator(SETUP, create_site(SETUP, {"slug": "blog", "name": "Blog"})).get(mug["id"]) is None


def test_links_are_looked_up_together(shop, write, try_out, django_assert_num_queries):
    products = [each.entry for each in write(*[Create("product", {})] * 3)]
    (page,) = write(Create("page", {"featured": products}))
    simulated = try_out(Publish(page.entry, None))
    with django_assert_num_queries(1):
        assert len(list(built_in_findings(simulated))) == 3
    featured = shop.types["page"].by_name["featured"].id
    with django_assert_num_queries(1):
        LinkValidator(SETUP, shop).check_new(shop.types["page"], [featured], [], {featured: products})


def test_the_links_of_a_whole_batch_are_looked_up_together(write, try_out, django_assert_max_num_queries):
    pages = [Create("page", {"featured": [each.entry]}) for each in write(*[Create("product", {})] * 3)]
    with django_assert_max_num_queries(99) as one:
        try_out(pages[0])
    with django_assert_max_num_queries(len(one)):
        try_out(*pages)


def test_fifty_wrong_links_are_told_at_once(try_out):
    assert (
        wrong(try_out(Create("page", {"featured": [new_id() for _ in range(60)]}))) == ["data.featured"] * 50
    )


def test_a_link_that_is_there_already_is_not_judged_and_a_moved_reference_only_on_its_type(
    shop, writer, editor, write, mug
):
    fields = [
        {"name": "any", "kind": "reference", "to": ["product"]},
        {"name": "kind", "kind": "reference", "to": ["page"]},
    ]
    editor.define("note", *fields, {"name": "one", "kind": "text"}, {"name": "two", "kind": "text"})
    write(Delete(mug["id"]))
    site = get_site(SETUP, "shop")
    note, fact = site.types["note"], price_of(mug)
    any_, kind, one, two = (field.id for field in note.fields)

    def faults(before, after):
        return [each.path for each in LinkValidator(writer, site).check_new(note, after, [before], after)]

    assert faults({any_: mug["id"]}, {any_: mug["id"]}) == faults({one: fact}, {two: fact}) == []
    assert faults({any_: mug["id"]}, {kind: mug["id"]}) == ["data.kind"]


def test_a_hidden_default_that_points_nowhere_is_not_named(shop, make_agent):
    page = shop.types["page"]
    agent = make_agent(page={"operations": ["read", "create"], "read_fields": ["title"]}).actor
    data = {page.by_name["featured"].id: [new_id()]}
    assert [each.path for each in LinkValidator(agent, shop).check_new(page, data, [], data)] == ["data"]


def test_only_live_may_point_at_an_entry_whose_draft_is_deleted(editor, write, try_out, live_mug):
    page, link = editor.publish(editor.create("page", body="Costs")), {"featured": [live_mug["id"]]}
    write(Delete(live_mug["id"], target="draft"))
    assert wrong(try_out(Update(page["id"], None, link, target="live"))) == []
    assert wrong(try_out(Update(page["id"], None, link))) == ["data.featured"]


def test_an_edit_that_makes_a_link_in_live_alone_is_checked_there(editor, writer, write, try_out, live_mug):
    page = editor.publish(editor.create("page", body=price_of(live_mug).replace("{{", "Z")))
    editor.update(page, body="Z")
    write(Delete(live_mug["id"], target="draft"))
    assert wrong(try_out(follow(page, "Z", "{{"), by=writer)) == ["agent_scope_denied"]
    assert wrong(try_out(follow(page, "Z", "{{"))) == []


def test_an_edit_keeps_the_links_of_each_view_and_a_wrong_one_is_told_once(editor, writer, try_out, live_mug):
    cup = editor.create("product")
    page = editor.publish(editor.create("page", body=f"Teh {price_of(live_mug)}"))
    editor.update(page, body=f"Teh {price_of(cup)}")
    assert wrong(try_out(follow(page, "Teh", "The"), by=writer)) == []
    assert wrong(try_out(Update(page["id"], None, {"featured": [new_id()]}, target="both"))) == [
        "data.featured"
    ]


def test_an_old_version_may_bring_back_only_links_that_a_view_still_has(
    editor, writer, try_out, write, live_mug
):
    page = editor.create("page", featured=[live_mug["id"]])
    first = Publish(page["id"], 1)
    assert wrong(try_out(first, by=writer)) == []
    write(first, Update(page["id"], None, {"featured": None}))
    assert wrong(try_out(first, by=writer)) == []
    write(Publish(page["id"], 2))
    assert wrong(try_out(first, by=writer)) == ["agent_scope_denied"]
