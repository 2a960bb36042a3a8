import pytest

from tests.api_client import SHOP, nothing_written, ok, problem, refusal

NOTE = {"name": "note", "fields": [{"name": "text", "kind": "text"}]}


def revised(caller, name, **more):
    definition = ok(caller.get(f"{SHOP}/types/{name}"))
    return definition | {"fields": [*definition["fields"], {"name": "remark", "kind": "text", **more}]}


def test_a_type_outside_the_scope_is_refused_on_every_route(make_agent, mug):
    agent = make_agent(category="read,create,update,delete")
    with nothing_written():
        responses = [
            agent.get(f"{SHOP}/types/product"),
            agent.get(f"{SHOP}/types/product/schema"),
            agent.get(f"{SHOP}/types/product/entries"),
            *(agent.get(mug, tail) for tail in ("", "/versions/1", "/history", "/resolved", "/where-used")),
            agent.post(f"{SHOP}/types/product/entries", data={"name": "Cup"}),
            agent.patch(mug, data={"price": 1}),
            agent.delete(mug),
        ]
    assert [refusal(each) for each in responses] == [
        {"part": "type", "refused": ["product"], "allowed": ["category"]}
    ] * 11
    for each in responses:
        assert each.json()["content_type"] == "product"
        assert "`product`" in each.json()["detail"]
        assert "`category`" in each.json()["detail"]


def test_lists_leave_out_the_types_outside_the_scope(make_agent, editor, mug):
    agent = make_agent(category="read,create,update,delete")
    kitchen, gone = agent.create("category", name="Kitchen"), agent.create("category", name="Gone")
    editor.update(mug, category=kitchen["id"])
    ok(editor.delete(editor.create("product", name="Cup")))
    ok(agent.delete(gone))

    assert [each["name"] for each in agent.list(f"{SHOP}/types")] == ["category"]
    assert list(ok(agent.get(f"{SHOP}/schema"))["$defs"]) == ["category"]
    assert [each["id"] for each in agent.list(f"{SHOP}/deleted-entries")] == [gone["id"]]
    assert {each["type"] for each in agent.list(f"{SHOP}/events")} == {"category"}
    assert agent.list(kitchen, "/where-used") == []
    assert [each["id"] for each in editor.list(kitchen, "/where-used")] == [mug["id"]]


@pytest.fixture
def six_writes(editor, mug):
    cup = ok(editor.delete(editor.create("product", name="Cup")))
    definition = revised(editor, "product")
    return lambda agent: [
        agent.post(f"{SHOP}/types/product/entries", data={"name": "Bowl"}),
        agent.patch(mug, data={"price": 1}),
        agent.delete(mug),
        agent.post(cup, "/restore"),
        agent.post(f"{SHOP}/types", **NOTE),
        agent.put(f"{SHOP}/types/product", **definition),
    ]


def test_a_reader_is_refused_every_write(make_agent, six_writes):
    reader = make_agent(**{"*": "read"})
    with nothing_written():
        responses = six_writes(reader)
    operations = ["create", "update", "delete", "delete", "create", "update"]
    assert [refusal(each) for each in responses] == [
        {"part": "operation", "refused": [operation], "allowed": ["read"]} for operation in operations
    ]


def test_every_operation_allows_every_write(make_agent, six_writes):
    responses = six_writes(make_agent(**{"*": "read,create,update,delete"}))
    assert [each.status_code for each in responses] == [201, 200, 200, 200, 201, 200]


def test_a_write_needs_read(make_agent):
    agent = make_agent(**{"*": "create"})
    assert agent.list(f"{SHOP}/types") == []
    with nothing_written():
        response = agent.post(f"{SHOP}/types/product/entries", data={"name": "Cup"})
    assert refusal(response) == {"part": "operation", "refused": ["read"], "allowed": ["create"]}
    assert "A write needs `read`" in response.json()["detail"]


def test_a_field_grant_allows_its_field_and_leaves_other_types_whole(price_bot, mug):
    whole = ok(price_bot.get(mug))
    answer = ok(price_bot.put(mug, **whole | {"data": whole["data"] | {"price": 14}}))
    assert (answer["changed"], answer["data"]["name"], answer["version"]) == (["price"], "Mug", 2)
    assert answer["updated_by"] == {"kind": "agent", "name": "price-bot"}
    assert price_bot.create("product", price=3)["data"] == {"price": 3}
    assert price_bot.update(price_bot.create("category", name="A"), name="B")["data"] == {"name": "B"}
    assert ok(price_bot.put(f"{SHOP}/types/category", **revised(price_bot, "category")))["revision"] == 2


def test_a_field_grant_refuses_every_other_field(price_bot, mug):
    with nothing_written():
        responses = [
            price_bot.put(mug, data=mug["data"] | {"name": "Cup"}),
            price_bot.put(mug, data={"sku": "MUG", "price": 14}),
            price_bot.post(f"{SHOP}/types/product/entries", data={"name": "Cup", "price": 3}),
        ]
    assert [refusal(each) for each in responses] == [
        {"part": "fields", "refused": ["name"], "allowed": ["price"]}
    ] * 3
    assert responses[0].json() == {
        "type": "urn:remit:problem:agent_scope_denied",
        "status": 403,
        "code": "agent_scope_denied",
        "title": "Outside this credential's scope",
        "detail": "This credential may not change `name` on `product`. It may change: `price`.",
        "part": "fields",
        "content_type": "product",
        "refused": ["name"],
        "allowed": ["price"],
    }


def test_a_field_grant_refuses_the_definition(price_bot):
    definition = revised(price_bot, "product")
    with nothing_written():
        response = price_bot.put(f"{SHOP}/types/product", **definition)
    assert refusal(response) == {"part": "definition", "refused": ["product"], "allowed": ["category"]}


def test_an_old_base_never_brings_an_old_value_back(price_bot, editor, mug):
    editor.update(mug, name="Big mug")
    answer = ok(price_bot.put(mug, data=mug["data"] | {"price": 14}))
    assert (answer["data"]["name"], answer["data"]["price"], answer["changed"]) == ("Big mug", 14, ["price"])


def test_the_second_writer_of_a_field_gets_a_conflict(price_bot, editor, mug):
    ok(editor.patch(mug, data={"price": 13}))
    with nothing_written():
        conflict = problem(price_bot.patch(mug, data={"price": 14}), 409, "version_conflict")
    assert (conflict["fields"], conflict["current_version"]) == (["price"], 2)


def test_people_pass_every_scope_check(editor, six_writes):
    assert [each.status_code for each in six_writes(editor)] == [201, 200, 200, 200, 201, 200]
