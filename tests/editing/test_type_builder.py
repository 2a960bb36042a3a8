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


def test_a_fields_numbers_are_in_the_persons_convention(admin, editor, builder):
    admin.defaults["HTTP_ACCEPT_LANGUAGE"] = "de"
    editor.define("parcel", {"name": "kilos", "kind": "decimal", "min": 0.125, "default": 1.125})
    form = builder("parcel")
    assert [form[f"type.fields.kilos.{key}"] for key in ("min", "default")] == ["0,125", "1,125"]
    with nothing_written():
        assert form.send().status_code == 302
        assert "could be read in two ways" in form.send(row("kilos", max="1.250")).text
    form.send(row("kilos", min="0,5", max="1.250,5", default="2,5"))
    [kilos] = definition(editor, "parcel")["fields"]
    assert (kilos["min"], kilos["max"], kilos["default"]) == (0.5, 1250.5, 2.5)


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


def propose(response, **more):
    opened = Form(response, "type.name").send(more, do="propose")
    return f"{SHOP}/change-sets/{opened.url.split('/')[-2]}"


def publish(editor, path):
    return editor.post(path, "/publish", digest=ok(editor.get(path))["digest"])


def test_a_new_type_can_refer_to_itself(editor, builder):
    form = builder("new-type")
    form.send(
        {"type.name": "node", "type.fields": ["N1"]}
        | row("N1", name="up", kind="reference", to=["this-type"])
    )
    assert definition(editor, "node")["fields"][0]["to"] == ["node"]


def test_only_a_type_that_never_had_an_entry_is_changed_at_once(editor, builder):
    assert builder("product").send(row("price", name="amount")).status_code == 302
    ok(editor.delete(editor.create("product", amount=1)))
    with nothing_written():
        response = builder("product").send(row("amount", name="sum"))
    assert "could lose or change data" in response.text


def test_renamed_blocks_keep_their_items_also_when_swapped_and_reverted(editor, builder):
    blocks = [{"name": "quote", "fields": [{"name": "text", "kind": "text"}]}, {"name": "rule", "fields": []}]
    editor.define("story", {"name": "body", "kind": "blocks", "blocks": blocks})
    body = [{"type": "quote", "data": {"text": "Hi"}}, {"type": "rule", "data": {}}]
    story = editor.create("story", body=body)
    path = propose(
        builder("story").send(row("body.blocks.quote", name="rule") | row("body.blocks.rule", name="line"))
    )
    ok(publish(editor, path))
    assert editor.data(story)["body"] == [
        {"type": "rule", "data": {"text": "Hi"}},
        {"type": "line", "data": {}},
    ]
    with nothing_written():
        assert builder("story").send().status_code == 302
    ok(publish(editor, f"{SHOP}/change-sets/{ok(editor.post(path, '/revert'), 201)['id']}"))
    assert editor.data(story)["body"] == body


def test_a_waiting_revision_outlasts_a_new_help_text_and_keeps_it(editor, builder, mug):
    path = propose(builder("product").send(row("price", name="amount")))
    assert builder("product").send(row("price", help="With tax.")).status_code == 302
    ok(publish(editor, path))
    assert {each["name"]: each.get("help") for each in definition(editor, "product")["fields"]}[
        "amount"
    ] == "With tax."


def test_a_revision_that_would_void_a_waiting_set_asks_first(editor, builder, mug):
    path = propose(builder("product").send(row("price", name="amount")))
    with nothing_written():
        response = builder("product").send(row("name", max_length="300"))
    assert "Revise the type Product" in response.text
    assert Form(response, "type.name").send({"despite": path.split("/")[-1]}).status_code == 302
    assert publish(editor, path).status_code == 409


def test_a_default_fills_what_is_empty_and_publishes_nothing_else(editor, builder):
    editor.define("note", {"name": "text", "kind": "text"}, {"name": "tone", "kind": "text"})
    draft, live, edited, own = notes = [editor.create("note", text="a") for _ in range(4)]
    for each in notes[1:]:
        ok(editor.post(each, "/publish", version=1))
    ok(editor.patch(edited, base_version=1, data={"text": "b"}))
    ok(editor.patch(own, base_version=1, data={"tone": "loud"}))
    typed = {"type.fields": ["text", "tone", "N1"]} | row("tone", required="on", default="calm")
    typed |= row("N1", name="rank", kind="integer", required="on", default="3")
    ok(publish(editor, propose(builder("note").send(typed))))
    filled = {"text": "a", "tone": "calm", "rank": 3}
    assert [editor.data(each) for each in notes] == [
        filled,
        filled,
        filled | {"text": "b"},
        filled | {"tone": "loud"},
    ]
    assert [ok(editor.get(each, view="live"))["data"] for each in notes[1:]] == [filled] * 3
    assert [ok(editor.get(each))["status"] for each in (draft, live)] == ["draft", "live"]
