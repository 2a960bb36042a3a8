import pytest
from hypothesis import given
from hypothesis import strategies as st

from cms.editing.form.text_merge import merge_texts
from tests.api_client import nothing_written
from tests.change_sets import propose, release, update
from tests.form_filling import Form

BASE = "A blue mug.\r\nIt holds tea adn coffee."


@pytest.mark.parametrize(
    ("keep", "saved"),
    [
        (None, "A red mug.\r\nIt holds tea and coffee."),
        ("only-mine", "A red mug.\r\nIt holds tea adn coffee."),
        ("theirs", "A blue mug.\r\nIt holds tea and coffee."),
    ],
)
def test_edits_to_different_words_of_one_text_can_both_be_kept(editor, form_of, make_agent, mug, keep, saved):
    editor.update(mug, description={"en": BASE})
    form = form_of(mug)
    make_agent(product="read,update").update(mug, description={"en": BASE.replace("adn", "and")})
    with nothing_written():
        response = form.send({"data.description.en": BASE.replace("blue", "red")})
    assert response.status_code == 409
    Form(response, "base_version").send({"keep.data.description.en": keep} if keep else {})
    assert editor.data(mug)["description"] == {"en": saved}


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("one TWO three", "one 2 three", None),
        ("one two three four", "one two three five", None),
        ("one three", "one TWO three", None),
        ("ONE two three", "ONE two THREE", "ONE two THREE"),
        ("zero one two three", "one two three four", "zero one two three four"),
    ],
)
def test_only_edits_that_do_not_touch_are_joined(mine, theirs, both):
    assert merge_texts("one two three", mine, theirs) == merge_texts("one two three", theirs, mine) == both


@pytest.mark.parametrize(
    ("base", "mine", "theirs"),
    [
        ("We sell the the best mugs.", "We stock the best mugs.", "We sell the best mugs."),
        ("We sell the the the best.", "We stock the the best.", "We sell the the best."),
        ("Price 12.50 now", "Price 13.50 now", "Price 12.99 now"),
        ("See https://a.example/x", "See https://b.example/x", "See https://a.example/y"),
    ],
)
def test_joining_makes_no_word_or_number_that_neither_wrote(base, mine, theirs):
    assert merge_texts(base, mine, theirs) is merge_texts(base, theirs, mine) is None


def test_what_is_typed_on_the_conflict_page_survives_keeping_mine(editor, form_of, make_agent, mug):
    editor.update(mug, description={"en": BASE + " It is big."})
    form = form_of(mug)
    make_agent(product="read,update").update(
        mug, description={"en": BASE.replace("adn", "and") + " It is big."}
    )
    shown = Form(
        form.send({"data.description.en": BASE.replace("blue", "red") + " It is big."}), "base_version"
    )
    typed = shown.inputs["data.description.en"][0] + " Buy two."
    shown.send({"keep.data.description.en": "only-mine", "data.description.en": typed})
    assert editor.data(mug)["description"] == {"en": BASE.replace("blue", "red") + " It is big. Buy two."}


@given(*[st.text("ab \n.", max_size=30)] * 2)
def test_an_edit_joined_with_none_or_with_itself_is_that_edit(base, edited):
    assert merge_texts(base, edited, base) == merge_texts(base, edited, edited) == edited


def test_the_form_names_the_unfinished_change_sets_that_touch_the_entry(editor, form_of, price_bot, live_mug):
    other = editor.create("product", name="Cup")
    proposed = propose(price_bot, update(live_mug, price=14))
    assert [each.id for each in form_of(live_mug).response.context["touched_by"]] == [proposed["id"]]
    assert "would change this entry too" not in form_of(other).response.text
    release(editor, proposed)
    assert "would change this entry too" not in form_of(live_mug).response.text
