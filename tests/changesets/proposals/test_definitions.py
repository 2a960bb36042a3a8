import pytest

from tests.api_client import SHOP, nothing_written, ok, problem, refusal
from tests.change_sets import at, carry_out, propose, redefine, release, update

PRODUCTS = f"{SHOP}/types/product/entries"


def rename_price(fields):
    fields["price"] |= {"name": "amount", "renamed_from": "price"}


BREAKING = {
    "drop": lambda fields: fields.pop("price"),
    "rename": rename_price,
    "retype": lambda fields: fields["tags"].update(kind="slug"),
    "tighten": lambda fields: fields["name"].update(max_length=20),
}


@pytest.mark.parametrize("kind", BREAKING)
def test_a_breaking_revision_goes_only_through_a_change_set(editor, live_mug, kind):
    define = redefine(editor, "product", BREAKING[kind])
    with nothing_written():
        refused = problem(editor.put(f"{SHOP}/types/product", **define["definition"]), 409, "breaking_change")
    assert [each["kind"] for each in refused["changes"]] == [kind]
    carry_out(editor, define)
    assert ok(editor.get(f"{SHOP}/types/product"))["revision"] == 2


def test_the_review_reports_the_entries_and_credentials_affected(editor, price_bot, make_agent, mug):
    editor.create("product", name="Priceless")
    make_agent(category="read")
    (item,) = editor.list(at(propose(editor, redefine(editor, "product", BREAKING["drop"]))), "/diff")
    assert (item["impact"]["entries_affected"], item["impact"]["entries"]) == (1, [mug["id"]])
    assert item["impact"]["credentials"] == [
        {"id": price_bot.credential.id, "name": "price-bot", "names_field": True}
    ]


def test_an_agent_is_not_told_of_other_credentials(price_bot, make_agent, mug):
    agent = make_agent(product="read,update", category="read")
    (item,) = agent.list(at(propose(agent, redefine(agent, "product", BREAKING["drop"]))), "/diff")
    assert item["impact"]["credentials"] == []


def test_a_rename_keeps_data_facts_grants_and_open_change_sets(editor, price_bot, live_mug):
    page = editor.create("page", body=f"Only {{{{fact:{live_mug['id']}.price}}}}")
    waiting = propose(price_bot, update(live_mug, price=14))
    carry_out(editor, redefine(editor, "product", rename_price))

    assert ok(editor.get(live_mug, "/versions/1"))["data"]["amount"] == 12.5
    assert editor.data(page)["body"] == f"Only {{{{fact:{live_mug['id']}.amount}}}}"
    assert refusal(price_bot.patch(live_mug, data={"name": "Cup"}))["allowed"] == ["amount"]
    ok(editor.post(at(waiting), "/publish", digest=waiting["digest"]))
    assert ok(editor.get(page, "/resolved"))["data"]["body"] == "Only 14.00"
    assert len(editor.list(PRODUCTS, **{"data.amount": 14})) == 1


def test_a_field_that_is_dropped_and_made_again_inherits_nothing(editor, price_bot, mug):
    waiting = propose(price_bot, update(mug, price=14))
    carry_out(editor, redefine(editor, "product", BREAKING["drop"]))
    carry_out(
        editor,
        redefine(editor, "product", lambda fields: fields.update(price={"name": "price", "kind": "decimal"})),
    )

    assert "price" not in editor.data(mug)
    assert len(editor.list(PRODUCTS, **{"data.price__isnull": "true"})) == 1
    assert ok(editor.get(mug, "/versions/1"))["dropped"] == {"price": 12.5}
    assert refusal(price_bot.patch(mug, data={"price": 1})) == {
        "part": "fields",
        "refused": ["price"],
        "allowed": [],
    }
    problem(release(editor, waiting), 409, "version_conflict")


def test_a_retype_converts_what_is_stored(editor):
    pages = [editor.publish(editor.create("page", title=title)) for title in ("10", "9")]
    carry_out(
        editor,
        redefine(editor, "page", lambda fields: fields["title"].update(kind="integer", localized=True)),
    )
    listed = editor.list(f"{SHOP}/types/page/entries", sort="data.title", view="live")
    assert [each["data"] for each in listed] == [{"title": {"en": 9}}, {"title": {"en": 10}}]
    assert editor.update(pages[0], title={"de": 11})["data"] == {"title": {"en": 10, "de": 11}}


@pytest.mark.parametrize(
    ("titles", "change"),
    [
        (["ten"], {"kind": "integer"}),
        (["007"], {"kind": "integer"}),
        (["long"], {"max_length": 3}),
        (["a", "a"], {"unique": True}),
    ],
)
def test_a_revision_waits_until_what_is_stored_fits(editor, titles, change):
    pages = [editor.create("page", title=title) for title in titles]
    change_set = propose(editor, redefine(editor, "page", lambda fields: fields["title"].update(change)))
    with nothing_written():
        refused = problem(release(editor, change_set), 409, "breaking_change")
    assert [each["entry"] for each in refused["misfits"]] == [pages[-1]["id"]]


def test_a_cited_field_is_not_dropped(editor, mug):
    page = editor.create("page", body=f"{{{{fact:{mug['id']}.price}}}}")
    change_set = propose(editor, redefine(editor, "product", BREAKING["drop"]))
    assert problem(release(editor, change_set), 409, "breaking_change")["misfits"][0]["entry"] == page["id"]


def test_a_set_can_define_a_type_and_fill_it(editor, make_agent):
    definition = {"name": "note", "fields": [{"name": "text", "kind": "text"}]}
    agent = make_agent(note="read,create")
    change_set = propose(
        agent,
        {"op": "define", "definition": definition},
        {"op": "create", "type": "note", "data": {"text": "Hi"}},
    )
    problem(editor.get(f"{SHOP}/types/note"), 404, "not_found")
    ok(release(editor, change_set))
    assert [each["data"] for each in agent.list(f"{SHOP}/types/note/entries", view="live")] == [
        {"text": "Hi"}
    ]
    assert [each["kind"] for each in agent.list(at(change_set), "/diff")] == ["definition", "entry"]


def test_a_definition_revised_meanwhile_is_a_conflict(editor):
    change_set = propose(editor, redefine(editor, "product", BREAKING["drop"]))
    carry_out(editor, redefine(editor, "product", BREAKING["tighten"]))
    assert "conflict" in editor.list(at(change_set), "/diff")[0]
    problem(release(editor, change_set), 409, "version_conflict")


def test_reverting_a_drop_brings_the_field_and_its_data_back(editor, live_mug):
    dropped = carry_out(editor, redefine(editor, "product", BREAKING["drop"]))
    ok(release(editor, ok(editor.post(at(dropped), "/revert"), 201)))
    assert [
        each["data"]["price"] for each in editor.list(PRODUCTS, view="live", **{"data.price__gt": 1})
    ] == [12.5]
