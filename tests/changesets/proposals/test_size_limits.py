"""A change set cannot ask for more than so much work."""

import pytest

from cms.core import limits
from tests.api_client import nothing_written, ok, problem
from tests.change_sets import SETS, at, carry_out, propose, release, update


@pytest.fixture
def pages(editor, monkeypatch):
    """The limit has room for two of them."""
    monkeypatch.setattr(limits, "TOUCHED_BYTES", 25_000)
    return [editor.publish(editor.create("page", body="x" * 10_000)) for _ in range(3)]


def retitles(pages):
    return [update(page, title="New") for page in pages]


def test_the_operation_that_passes_the_limit_is_refused_even_in_a_later_request(editor, pages):
    change_set = propose(editor, *retitles(pages[:2]))
    with nothing_written():
        assert problem(editor.post(SETS, operations=retitles(pages)), 413, "too_large")["index"] == 2
        problem(editor.post(at(change_set), "/operations", operations=retitles(pages[2:])), 413, "too_large")


def test_old_versions_that_operations_name_count_too(editor, pages):
    versions = [editor.update(pages[0], title=title) for title in "ab"]
    propose(editor, update(versions[1], body="y"))
    problem(editor.post(SETS, operations=[update(versions[0], body="y")]), 413, "too_large")


def test_entries_that_grow_under_a_set_stop_it(editor, pages):
    change_set = propose(editor, *retitles(pages[:2]))
    editor.update(pages[1], body="y" * 10_000)
    assert [each["code"] for each in ok(editor.get(at(change_set)))["conflicts"]] == ["too_large"]
    problem(release(editor, change_set), 413, "too_large")


def test_hidden_fields_do_not_count_or_the_refusal_would_measure_them(make_agent, pages):
    def agent(*read_fields):
        return make_agent(page={"operations": ["read", "update"], "read_fields": list(read_fields)})

    propose(agent("title"), *retitles(pages))
    problem(agent("title", "body").post(SETS, operations=retitles(pages)), 413, "too_large")


def test_list_items_add_up_across_operations_and_requests(editor, monkeypatch):
    monkeypatch.setattr(limits, "ITEMS_PER_CHANGE_SET", 5)
    two, one = ({"op": "create", "type": "product", "data": {"tags": tags}} for tags in (["a", "b"], ["a"]))
    change_set = propose(editor, two, two)
    with nothing_written():
        problem(editor.post(at(change_set), "/operations", operations=[two]), 413, "too_large")
    assert editor.post(at(change_set), "/operations", operations=[one]).json()["operation_count"] == 3


def test_a_revert_has_no_such_limit(editor, pages, monkeypatch):
    published = carry_out(editor, *retitles(pages[:2]))
    monkeypatch.setattr(limits, "TOUCHED_BYTES", 1)
    ok(release(editor, ok(editor.post(at(published), "/revert"), 201)))
    assert "title" not in editor.data(pages[1], view="live")
