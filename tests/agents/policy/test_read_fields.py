import pytest

from tests.api_client import SHOP, faults, nothing_written, ok, refusal
from tests.change_sets import SETS, carry_out, redefine

PRODUCT = f"{SHOP}/types/product"


@pytest.fixture
def blinkered(make_agent):
    return make_agent(
        product={"operations": ["read", "update"], "read_fields": ["name", "price"]}, page="read,create"
    )


def test_a_put_leaves_hidden_fields_alone(blinkered, editor, mug):
    editor.update(mug, cost=4)
    seen = ok(blinkered.get(mug))
    assert seen["data"] == {"name": "Mug", "price": 12.5}
    ok(blinkered.put(mug, version=seen["version"], data={"name": "Cup"}))
    assert editor.data(mug) == {"name": "Cup", "sku": "MUG", "cost": 4}


def test_sending_a_hidden_field_is_refused_even_with_its_right_value(blinkered, mug):
    with nothing_written():
        response = blinkered.patch(mug, data={"sku": "MUG"})
    assert refusal(response) == {"part": "fields", "refused": ["sku"], "allowed": ["name", "price"]}


def test_a_hidden_name_gets_the_same_answer_as_a_made_up_one(blinkered, mug):
    def answers(name):
        responses = [
            blinkered.patch(mug, data={name: 1}),
            blinkered.patch(mug, edits=[{"field": name, "find": "a", "replace": "b"}]),
            blinkered.get(mug, fields=name),
            blinkered.get(mug, "/where-used", field=name),
            blinkered.get(f"{PRODUCT}/entries", sort=f"data.{name}"),
            blinkered.get(f"{PRODUCT}/entries", **{f"data.{name}": 1}),
            blinkered.post(f"{SHOP}/types/page/entries", data={"body": f"{{{{fact:{mug['id']}.{name}}}}}"}),
        ]
        assert all(each.status_code in (400, 403) for each in responses)
        return [each.content.decode().replace(name, "NAME") for each in responses]

    assert answers("sku") == answers("ksu")


def test_a_field_added_later_is_hidden_until_granted_and_a_renamed_one_stays_granted(
    blinkered, operator, mug
):
    def change(fields):
        fields["price"] |= {"name": "amount", "renamed_from": "price"}
        fields["margin"] = {"name": "margin", "kind": "decimal"}

    carry_out(operator, redefine(operator, "product", change))
    operator.update(mug, margin=3)
    assert blinkered.data(mug) == {"name": "Mug", "amount": 12.5}


def test_a_hidden_default_is_not_named_when_it_cannot_be_applied(make_agent, operator, editor):
    supplier = editor.create("category", name="Acme")
    hidden = {"name": "supplier", "kind": "reference", "to": ["category"], "default": supplier["id"]}
    operator.define("part", {"name": "name", "kind": "text"}, hidden)
    agent = make_agent(part={"operations": ["read", "create"], "read_fields": ["name"]}, category="read")
    ok(editor.delete(supplier))
    response = agent.post(f"{SHOP}/types/part/entries", data={"name": "Bolt"})
    assert "supplier" not in response.content.decode()
    assert supplier["id"] not in response.content.decode()


def test_a_hidden_default_may_point_at_what_the_agent_cannot_read(make_agent, operator, editor):
    supplier = editor.create("category", name="Acme")
    hidden = {"name": "supplier", "kind": "reference", "to": ["category"], "default": supplier["id"]}
    operator.define("part", {"name": "name", "kind": "text"}, hidden)
    agent = make_agent(part={"operations": ["read", "create"], "read_fields": ["name"]})
    assert editor.data(agent.create("part", name="Bolt"))["supplier"] == supplier["id"]


@pytest.mark.parametrize(
    ("grant", "path", "reason"),
    [
        (
            {"fields": ["cost"], "read_fields": ["name"]},
            "fields",
            "could not write `cost` without reading it",
        ),
        ({"where": {"cost__lt": 5}, "read_fields": ["name"]}, "where.cost__lt", "`cost` is hidden"),
        ({"where": {"cost__lt": 5}, "read_fields": []}, "where.cost__lt", "`cost` is hidden"),
        ({"where": {"prize": 5}}, "where.prize", "Did you mean `price`?"),
        ({"where": {"price": "dear"}}, "where.price", "not a number"),
        ({"where": {"price__near": 5}}, "where.price__near", "Unknown lookup"),
        ({"locales": ["fr"]}, "locales", "Unknown locale `fr`"),
        ({"locales": ["de"], "fields": ["price"]}, "fields", "not localized"),
        ({"read_fields": ["nmae"]}, "read_fields", "Did you mean `name`?"),
    ],
)
def test_a_scope_that_could_not_work_is_refused_with_the_reason(operator, grant, path, reason):
    scope = {"sites": ["shop"], "types": {"product": {"operations": ["read", "update"]} | grant}}
    assert (
        reason
        in faults(operator.post("/credentials", name="bot", scope=scope))[f"scope.types.product.{path}"]
    )


def test_whether_a_hidden_unique_value_is_taken_changes_no_answer(make_agent, editor, mug):
    grant = {"operations": ["read", "delete"], "read_fields": ["name"]}
    agent, restore = make_agent(product=grant), {"op": "restore", "entry": mug["id"]}
    ok(agent.delete(mug))

    def answers():
        with nothing_written():
            return [refusal(agent.post(mug, "/restore")), refusal(agent.post(SETS, operations=[restore]))]

    while_free = answers()
    said = agent.post(mug, "/restore").json()
    assert (said["content_type"], said["allowed"]) == ("product", [])
    assert said["detail"].endswith("Ask someone who may read all of it.")
    twin = editor.create("product", sku="MUG")
    assert answers() == while_free
    ok(editor.delete(twin))
    ok(make_agent(product=grant | {"read_fields": ["sku"]}).post(mug, "/restore"))
