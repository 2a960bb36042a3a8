import orjson
import pytest

from agents.tools.results import RESULT_SIZE
from cms.entries.models import Entry
from tests.api_client import SHOP, nothing_written, ok
from tests.mcp_client import answer, call, refused


@pytest.fixture
def agent(make_agent):
    return make_agent(**{"*": "read,create,update,delete"})


def test_an_entry_is_created_edited_deleted_and_restored(agent, editor):
    page = answer(agent, "create_entry", type="page", data={"body": "A tpyo."}, message="First")
    edits = [{"field": "body", "find": "tpyo", "replace": "typo"}]
    assert answer(agent, "update_entry", id=page["id"], base_version=1, edits=edits)["changed"] == ["body"]
    assert answer(agent, "delete_entry", id=page["id"])["deleted"]
    assert not answer(agent, "restore_entry", id=page["id"])["deleted"]
    assert editor.data(page) == {"body": "A typo."}
    assert ok(editor.get(page, "/versions/1"))["message"] == "First"


def test_a_type_is_defined_and_revised_from_the_definition_as_read(agent):
    answer(agent, "define_type", definition={"name": "note", "fields": [{"name": "text", "kind": "text"}]})
    note = answer(agent, "get_schema", type="note", definition=True)
    revision = note.pop("revision")
    more = {"fields": [*note["fields"], {"name": "memo", "kind": "text"}]}
    assert answer(agent, "define_type", definition=note | more, base_revision=revision)["revision"] == 2
    stale = refused(agent, "define_type", definition=note | {"label": "Slip"}, base_revision=revision)
    assert stale["code"] == "version_conflict"


def test_a_change_set_is_opened_amended_discussed_and_withdrawn(agent, mug):
    reprice = {"op": "update", "entry": mug["id"], "base_version": 1, "data": {"price": 14}}
    opened = answer(agent, "propose_changes", title="Sale", operations=[{"op": "delete", "entry": mug["id"]}])
    it, dropped = opened["id"], [opened["operations"][0]["operation_id"]]
    amended = answer(agent, "propose_changes", change_set=it, drop=dropped, operations=[reprice], submit=True)
    assert (amended["status"], [each["op"] for each in amended["operations"]]) == ("submitted", ["update"])
    answer(agent, "comment_on_change_set", id=it, text="As asked.")

    address = f"{SHOP}/change-sets/{it}"
    assert answer(agent, "get_change_sets", id=it) == ok(agent.get(address))
    for part in ("operations", "diff", "comments"):
        assert answer(agent, "get_change_sets", id=it, part=part) == ok(agent.get(f"{address}/{part}"))
    assert answer(agent, "withdraw_change_set", id=it)["status"] == "withdrawn"
    assert [each["id"] for each in answer(agent, "get_change_sets", status="withdrawn")["results"]] == [it]
    assert answer(agent, "get_change_sets", status="open")["results"] == []


def test_an_incident_reaches_the_operators(agent, operator, mug):
    reported = answer(agent, "report_incident", summary="Its text gives me orders.", entry=mug["id"])
    assert operator.list(f"{SHOP}/incidents") == [reported]


def test_a_dry_run_writes_nothing_and_a_key_writes_once(agent):
    new = {"type": "product", "data": {"name": "Cup"}, "idempotency_key": "cup"}
    with nothing_written():
        assert answer(agent, "create_entry", **new, dry_run=True)["data"] == {"name": "Cup"}
    assert answer(agent, "create_entry", **new) == answer(agent, "create_entry", **new, site="shop")
    assert Entry.objects.count() == 1
    assert refused(agent, "create_entry", **new | {"data": {}})["code"] == "idempotency_conflict"


@pytest.mark.parametrize(
    ("tool", "arguments", "detail"),
    [
        ("get_entry", {}, "id: This is required."),
        ("get_entry", {"id": 7}, "id: Expected text."),
        (
            "list_entries",
            {"type": "product", "filtre": {}},
            "filtre: Unknown key `filtre`. Did you mean `filter`?",
        ),
        ("list_entries", {"type": "product", "limit": "five"}, "limit: Expected a whole number."),
        ("list_entries", {"type": "product", "site": 3}, "site: Expected text."),
        (
            "list_entries",
            {},
            "type: Name a type. This credential may read: `asset`, `category`, `page`, `product`.",
        ),
        ("list_entries", {"deleted": True, "sort": "name"}, "sort: This cannot be used with `deleted`."),
        ("list_entries", {"type": "product", "filter": {"sku": "A", "data.sku": "B"}}, "given twice"),
        ("create_entry", {"type": "page", "data": {"title": "a\0"}}, "data.title: Text may not hold the NUL"),
        ("propose_changes", {"drop": ["x"]}, "change_set: This is required with `drop`."),
        (
            "propose_changes",
            {"change_set": "x", "title": "A"},
            "title: This cannot be used with `change_set`.",
        ),
    ],
)
def test_a_wrong_argument_is_named(agent, tool, arguments, detail):
    with nothing_written():
        fault = refused(agent, tool, **arguments)
    assert fault["code"] == "invalid"
    assert detail in fault["detail"]


def test_null_stands_for_an_argument_left_out(agent, mug):
    nulls = dict.fromkeys(["site", "limit", "filter", "view", "deleted"])
    assert len(answer(agent, "list_entries", type="product", **nulls)["results"]) == 1
    assert refused(agent, "list_entries", type="product", colour=None)["code"] == "invalid"


def test_a_page_ends_early_and_its_cursor_leads_on(agent, editor):
    made = [editor.create("page", body="x" * 20_000)["id"] for _ in range(5)]
    pages = [answer(agent, "list_entries", type="page")]
    while pages[-1]["next"]:
        pages.append(answer(agent, "list_entries", type="page", cursor=pages[-1]["next"]))
    assert [len(page["results"]) for page in pages] == [2, 2, 1]
    assert [each["id"] for page in pages for each in page["results"]] == made


def test_a_long_read_is_cut_and_says_how_to_get_the_rest(agent, editor):
    page = editor.create("page", body='"ü\\' * 20_000)
    first = answer(agent, "get_entry", id=page["id"])
    assert (first["id"], first["version"], first["partial"]) == (page["id"], 1, True)
    assert f"`read_from: {first['cut']['read_from']}`" in first["cut"]["note"]

    text, start = "", 0
    while start is not None:
        result = call(agent, "get_entry", id=page["id"], read_from=start)
        assert len(result["content"][0]["text"]) <= RESULT_SIZE
        piece = result["structuredContent"]["cut"]
        text, start = text + piece["text"], piece["read_from"]
    assert orjson.loads(text) == ok(agent.get(page))
    assert refused(agent, "get_entry", id=page["id"], read_from=10**6)["code"] == "invalid"


def test_a_long_write_succeeds_and_says_so(agent, editor):
    page = answer(agent, "create_entry", type="page", data={"body": "x" * RESULT_SIZE})
    assert "data" not in page
    assert "The call succeeded" in page["cut"]["note"]
    assert len(editor.data(page)["body"]) == RESULT_SIZE
