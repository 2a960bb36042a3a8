"""`ne`, `stale`, and one step through a reference."""

import pytest

from tests.api_client import SHOP, faults, ok
from tests.change_sets import carry_out
from tests.mcp_client import answer

PRODUCTS, PAGES = f"{SHOP}/types/product/entries", f"{SHOP}/types/page/entries"


def names(caller, query):
    return " ".join(each["data"]["name"] for each in caller.list(PRODUCTS, limit=1, **query))


@pytest.fixture
def stock(editor):
    kitchen, garden = (editor.create("category", name=name) for name in ("Kitchen", "Garden"))
    return {
        "kitchen": kitchen,
        "garden": garden,
        "mug": editor.create("product", name="Mug", price=5, tags=["a", "b"], category=kitchen["id"]),
        "pot": editor.create("product", name="Pot", price=3, tags=["b"], category=kitchen["id"]),
        "hoe": editor.create("product", name="Hoe", price=5, category=garden["id"]),
        "box": editor.create("product", name="Box"),
    }


def test_ne_and_references_select_what_they_say(editor, stock):
    cases = {
        (("data.price__ne", "5"),): "Pot Box",
        (("data.tags__ne", "a"),): "Pot Hoe Box",
        (("data.category.name", "Kitchen"),): "Mug Pot",
        (("data.category.name__ne", "Kitchen"),): "Hoe",
        (("data.category.name", "Kitchen"), ("sort", "data.price")): "Pot Mug",
        (("data.category.name__contains", "en"), ("data.price", "5"), ("q", "hoe")): "Hoe",
    }
    assert {case: names(editor, dict(case)) for case in cases} == cases
    editor.create("page", featured=[stock["mug"]["id"], stock["hoe"]["id"]])
    page = ok(editor.get(PAGES, count="true", **{"data.featured.price": 5}))
    assert (page["count"], len(page["results"])) == (1, 1)
    assert "one step" in str(faults(editor.get(PAGES, **{"data.featured.category.name": "x"})))
    assert "`name`" in str(faults(editor.get(PRODUCTS, **{"data.category.nmae": "x"})))


def test_a_reference_reaches_only_what_may_be_read(editor, stock, make_agent):
    def reading(**limits):
        return make_agent(product="read", category={"operations": ["read"], **limits})

    any_name = {"data.category.name__isnull": "false"}
    assert names(reading(read_entries=[stock["garden"]["id"]]), any_name) == "Hoe"
    assert names(reading(read_where={"name__lt": "H"}), any_name) == "Hoe"
    editor.publish(stock["kitchen"])
    editor.update(stock["kitchen"], name="Secret")
    live_only = reading(read_view="live")
    assert names(live_only, {"data.category.name": "Secret"}) == ""
    found = answer(live_only, "list_entries", type="product", filter={"category.name": "Kitchen"})
    assert len(found["results"]) == 2
    assert "no type that you may read" in str(faults(make_agent(product="read").get(PRODUCTS, **any_name)))


@pytest.mark.parametrize(
    ("renames", "translation"),
    [
        ([{"de": "de-CH"}], "de-CH"),
        ([{"en": "en-GB"}], "de"),
        ([{"de": "fr"}, {"en": "de", "fr": "nl"}], "nl"),
    ],
)
def test_renaming_a_locale_leaves_the_same_translations_stale(editor, operator, renames, translation):
    mug = editor.create("product", name="Mug", description={"en": "Big", "de": "Groß"})
    editor.create("product", name="Pot", description={"en": "Small", "de": "Klein"})
    editor.update(mug, description={"en": "Huge"})
    for each in renames:
        ok(operator.patch(SHOP, rename_locales=each))

    assert names(editor, {f"data.description.{translation}__stale": "true"}) == "Mug"
    first = ok(editor.get(f"{SHOP}/entries/{mug['id']}/versions/1"))
    assert first["changed_locales"] == {"description": list(first["data"]["description"])}
    editor.update(mug, description={translation: "Riesig"})
    assert names(editor, {f"data.description.{translation}__stale": "true"}) == ""


def test_a_translation_is_stale_from_a_change_of_the_original_until_its_own(editor, make_agent):
    stale = {"data.description.de__stale": "true"}
    mug = editor.create("product", name="Mug", description={"en": "Big", "de": "Groß"})
    pot = editor.create("product", name="Pot", description={"en": "Small"})
    editor.publish(mug)
    assert names(editor, stale) == ""
    for each in (mug, pot):
        editor.update(each, description={"en": "Huge"})
        editor.update(each, price=1)
    assert (names(editor, stale), names(editor, stale | {"view": "live"})) == ("Mug", "")
    assert names(editor, {"data.description.de__stale": "false"}) == "Pot"
    # This goes live without the draft's new original.
    carry_out(editor, {"op": "update", "entry": mug["id"], "base_version": "latest", "data": {"price": 2}})
    assert (names(editor, stale), names(editor, stale | {"view": "live"})) == ("Mug", "")
    editor.update(mug, description={"de": "Riesig"})
    assert names(editor, stale) == ""

    for name in ("description", "description.en", "price"):
        assert "localized" in str(faults(editor.get(PRODUCTS, **{f"data.{name}__stale": "true"})))
    reader = make_agent(product={"operations": ["read"], "read_view": "live"})
    assert "history" in str(faults(reader.get(PRODUCTS, **stale)))
