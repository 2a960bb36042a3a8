import pytest

from tests.api_client import SHOP, nothing_written, ok
from tests.form_filling import Form

TYPES = "/admin/sites/shop/types/"


@pytest.fixture
def builder(admin):
    return lambda name: Form(admin.get(f"{TYPES}{name}/"), "type.name")


def row(prefix, **typed):
    return {f"type.fields.{prefix}.{key}": value for key, value in typed.items()}


def definition(editor, name):
    return ok(editor.get(f"{SHOP}/types/{name}"))


def test_saving_an_untouched_type_changes_nothing(editor, builder, workshop):
    editor.define(
        "odd",
        {
            "name": "a",
            "kind": "text",
            "localized": True,
            "default": {"de": "x"},
            "help": " a\r\nb ",
            "label": "A ",
        },
        {"name": "b", "kind": "choice", "many": True, "choices": [" x", "y\nz"], "default": [" x"]},
        {"name": "c", "kind": "json", "default": {"a": None}},
        {"name": "d", "kind": "boolean", "default": False},
        {"name": "e", "kind": "reference", "to": ["product", "category"]},
        {"name": "f", "kind": "decimal", "min": 0.5, "places": 0},
    )
    for name in ("workshop", "product", "odd"):
        with nothing_written():
            assert builder(name).send().status_code == 302


def test_a_type_is_built_without_json(editor, builder):
    builder("new-type").send(
        {
            "type.name": "recipe",
            "type.entity": "on",
            "type.fields": ["N2", "N1", "N3"],
            "type.key_field": "N2",
        }
        | row("N1", name="level", kind="choice", choices="easy\n hard \n", default="easy", max_length="9")
        | row("N2", name="code", kind="integer", min="1", required="on")
        | row("N3", name="steps", kind="blocks", blocks=["N4"])
        | row("N3.blocks.N4", name="use", fields=["N5"])
        | row("N3.blocks.N4.fields.N5", name="tool", kind="reference", to=["product"], many="on")
    )
    tool = {"name": "tool", "kind": "reference", "to": ["product"], "many": True}
    assert definition(editor, "recipe") == {
        "name": "recipe",
        "entity": True,
        "key_field": "code",
        "revision": 1,
        "fields": [
            {"name": "code", "kind": "integer", "min": 1, "required": True, "unique": True},
            {"name": "level", "kind": "choice", "choices": ["easy", "hard"], "default": "easy"},
            {"name": "steps", "kind": "blocks", "blocks": [{"name": "use", "fields": [tool]}]},
        ],
    }


def test_mistakes_stand_in_their_rows_and_what_was_typed_is_kept(builder):
    typed = (
        {"type.name": "recipe", "type.fields": ["N1", "N2", "N3"]}
        | row("N1", name="Bad name", kind="text")
        | row("N2", name="level", kind="choice")
        | row("N3", name="count", kind="integer", min="5", default="1")
    )
    with nothing_written():
        response = builder("new-type").send(typed)
    assert [list(each.errors) for each in response.context["form"].lists["fields"]] == [
        ["name"],
        ["choices"],
        ["default"],
    ]
    assert Form(response, "type.name")["type.fields.N1.name"] == "Bad name"


def test_a_taken_name_is_refused_beside_the_name(builder):
    with nothing_written():
        response = builder("new-type").send({"type.name": "product"})
    assert "already a type" in response.context["form"].errors["name"]


def test_a_harmless_revision_is_saved_at_once(editor, builder):
    builder("category").send({"type.fields": ["name", "N1"]} | row("N1", name="rank", kind="integer"))
    assert [each["name"] for each in definition(editor, "category")["fields"]] == ["name", "rank"]


def test_a_rename_shows_what_it_affects_and_keeps_the_data_through_its_change_set(
    editor, builder, price_bot, mug
):
    with nothing_written():
        response = builder("product").send(row("price", name="amount") | row("name", name="title"))
    for shown in ("is renamed from <code>price</code>", "1 entry affected", "Mug", "price-bot"):
        assert shown in response.text
    opened = Form(response, "type.name").send(do="propose")
    path = f"{SHOP}/change-sets/{opened.url.split('/')[-2]}"
    assert definition(editor, "product")["revision"] == 1
    ok(editor.post(path, "/publish", digest=ok(editor.get(path))["digest"]))
    assert editor.data(mug) == {"title": "Mug", "sku": "MUG", "amount": 12.5}
    assert definition(editor, "product")["title_field"] == "title"


def test_values_that_would_not_fit_are_named(builder, mug):
    response = builder("product").send(row("name", kind="integer"))
    assert "1 stored value would not fit" in response.text


def test_a_revision_made_meanwhile_is_not_overwritten(builder):
    form = builder("category")
    builder("category").send({"type.label": "Shelf"})
    with nothing_written():
        response = form.send({"type.label": "Aisle"})
        assert "someone revised this type" in response.text
        assert Form(response, "type.name").send().status_code == 409
