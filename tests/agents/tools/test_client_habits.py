"""Arguments as real clients spell them, and results as they pass them on."""

import json

import pytest

from agents.tools.results import RESULT_SIZE, ToolResult
from cms.core.errors import FieldError, Invalid
from tests.api_client import nothing_written
from tests.mcp_client import answer, call, refused


@pytest.fixture
def agent(make_agent):
    return make_agent(**{"*": "read,create,update,delete"})


def test_each_spelling_of_a_read_gives_what_the_plain_one_gives(agent, editor, mug):
    editor.create("product", name="Jug", price=30)
    unused = [
        "site",
        "cursor",
        "sort",
        "search",
        "status",
        "view",
        "locale",
        "fields",
        "expand",
        "filter",
        "limit",
    ]
    for spelled, plain in [
        ({"limit": "1"}, {"limit": 1}),
        ({"limit": 1.0}, {"limit": 1}),
        ({"limit": " 1.0"}, {"limit": 1}),
        ({"count": "true"}, {"count": True}),
        ({"count": "True", "deleted": "false"}, {"count": True}),
        ({"filter": '{"price__gte": 20}'}, {"filter": {"price__gte": 20}}),
        ({"fields": '["name"]'}, {"fields": ["name"]}),
        ({"fields": "name"}, {"fields": ["name"]}),
        ({"fields": "[]", "limit": "null"}, {}),
        *((dict.fromkeys(unused, empty), {}) for empty in ("", [], {})),
    ]:
        got, expected = (answer(agent, "list_entries", type="product", **each) for each in (spelled, plain))
        assert got == expected, spelled


def test_text_stays_text_and_an_empty_replacement_deletes(agent, editor):
    page = editor.create("page", body="5 [1] true")
    edits = [{"field": "body", "locale": "", "find": find, "replace": ""} for find in ("5", "[1]")]
    answer(
        agent, "update_entry", id=page["id"], base_version="1", data="", edits=json.dumps(edits), message="{"
    )
    assert editor.data(page)["body"].strip() == "true"


def test_operations_are_read_the_same_way_and_null_in_data_still_clears(agent, editor, mug):
    jug = editor.create("product", name="Jug")
    blank = dict.fromkeys(
        ["type", "id", "data", "edits", "version", "base_version", "message", "target", "mode"]
    )
    operations = [
        blank | {"op": "update", "entry": mug["id"], "base_version": "1", "data": '{"price": null}'},
        json.dumps(blank | {"op": "delete", "entry": jug["id"], "data": {}}),
    ]
    made = answer(agent, "propose_changes", title="Tidy", operations=json.dumps(operations), change_set="")
    plain = [
        {"op": "update", "entry": mug["id"], "base_version": 1, "data": {"price": None}},
        {"op": "delete", "entry": jug["id"]},
    ]
    same = answer(agent, "propose_changes", title="Tidy", operations=plain)
    own = {"operation_id": None, "created_at": None}
    assert [each | own for each in made["operations"]] == [each | own for each in same["operations"]]


def test_a_dry_run_in_words_writes_nothing(agent):
    with nothing_written():
        answer(agent, "create_entry", type="product", data='{"name": "Cup"}', dry_run="true")


def test_what_has_no_one_meaning_is_refused_by_name(agent, mug):
    update = {"id": mug["id"], "base_version": 1}
    for arguments, detail in [
        ({"base_version": 1.5}, "base_version: Expected a whole number, or `latest`."),
        ({"base_version": True}, "base_version: Expected a whole number, or `latest`."),
        ({"dry_run": "perhaps"}, "dry_run: Expected true or false."),
        ({"dry_run": 0}, "dry_run: Expected true or false."),
        ({"data": '{"price": 1'}, "data: Malformed JSON at line 1"),
        ({"data": '{"price": 1, "price": 2}'}, "data: Duplicate key `price`"),
        ({"data": '{"name": "\\u0000"}'}, "data.name: Text may not hold the NUL"),
        ({"data": {"name": 5}}, "data.name: "),
        ({"data": '{"price": "5"}'}, "data.price: "),
    ]:
        with nothing_written():
            assert refused(agent, "update_entry", **update | arguments)["detail"].startswith(detail)
    dropped = {"op": "delete", "entry": mug["id"], "data": {"price": 1}}
    assert (
        "Unknown key `data`" in refused(agent, "propose_changes", title="A", operations=[dropped])["detail"]
    )


def test_the_scope_is_asked_first_and_sees_what_a_string_holds(price_bot, mug):
    assert refused(price_bot, "create_entry", type="page", data="{")["code"] == "agent_scope_denied"
    renaming = {"id": mug["id"], "base_version": "1", "data": '{"name": "A"}'}
    assert refused(price_bot, "update_entry", **renaming)["refused"] == ["name"]


def test_the_text_of_a_refusal_holds_all_of_it(agent):
    result = call(agent, "create_entry", type="product", data={f"x{n}": 1 for n in range(8)})
    members = json.loads(result["content"][0]["text"].rpartition("\n")[2])
    assert members == {"code": "invalid", "errors": result["structuredContent"]["errors"]}
    assert len(members["errors"]) >= 8


def test_a_long_refusal_is_cut_and_says_so():
    errors = [FieldError(f"operations.{n}", "This is required.") for n in range(4000)]
    text = ToolResult.of_problem(Invalid(errors, current="x" * RESULT_SIZE)).text
    assert len(text) < RESULT_SIZE
    assert json.loads(text.rpartition("\n")[2])["cut"] == {
        "errors": "These are the first 500 of 4000.",
        "current": "This is too long to show.",
    }


def test_a_problem_has_a_type_for_its_title(agent):
    assert refused(agent, "get_entry")["type"] == "urn:remit:problem:invalid"
    assert agent.get("/nowhere").json()["type"] == "urn:remit:problem:not_found"
