import pytest

from cms.changesets.models import ChangeSet
from tests.admin_client import signed_in
from tests.api_client import nothing_written, ok
from tests.change_sets import release
from tests.changesets.rules.rule_shortcuts import live, stock

EDIT = "/admin/sites/shop/content/product/edit/"
CALCULATE = {"how": "calculate", "source": "price", "percent": "-15", "rounding": "ending", "ending": "0.99"}


@pytest.fixture
def products(editor):
    return stock(
        {"name": "Mug", "price": 12.5, "description": {"de": "Fenwik, Fenwik"}}, {"name": "Cup", "price": 8}
    )


@pytest.fixture
def admin(editor):
    return signed_in("editor")


def form(*changes, **more):
    sent = {"change": [f"{number}:{name}" for number, (name, _) in enumerate(changes)]} | more
    for number, (_, boxes) in enumerate(changes):
        sent |= {f"change{number}-{key}": value for key, value in boxes.items()}
    return sent


def previewed(admin, sent, query=""):
    with nothing_written():
        shown = admin.post(EDIT + query, sent | {"do": "preview"})
    return sent | {"previewed": shown.context["preview"].fingerprint}


def test_ticked_rows_are_previewed_and_saved_as_drafts(admin, editor, products):
    mug, cup = products
    category = editor.create("category", name="Sale")
    changes = [
        ("price", CALCULATE),
        ("description.de", {"how": "replace", "find": "Fenwik", "replace": "Fenwick"}),
        ("tags", {"how": "append", "value": "sale\r\n new \r\n"}),
        ("category", {"how": "set", "value": category["id"]}),
        ("description.en", {"how": "copy", "source": "name"}),
    ]
    sent = previewed(admin, form(*changes, entry=[mug["id"]]))
    assert admin.post(EDIT, sent | {"do": "save"}).status_code == 302
    assert editor.data(mug) == {
        "name": "Mug",
        "price": 10.99,
        "category": category["id"],
        "tags": ["sale", "new"],
        "description": {"de": "Fenwick, Fenwick", "en": "Mug"},
    }
    assert (editor.data(cup)["price"], live(editor, "price")) == (8, [12.5, 8])


def test_a_formulas_numbers_are_in_the_persons_convention(admin, editor, products):
    admin.defaults["HTTP_ACCEPT_LANGUAGE"] = "fr"
    boxes = {"how": "calculate", "source": "price", "percent": "−12,5", "add": "+1 000,25", "min": "1 008,5"}
    admin.post(EDIT, previewed(admin, form(("price", boxes))) | {"do": "save"})
    assert [editor.data(each)["price"] for each in products] == [1011.19, 1008.5]
    refused = admin.post(EDIT, form(("price", boxes | {"add": "1.250"}), do="preview"))
    assert "could be read in two ways" in refused.text


def test_all_that_match_go_into_a_change_set_as_a_rule(admin, editor, products):
    query = "?data.price__lt=10&sort=-updated_at"
    admin.post(EDIT + query, previewed(admin, form(("price", CALCULATE)), query) | {"do": "propose"})
    published = ok(release(editor, {"id": ChangeSet.objects.get().id}))
    assert "where Price is under 10:" in published["rules"][0]["sentence"]
    assert live(editor, "price") == [12.5, 6.99]


@pytest.mark.parametrize("step", ["save", "propose"])
def test_only_what_was_previewed_is_written(admin, editor, products, step):
    sent = previewed(admin, form(("price", CALCULATE)))
    editor.update(products[0], price=100)
    with nothing_written():
        assert "changed after the preview" in admin.post(EDIT, sent | {"do": step}).text


def test_a_mistake_is_named_and_nothing_is_saved(admin, products):
    for changes, words in [
        ([("price", CALCULATE | {"ending": ""})], "Fill this in"),
        ([("price", {"how": "set", "value": "cheap"})], "is not a number"),
        ([("price", {"how": "calculate", "source": "price"})], "Say how the number should change"),
        ([("price", CALCULATE), ("price", {"how": "clear"})], "Price is changed twice"),
    ]:
        assert words in admin.post(EDIT, form(*changes, do="preview")).text
    sent = previewed(admin, form(("price", {"how": "calculate", "source": "price", "add": "-10"})))
    with nothing_written():
        text = admin.post(EDIT, sent | {"do": "save"}).text
    assert all(words in text for words in ("does not work for 1 entry", "Cup", "The least allowed is 0"))
