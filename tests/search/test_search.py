import pytest

from cms.entries.actions import write_entries
from cms.entries.writes import Create
from tests.api_client import SHOP, faults, ok, refusal
from tests.change_sets import carry_out, redefine


def found(caller, q, **query):
    return [each["title"] for each in caller.list(f"{SHOP}/search", q=q, **query)]


def test_every_word_must_occur_in_some_field_and_titles_rank_first(editor):
    editor.create(
        "page", title="Care", body="Wash the **stoneware** mug by hand, and [dry](http://x.test/towel) it."
    )
    editor.create("product", name="Stoneware mug", description={"de": "Spülmaschinenfest"})
    assert found(editor, "STONE mug", limit=1) == ["Stoneware mug", "Care"]
    assert found(editor, "mug spulmaschinen") == ["Stoneware mug"]
    assert found(editor, "mug", type="page") == ["Care"]
    assert found(editor, "mug jug") == found(editor, "towel") == []
    page = ok(editor.get(f"{SHOP}/search", q="wash", count="true"))
    assert (page["count"], page["results"][0]["field"]) == (1, "body")
    assert page["results"][0]["snippet"] == "Wash the stoneware mug by hand, and dry it."


def test_text_without_spaces_is_found(editor):
    editor.create("page", title="ja", body="東京都の陶器マグカップです")
    editor.create("page", title="other", body="京都と東京")
    assert found(editor, "東京都") == found(editor, "マグ") == found(editor, "す") == ["ja"]
    assert sorted(found(editor, "京都")) == ["ja", "other"]


@pytest.mark.parametrize("q", ['"mug', "mug*", "-mug", "mug:* & !", "(mug')", "mug\\", "%mug_", "^mug"])
def test_search_text_is_never_syntax(editor, mug, q):
    assert found(editor, q) == ["Mug"]


def test_a_query_without_words_finds_nothing_and_a_bad_one_is_refused(editor, mug):
    assert found(editor, "*") == found(editor, "mug OR jug") == []
    for q in ("", "x" * 201, " ".join("abcdefghijklmnopq")):
        assert "q" in faults(editor.get(f"{SHOP}/search", q=q))


def test_the_index_follows_drafts_live_and_deletion(editor, mug):
    editor.publish(mug)
    editor.update(mug, name="Beaker", sku="B")
    assert (found(editor, "beaker"), found(editor, "mug")) == (["Beaker"], [])
    assert (found(editor, "beaker", view="live"), found(editor, "mug", view="live")) == ([], ["Mug"])
    ok(editor.delete(mug))
    assert found(editor, "beaker") == found(editor, "mug", view="live") == []
    ok(editor.post(mug, "/restore"))
    assert found(editor, "beaker") == ["Beaker"]


def test_a_retyped_field_is_indexed_again(editor, mug):
    editor.update(mug, cost=731)
    carry_out(editor, redefine(editor, "product", lambda fields: fields["cost"].update(kind="text")))
    assert found(editor, "731") == ["Mug"]


def test_hidden_types_and_fields_are_neither_searched_nor_quoted(editor, make_agent):
    editor.create("product", name="Mug", description={"en": "A mug from a secret supplier"})
    editor.create("page", title="Secret mug plans")
    agent = make_agent(product={"operations": ["read"], "read_fields": ["name"]})
    assert found(agent, "secret") == agent.list(f"{SHOP}/types/product/entries", q="secret") == []
    assert [each["snippet"] for each in agent.list(f"{SHOP}/search", q="mug")] == ["Mug"]
    assert refusal(agent.get(f"{SHOP}/search", q="mug", type="page"))["part"] == "type"


def test_q_narrows_a_filtered_and_sorted_list(editor):
    for name, price in (("Blue mug", 9), ("Red mug", 14), ("Tall mug", 12), ("Jug", 30)):
        editor.create("product", name=name, price=price)
    listed = editor.list(
        f"{SHOP}/types/product/entries", q="mug", sort="data.price", **{"data.price__gte": 10}
    )
    assert [each["data"]["name"] for each in listed] == ["Tall mug", "Red mug"]


def test_the_end_of_a_very_long_text_is_found(editor, shop):
    body = " ".join(f"word{number:06}" for number in range(120_000))
    write_entries(editor.actor, shop, [Create("page", {"title": "Long", "body": body})])
    assert found(editor, "word119999 word000001") == ["Long"]
