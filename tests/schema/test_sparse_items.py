"""A long list of items costs what they hold, however many fields each could have."""

from cms.schema.field import FieldList, load_fields
from cms.schema.parse_definition import parse_definition
from cms.schema.values import missing_required
from tests.api_client import ok
from tests.change_sets import carry_out


def test_the_fields_of_a_group_are_not_walked_for_each_item(editor, monkeypatch):
    inner = [{"name": f"f{n}", "kind": "text"} for n in range(3)]
    editor.define("table", {"name": "rows", "kind": "group", "many": True, "fields": inner})
    walks = []
    monkeypatch.setattr(
        FieldList, "__iter__", lambda self: walks.append(1) or tuple.__iter__(self), raising=False
    )
    rows = [{"f2": "b", "f0": "a"}] * 1000
    published = carry_out(editor, {"op": "create", "type": "table", "data": {"rows": rows}})
    shown = ok(editor.get({"id": published["operations"][0]["entry"]}))["data"]["rows"]
    assert shown == rows
    assert list(shown[0]) == ["f0", "f2"]
    assert 0 < len(walks) < len(rows)


def test_a_required_field_is_missed_in_any_item_and_named_once():
    text = {"name": "text", "kind": "text", "required": True}
    link = {"name": "link", "kind": "group", "fields": [text]}
    blocks = [{"name": "quote", "fields": [text, link]}, {"name": "rule", "fields": []}]
    document = {"name": "page", "fields": [{"name": "body", "kind": "blocks", "blocks": blocks}]}
    fields = load_fields(parse_definition(document, None, ["en"]))
    words, group = fields[0].blocks["quote"].fields

    def missing(*quotes):
        body = [{"type": "rule", "data": {}}, *({"type": "quote", "data": each} for each in quotes)]
        return list(missing_required(fields, {fields[0].id: body}, "en"))

    assert missing({words.id: "a"}) == []
    assert missing({words.id: "a"}, {words.id: ""}) == missing({}, {}) == ["body.text"]
    assert missing({words.id: "a", group.id: {}}) == ["body.link.text"]
