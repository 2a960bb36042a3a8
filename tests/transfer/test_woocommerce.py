import pytest

from cms.core.errors import Invalid
from cms.transfer.reading.source import Ref
from tests.transfer.import_shortcuts import counts, data, edit, entries, noted, run
from tests.transfer.importer_runner import SAMPLES, read, refusal

pytestmark = pytest.mark.django_db
ENGLISH = SAMPLES / "reported/woo-en.csv"


def test_drafts_and_variations_of_what_is_private_stay_drafts():
    report = run(ENGLISH, publish=True)
    products = data("woo_en", "sku")
    assert (report.format, list(data("woo_en", "sku", "live"))) == ("woocommerce", ["W-1"])
    assert (products["W-2"]["stock"], products["W-1"]["description"]) == (-3, "First line.\nSecond line.")
    assert products["W-4"]["parent"] == entries("woo_en", "sku")["W-3"]["id"]
    assert counts(run(ENGLISH, publish=True)) == (0, 0, 4)


def test_a_german_export_is_read_as_an_english_one():
    report = run(SAMPLES / "reported/woo-de.csv", publish=True)
    (live,) = data("woo_de", "name", "live").values()
    assert (live["name"], live["regularer_preis"], noted(report)["held"]) == ("Becher", 10.5, 2)


def whole_export(*rows):
    """With headers in no language, so that only cells and places can tell the columns."""
    headers = [f"h{at} (kg)" if 19 <= at <= 22 else f"h{at}" for at in range(40)]
    usual = {7: "visible", 12: "taxable"}
    lines = [[f'"{(usual | row).get(at, "")}"' for at in range(40)] for row in rows]
    return "\n".join(",".join(line) for line in [headers, *lines])


def test_a_whole_export_is_known_in_any_language(saved):
    text = whole_export(
        {0: 2, 1: "variation", 2: "A-1", 5: 1, 15: "parent", 26: 3, 33: "A"},
        {0: 1, 1: "variable", 2: "A", 5: 2, 9: r"a\nb \\n", 15: "'-1", 27: r"Cups\, mugs, Gifts"},
        {0: 3, 1: "simple, virtual", 5: 1, 9: "c", 30: "https://shop.example/a.png"},
    )
    result = read(saved(text, "wc-product-export-1-1-2026.csv"))
    pending, shown, variation = result.of("product")
    assert [each.held for each in (pending, shown, variation)] == ["pending", None, "pending"]
    assert (pending.data["h9"], pending.data["h15"]) == ("a\nb \\n", -1)
    assert (pending.data["h27"], result.kinds["h26"]) == (["Cups, mugs", "Gifts"], "decimal")
    assert variation.data["h33"] == Ref.to("product", pending.key) == Ref.to("product", "h0=1")
    assert shown.data["h30"] == [Ref.to("asset", "https://shop.example/a.png")]


def test_a_column_that_may_mark_drafts_is_asked_about(saved):
    path = saved("ID,Tyyppi,Nimi,Julkaistu\n1,simple,Muki,1\n2,simple,Kannu,0\n")
    with pytest.raises(Invalid, match="Julkaistu: 0"):
        run(path, publish=True)
    run(path, publish=True, live_statuses=["Julkaistu: 1"])
    assert list(data("product", "nimi", "live")) == ["Muki"]


def test_an_id_that_a_spreadsheet_respelled_is_the_same_and_an_emptied_status_is_asked_about(saved):
    (record,) = read(saved("ID,Type,Name,Published\n1.0,Simple,Mug,\n")).records
    assert (record.key, record.unreadable_status) == ("id=1", "none given")


def test_a_variation_alone_follows_the_product_of_an_earlier_import(saved):
    head = "ID,Type,SKU,Name,Published,Parent\n"
    run(saved(f"{head}1,variable,A,Cup,1,\n2,variable,B,Jug,0,\n"), publish=True)
    run(saved(f"{head}3,variation,A-1,Red,1,A\n4,variation,B-1,Red,1,B\n"), publish=True)
    assert set(data("product", "sku", "live")) == {"A", "A-1"}


def test_fields_that_a_plain_import_made_keep_their_names_kinds_and_edits():
    run(ENGLISH, format="csv")
    edit(entries("woo_en", "sku")["W-1"], description="Ours")
    assert counts(run(ENGLISH))[0] == 0
    products = data("woo_en", "sku")
    assert (products["W-1"]["description"], products["W-2"]["stock"]) == ("Ours", "-3")
    assert products["W-4"]["parent"] == "id:3"
    assert products["W-4"]["parent_product"] == entries("woo_en", "sku")["W-3"]["id"]
    assert counts(run(ENGLISH)) == (0, 0, 4)


def test_another_table_with_a_type_column_is_left_alone(saved):
    path = saved("Name,Type,Parent\nFern,simple,Plants\n")
    assert read(path).kinds["parent"] == "text"
    assert "product types" in refusal(path, format="woocommerce")


def test_names_and_terms_are_read_as_the_shop_shows_them(saved):
    row = '1,simple,M,Salt &amp; clay R&D,1,3,"Cups &amp; mugs, Gifts"'
    (product,) = read(saved(f"ID,Type,SKU,Name,Published,Regular price,Categories\n{row}\n", "shop.csv")).rows
    assert (product["name"], product["categories"]) == ("Salt & clay R&D", ["Cups & mugs", "Gifts"])
