import jsonschema_rs
import pytest

from tests.api_client import SHOP, faults, nothing_written, ok

GROUP = {"fields": [{"name": "width", "kind": "integer"}, {"name": "unit", "kind": "text", "default": "cm"}]}
BLOCKS = {"blocks": [{"name": "quote", "fields": [{"name": "text", "kind": "markdown"}]}]}
# A kind's settings, a value that is kept exactly, and values that are refused.
KINDS = {
    "text": ({"max_length": 9}, " a\r\né🙂 ", [1, "0123456789", ["a"]]),
    "markdown": ({}, "# A\r\n\n<script>", [True]),
    "html": ({}, "<p onclick=x>&amp;", [{}]),
    "slug": ({}, "blue-mug_2", ["a b", "", "a/b"]),
    "url": (
        {},
        "https://example.com/a?b=c#d",
        ["javascript:alert(1)", "example.com", "http://a b", "http://[", "http://a:x"],
    ),
    "email": ({}, "name@example.com", ["name", "a@b\n.com"]),
    "integer": ({"min": -1}, 2**53 - 1, [1.5, "1", True, -2]),
    "decimal": ({"places": 2, "max": 1e13}, 1234567890123.07, [0.001, "1.5", False, 2e13]),
    "boolean": ({}, False, [0, "true"]),
    "date": ({}, "2024-02-29", ["2023-02-29", "20240229", "2024-02-29T00:00:00Z", 5]),
    "datetime": (
        {},
        "2024-02-29T23:30:00.5+02:00",
        ["2024-02-29", "2024-02-29T10:00:00", "0001-01-01T00:00:00+05:00"],
    ),
    "choice": ({"choices": ["S", "M"]}, "M", ["m", ["S"]]),
    "group": (GROUP, {"width": 3, "unit": "mm"}, [{"depth": 1}, {"width": "3"}, "wide"]),
    "json": ({}, {"z": [1, None, {"a": None}], "a": 1e300}, []),
}


def validator(caller, name):
    return jsonschema_rs.validator_for(ok(caller.get(f"{SHOP}/types/{name}/schema")), validate_formats=True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_keeps_what_fits_and_refuses_the_rest(editor, kind):
    settings, good, bad = KINDS[kind]
    shapes = {"one": {}, "several": {"many": True}, "translated": {"localized": True}}
    editor.define(
        "sample", *({"name": name, "kind": kind} | settings | shape for name, shape in shapes.items())
    )
    data = {"one": good, "several": [good, good], "translated": {"de": good}}
    entry = editor.create("sample", **data)

    assert repr(editor.data(entry)) == repr(data)
    assert ok(editor.put(entry, **ok(editor.get(entry))))["changed"] == []
    validator(editor, "sample").validate(data)
    with nothing_written():
        for value in bad:
            found = faults(
                editor.put(entry, data={"one": value, "several": [good, value], "translated": {"en": value}})
            )
            assert [path.split(".")[:2] for path in found] == [["data", name] for name in shapes], value


def test_blocks_are_a_list_of_typed_items(editor):
    editor.define("sample", {"name": "body", "kind": "blocks", **BLOCKS})
    data = {"body": [{"type": "quote", "data": {"text": "Hi"}}]}
    entry = editor.create("sample", **data)
    assert entry["data"] == data
    validator(editor, "sample").validate(data)
    wrong = [{"type": "poem"}, {"type": "quote", "data": {"txt": ""}}, {"text": "Hi"}]
    assert list(faults(editor.patch(entry, data={"body": wrong}))) == [
        "data.body.0.type",
        "data.body.1.data.txt",
        "data.body.2",
    ]


def test_a_decimal_is_exact_to_fifteen_digits(editor, mug):
    assert editor.update(mug, cost=0.123456789012345)["data"]["cost"] == 0.123456789012345
    assert "15 digits" in faults(editor.patch(mug, data={"cost": 0.1 + 0.2}))["data.cost"]


def test_a_localized_value_is_an_object_of_the_sites_locales(editor, mug):
    assert "object by locale" in faults(editor.patch(mug, data={"description": "Plain"}))["data.description"]
    assert (
        "no locale `fr`"
        in faults(editor.patch(mug, data={"description": {"fr": "Non"}}))["data.description.fr"]
    )


def test_defaults_fill_only_on_create_and_are_not_the_writers_change(editor, make_agent):
    size = {"name": "size", "kind": "group", **GROUP}
    editor.define("sample", {"name": "stock", "kind": "integer", "default": 0}, size)
    agent = make_agent(sample={"operations": ["read", "create"], "fields": ["size"]})
    entry = agent.create("sample", size={"width": 1})
    assert (entry["data"], entry["changed"]) == ({"stock": 0, "size": {"width": 1, "unit": "cm"}}, ["size"])
    assert editor.update(entry, stock=None, size={"unit": None})["data"] == {"size": {"width": 1}}


def test_the_schema_document_refuses_what_could_not_be_published(editor):
    product = validator(editor, "product")
    assert product.is_valid({"name": "Mug", "price": 0.07})
    for data in (
        {},
        {"name": "Mug", "price": -1},
        {"name": "Mug", "colour": "red"},
        {"name": "Mug", "description": {"fr": ""}},
    ):
        assert not product.is_valid(data)
