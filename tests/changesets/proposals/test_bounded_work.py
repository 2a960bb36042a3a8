"""A small request cannot ask for a great deal of work."""

import pytest

from cms import wording
from cms.core import limits
from tests.api_client import SHOP, nothing_written, problem
from tests.change_sets import SETS, at, propose, release, update


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "REPEATED_BYTES", 50_000)


def retitles(page, count):
    return [update(page, title=f"Title {n}") | {"base_version": "latest"} for n in range(count)]


def test_many_operations_on_one_large_entry_are_refused(editor, small_allowance):
    page = editor.create("page", body="x" * 20_000)
    propose(editor, *retitles(page, 8))
    with nothing_written():
        assert problem(editor.post(SETS, operations=retitles(page, 9)), 413, "too_large")["index"] == 8


def test_an_entry_that_grows_under_many_operations_stops_the_set(editor, small_allowance):
    page = editor.create("page", body="x")
    change_set = propose(editor, *retitles(page, 20))
    editor.update(page, body="x" * 20_000)
    assert editor.get(at(change_set)).json()["conflicts"][0]["code"] == "too_large"
    problem(release(editor, change_set), 413, "too_large")


def test_a_large_default_is_not_filled_without_end(editor, small_allowance):
    editor.define("note", {"name": "text", "kind": "text", "default": "x" * 20_000})
    creates = [{"op": "create", "type": "note", "data": {}}] * 3
    assert problem(editor.post(SETS, operations=creates), 413, "too_large")["index"] == 2


def test_defaults_inside_a_list_stop_at_the_size_of_an_entry(editor, monkeypatch):
    inner = {"name": "text", "kind": "text", "default": "x" * 500_000}
    editor.define("note", {"name": "rows", "kind": "group", "many": True, "fields": [inner]})
    # The last check comes only after all of it has been built.
    monkeypatch.setattr("cms.entries.writing.batch.check_stored_size", lambda *_: pytest.fail("Too late."))
    response = editor.post(f"{SHOP}/types/note/entries", data={"rows": [{}] * 10})
    assert problem(response, 413, "too_large")["limit"] == limits.ENTRY_BYTES


def test_only_the_first_mistakes_of_a_request_get_the_nearest_name(editor, mug, monkeypatch):
    searches = []
    monkeypatch.setattr(wording, "get_close_matches", lambda *_, **__: searches.append(1))
    operations = [update(mug, prize=1), update(mug) | {"dta": {}}] * 100
    assert len(problem(editor.post(SETS, operations=operations), 400, "invalid")["errors"]) == 200
    assert len(searches) == wording.SUGGESTIONS_PER_REQUEST


def test_inlined_facts_stop_at_the_size_of_an_answer(editor, monkeypatch):
    monkeypatch.setattr(limits, "ANSWER_BYTES", limits.ENTRY_BYTES + 1000)
    product = editor.create("product", name="x" * 200)
    page = editor.create("page", body=f"{{{{fact:{product['id']}.name}}}}" * 10)
    problem(editor.get(page, "/resolved"), 413, "too_large")
