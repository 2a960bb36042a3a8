"""The public files, against counts that were made without Remit."""

import pytest

from cms.core.errors import Invalid
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import counts, data, entries, run

pytestmark = pytest.mark.django_db
# By type: how many entries, and how many of them live.
EXPECTED = {
    "csv/artworks.csv": {"artworks": (422, 422)},
    "csv/shopify-apparel.csv": {"product": (20, 20)},
    # Posts name four tags beside the 110 that the file lists.
    "wxr/theme-unit-test.xml": {
        "post": (58, 55),
        "page": (21, 21),
        "asset": (37, 37),
        "nav_menu_item": (70, 70),
        "category": (68, 68),
        "tag": (114, 114),
    },
    "wxr/theme-preview.xml": {"post": (7, 7)},
    "wxr/woocommerce-products.xml": {"product": (18, 18), "product_variation": (7, 7), "asset": (22, 22)},
    # One entry is a draft. Two more, and an asset, have edits that were never published.
    "contentful/the-example-app.json": {"asset": (9, 8), "": (47, 43)},
    "contentful/product-catalogue.json": {"asset": (11, 11), "": (20, 20)},
    "contentful/starter-gatsby-blog.json": {"asset": (4, 4), "": (8, 8)},
    "markdown/jekyll": {"post": (44, 44)},
    "markdown/hugo": {"": (12, 12)},
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_public_file_gives_its_counts_and_then_changes_nothing(corpus, name):
    report = run(corpus / name, publish=True)
    found = {each.name: (each.created, each.published) for each in report.types.values()}
    found[""] = report.total("created"), report.total("published")
    assert {key: found[key] for key in EXPECTED[name]} == EXPECTED[name]
    assert counts(run(corpus / name, publish=True)) == (0, 0, found[""][0])


def test_the_bicycle_shop_adds_up(corpus):
    report = run(corpus / "csv/shopify-bicycles.csv", publish=True)
    variants = data("variant", "key").values()
    assert (report.of("product").created, report.of("product").published, len(variants)) == (284, 226, 1121)
    assert round(sum(each["price"] for each in variants), 2) == 135291.29
    assert sum(each["stock"] for each in variants) == 48060


def test_woocommerce_and_accession_numbers_keep_their_values(corpus):
    run(corpus / "csv/woocommerce-products.csv", type="product", key="SKU")
    run(corpus / "csv/artworks.csv")
    beanie = data("product", "sku")["woo-beanie"]
    assert (len(entries("product")), beanie["regular_price"], beanie["weight_lbs"]) == (25, 20, 0.2)
    assert {"1894.1031", "1930.500"} <= data("artworks", "main_reference_number").keys()


def test_small_wordpress_exports_import_and_broken_ones_write_nothing(corpus):
    for number, path in enumerate(sorted(corpus.glob("wxr/small/*"))):
        assert run(path, f"small-{number}", publish=True).total("created")
    for name, cause in (("malformed", "line 90"), ("missing-version-tag", "wxr_version")):
        with nothing_written(), pytest.raises(Invalid, match=cause):
            run(corpus / f"wxr/invalid/{name}.xml")
