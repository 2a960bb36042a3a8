import time

from cms.schema.facts import fact_token
from tests.api_client import nothing_written, ok, problem
from tests.change_sets import at, propose, redefine, update

PRODUCTS = "/delivery/shop/product"


def link(person, change_set):
    return ok(person.post(at(change_set), "/preview"))["token"]


def test_a_preview_shows_the_site_as_the_change_set_would_leave_it(editor, visitor, mug):
    editor.publish(mug)
    editor.publish(editor.create("page", body=fact_token(mug["id"], "price")))
    draft = editor.update(mug, name="Half-written")
    jug = {"op": "create", "type": "product", "data": {"name": "Jug", "sku": "JUG", "price": 13, "cost": 2}}
    preview = link(editor, propose(editor, update(draft, price=14), jug))
    with nothing_written():
        listed = visitor.list(PRODUCTS, sort="data.price", preview=preview)
        assert [each["data"] for each in listed] == [
            {"name": "Jug", "sku": "JUG", "price": 13},
            {"name": "Mug", "sku": "MUG", "price": 14},
        ]
        assert visitor.list("/delivery/shop/page", preview=preview)[0]["data"]["body"] == "14.00"
        assert visitor.get(f"{PRODUCTS}/JUG", preview=preview)["Cache-Control"] == "no-store"
        problem(visitor.get("/delivery/shop/category", preview=preview), 401, "credential_refused")
        problem(visitor.get(f"{PRODUCTS}/none", preview=preview), 404, "not_found")
    assert [each["data"]["price"] for each in visitor.list(PRODUCTS)] == [12.5]


def test_a_preview_shows_a_revised_definition(editor, visitor, mug):
    editor.publish(mug)
    rename = redefine(
        editor, "product", lambda fields: fields["price"].update(name="eur", renamed_from="price")
    )
    assert visitor.data(f"{PRODUCTS}/MUG", preview=link(editor, propose(editor, rename)))["eur"] == 12.5
    assert visitor.data(f"{PRODUCTS}/MUG")["price"] == 12.5


def test_only_a_person_makes_a_link_and_it_ends(editor, visitor, price_bot, mug, monkeypatch):
    change_set = propose(price_bot, update(editor.publish(mug), price=14))
    problem(price_bot.post(at(change_set), "/preview"), 403, "agent_review_denied")
    preview = link(editor, change_set)
    problem(visitor.get(PRODUCTS, preview=preview.replace(".", ".9")), 401, "credential_refused")
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + 25 * 3600)  # noqa: B008
        assert (
            "expired" in problem(visitor.get(PRODUCTS, preview=preview), 401, "credential_refused")["detail"]
        )
    editor.update(mug, price=99)
    problem(visitor.get(PRODUCTS, preview=preview), 409, "wrong_status")
    ok(price_bot.post(at(change_set), "/withdraw"))
    assert "withdrawn" in problem(visitor.get(PRODUCTS, preview=preview), 401, "credential_refused")["detail"]
