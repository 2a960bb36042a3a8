import pytest

from agents.permissions.tool_calls import call_tool
from tests.api_client import SHOP, nothing_written, ok, refusal
from tests.concurrency import at_once


@pytest.fixture
def translator(make_agent):
    return make_agent(product={"operations": ["read", "create", "update"], "locales": ["de"]})


@pytest.fixture
def described(editor, mug):
    return editor.update(mug, description={"en": "A mug"})


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        ({"data": {"description": {"en": "A cup", "de": "Eine Tasse"}}}, "en"),
        ({"data": {"description": None}}, "en"),
        ({"data": {"description": {"en": None}}}, "en"),
        ({"data": {"description": {"en": 5}}}, "en"),
        ({"data": {"price": 1}}, "price"),
        ({"edits": [{"field": "description", "find": "mug", "replace": "cup"}]}, "en"),
    ],
)
def test_other_locales_and_plain_fields_are_refused_by_every_route(translator, described, change, refused):
    expected = {"part": "locales", "refused": [refused], "allowed": ["de"]}
    base = {"base_version": described["version"]} | change
    operation = {"op": "update", "entry": described["id"]} | base
    with nothing_written():
        assert refusal(translator.patch(described, **change)) == expected
        assert refusal(translator.post(f"{SHOP}/change-sets", operations=[operation])) == expected
        result = call_tool(translator.actor, "update_entry", {"id": described["id"]} | base)
    assert expected.items() <= result.document.items()


def test_creating_reverting_and_publishing_are_held_to_the_locales(translator, described):
    publishing = [{"op": "publish", "entry": described["id"]}]
    with nothing_written():
        for response in (
            translator.post(f"{SHOP}/types/product/entries", data={"description": {"en": "New"}}),
            translator.post(described, "/revert", version=1),
            translator.post(f"{SHOP}/change-sets", operations=publishing),
        ):
            assert refusal(response)["part"] == "locales"


def test_other_locales_sent_back_unchanged_are_no_change(translator, described):
    data = described["data"] | {"description": {"en": "A mug", "de": "Ein Becher"}}
    assert ok(translator.put(described, data=data))["changed"] == ["description"]


def test_its_german_and_an_editors_english_written_at_once_both_survive(
    transactional_db, translator, editor, described
):
    answers = at_once(
        lambda: translator.put(
            described, data=described["data"] | {"description": {"en": "A mug", "de": "Becher"}}
        ),
        lambda: editor.patch(described, data={"description": {"en": "A big mug"}}),
    )
    assert [each.status_code for each in answers] == [200, 200]
    assert editor.data(described)["description"] == {"en": "A big mug", "de": "Becher"}
