import json
from datetime import date

import openpyxl
import pytest

from cms.transfer import importers
from cms.transfer.reading.source import Reading, Record, Ref, Spliced
from tests.transfer.importer_runner import SAMPLES, read, refusal


def test_shopify_rows_become_products_variants_and_assets():
    result = read(SAMPLES / "shopify.csv")
    mug, jug = result.of("product")
    small, large, _ = (record.data for record in result.of("variant"))
    assert (mug.held, jug.held, mug.data["tags"], len(mug.data["images"])) == (
        None,
        "unpublished",
        ["kitchen", "gift"],
        2,
    )
    assert (small["options"], small["price"], small["barcode"]) == ("Blue / Small", 12.5, "0012345")
    assert (large["sku"], large["stock"], large["vendor"]) == ("MUG", -2, "Kiln")
    assert large["product"] == Ref.to("product", mug.key)
    assert result.types["variant"]["entity"]


def test_a_sorted_shopify_file_gives_the_same_products(saved):
    header, *rows = (SAMPLES / "shopify.csv").read_text().splitlines()
    scattered = read(saved("\n".join([header, rows[1], rows[3], rows[0], rows[2]])))
    assert [each.data for each in scattered.of("product")] == [
        each.data for each in read(SAMPLES / "shopify.csv").of("product")
    ]


def test_shopifys_newer_headers_are_read(saved):
    text = "Title,URL handle,Status,SKU,Option1 name,Option1 value,Price,Inventory quantity\n"
    text += "Mug,mug,draft,1,Size,S,9.50,3\n"
    (variant,) = read(saved(text)).of("variant")
    assert (variant.held, variant.data["price"], variant.data["stock"], variant.data["sku"]) == (
        "draft",
        9.5,
        3,
        "1",
    )


def test_wordpress_posts_keep_their_html_and_refer_to_terms_authors_and_pictures():
    result = read(SAMPLES / "wordpress.xml")
    post = result.of("post")[0].data
    assert post["body"] == "<p>It went well.</p>\n\n<script>fire()</script>"
    assert (post["date"], post["meta"]) == ("2024-03-25T09:30:00+00:00", {"cone": "06"})
    assert (post["author"], post["categories"]) == (
        Ref.to("author", "login=editor"),
        [Ref.to("category", "slug=glazes")],
    )
    assert post["featured_image"] == Ref.to("asset", result.of("asset")[0].key)
    assert result.of("category")[0].data["name"] == "Glazes & slips"


def test_what_wordpress_did_not_show_is_held():
    result = read(SAMPLES / "wordpress.xml")
    held = [record.held for record in result.records if record.held]
    assert held == ["unapproved", "password-protected", "scheduled", "draft"]
    assert "open-sesame" not in repr(result.rows)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<rss ", '<!DOCTYPE rss [<!ENTITY a "aaaa">]>\n<rss ', "line 2: It has an XML entity"),
        ("</title>", "</tilte>", "line 10, column"),
        ("<wp:wxr_version>1.2</wp:wxr_version>", "", "wp:wxr_version"),
    ],
)
def test_a_broken_wordpress_export_is_refused(saved, old, new, words):
    assert words in refusal(saved((SAMPLES / "wordpress.xml").read_text().replace(old, new, 1), "blog.xml"))


def test_contentful_types_locales_and_rich_text_carry_over():
    result = read(SAMPLES / "contentful.json")
    glaze, _, idea = result.of("blog_post")
    assert (result.locales, idea.held) == (["en", "de"], "draft")
    assert (glaze.data["title"], glaze.data["reading_time"]) == ({"en": "Glaze", "de": "Glasur"}, 4)
    html = "".join(part if isinstance(part, str) else part.key for part in glaze.data["body"].parts)
    assert html == '<p><strong>Cone 6 &lt; cone 10</strong></p><img src="asset:tile" alt="">'
    assert result.of("asset")[0].data["source_url"] == "https://images.example/space/tile/tile.png"


def test_a_contentful_entry_that_is_broken_is_named(saved):
    space = json.loads((SAMPLES / "contentful.json").read_text())
    del space["entries"][1]["sys"]["contentType"]
    assert refusal(saved(json.dumps(space), "space.json")).startswith(
        "entries, item 2 (line 1): It lacks `contentType`"
    )


def test_front_matter_is_read_without_damage():
    result = read(SAMPLES / "blog")
    by_path = {record.data["path"]: record for record in result.records}
    assert by_path["posts/wedging.md"].data == {
        "path": "posts/wedging.md",
        "slug": "wedging",
        "title": "Wedging clay",
        "date": "2024-03-25T09:30:00+01:00",
        "version": "3.10",
        "categories": ["craft"],
        "tags": ["clay", "no"],
        "body": "Press and turn. {% include tip.html %}\n",
    }
    assert {path: (record.type, record.held) for path, record in by_path.items()} == {
        "about.md": ("page", None),
        "_drafts/idea.md": ("post", "draft"),
        "posts/trimming.md": ("post", "draft"),
        "posts/wedging.md": ("post", None),
    }


@pytest.mark.parametrize(
    ("matter", "held"),
    [
        ("published: false", "unpublished"),
        ("published: off", "unpublished"),
        ("draft: on", "draft"),
        ("date: 2999-01-01", "scheduled"),
        ("expiryDate: 2001-01-01", "expired"),
    ],
)
def test_a_page_that_its_generator_would_not_show_is_held(saved, matter, held):
    assert read(saved(f"---\n{matter}\n---\n", "page.md")).records[0].held == held


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("---\ntitle: A\ntags: a: b\n---\n", "page.md, line 3"),
        ("+++\ntitle = \n+++\n", "line 2"),
        ("---\ntitle: A\n", "never closed"),
        ("---\na: &a [*a]\n---\n", "cannot be read"),
    ],
)
def test_broken_front_matter_is_named(saved, text, words):
    assert words in refusal(saved(text, "page.md"))


def test_only_pictures_inside_the_folder_are_taken(saved):
    saved(b"outside", "private.png")
    saved(b"inside", "site/kiln.png")
    result = read(saved("![Kiln](kiln.png) ![x](../private.png)", "site/page.md").parent)
    assert [record.file.name for record in result.of("asset")] == ["kiln.png"]
    assert result.of("page")[0].data["body"] == Spliced(
        ("![Kiln](asset:", Ref.to("asset", "kiln.png"), ") ![x](../private.png)")
    )


def test_a_file_that_is_no_picture_is_not_taken_for_one(saved):
    saved(b"KEY=1", "site/.env")
    saved(b"key: 1", "site/config/secrets.yml")
    saved(b"GIF89a" + bytes(20), "site/.gitbook/assets/image")
    body = "![](/.env) ![](config/secrets.yml) ![](.gitbook/assets/image)"
    assert [each.file.name for each in read(saved(body, "site/page.md").parent).of("asset")] == ["image"]


OBJECTS = [
    {
        "sku": "a",
        "unitPrice": "12.50",
        "tags": ["x"],
        "size": {"cm": 1.5},
        "serial": 2**60,
        "made": "25/03/2024",
    },
    {"sku": "b", "unitPrice": 3, "tags": "y", "made": "01/04/2024"},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("product.json", json.dumps(OBJECTS, indent=1)),
        ("product.json", json.dumps({"count": 2, "items": OBJECTS})),
        ("product.jsonl", "\n\n".join(map(json.dumps, OBJECTS))),
    ],
)
def test_json_values_keep_their_shapes(saved, name, text):
    result = read(saved(text, name))
    assert result.types["product"]["key_field"] == "sku"
    assert result.rows == [
        {
            "sku": "a",
            "unit_price": 12.5,
            "tags": ["x"],
            "size": {"cm": 1.5},
            "serial": str(2**60),
            "made": "2024-03-25",
        },
        {"sku": "b", "unit_price": 3, "tags": ["y"], "size": None, "serial": None, "made": "2024-04-01"},
    ]


def test_json_is_read_across_the_ends_of_its_buffer(saved):
    objects = [{"id": n, "text": 'é"\\' * (n % 977), "flag": n % 2 == 0} for n in range(1, 400)]
    assert read(saved(json.dumps(objects), "long.json")).rows == objects


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"a": }', "line 2: This is not valid JSON"),
        ('{"a": 1, "a": 2}', "`a` comes twice"),
        ('{"a": NaN}', "line 2: This is not valid JSON"),
        pytest.param('{"a": ' + "1" * 9000 + "}", "digits", id="long number"),
        pytest.param('{"a": ' + " " * 6000 + "1" * 5000 + "}", "digits", id="long number in two pieces"),
        ('{"a": 1e99999999999999999999}', "too large"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("7", "item 2 (line 2)"),
        ('{"a": ' + "[" * 40 + "]" * 40 + "}", "nested"),
    ],
)
def test_broken_json_is_named_by_line(saved, line, words):
    assert words in refusal(saved('{"a": 1}\n' + line, "items.jsonl"))


def test_each_sheet_of_a_workbook_is_a_type(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Products"
    for row in (
        ["Spring range"],
        [],
        ["SKU", "Price", "Made", "Area", "Sum"],
        ["a", 1.125, date(2024, 1, 2), 501, "=B4*2"],
    ):
        book.active.append(row)
    book.active["D4"].number_format = "00000"
    for row in (["Code", "Name"], ["k", "Kiln"]):
        (book["Brands"] if "Brands" in book else book.create_sheet("Brands")).append(row)
    book.save(path := tmp_path / "range.xlsx")
    result = read(path)
    assert result.of("products")[0].data == {
        "sku": "a",
        "price": 1.125,
        "made": "2024-01-02",
        "area": "00501",
        "sum": None,
    }
    assert result.of("brands")[0].data == {"code": "k", "name": "Kiln"}
    assert result.notes["formula"].places == ["sheet `Products`, cell E4"]
    assert "--sheet" in refusal(path, type="thing")


def test_a_team_can_register_its_own_importer(saved, monkeypatch):
    monkeypatch.setattr(importers, "_importers", dict(importers._importers))
    path = saved("Mug", "names.lst")
    assert "no format that Remit knows" in refusal(path)
    importers.register_importer(
        "list",
        recognizes=lambda path: path.suffix == ".lst",
        read=lambda source: Reading([], [Record("item", "1", {"name": source.path.read_text()}, "line 1")]),
    )
    assert read(path).rows == [{"name": "Mug"}]


def test_an_escaped_emoji_in_front_matter_is_joined_and_half_of_one_is_refused(saved):
    (record,) = read(saved('---\ntitle: "\\ud83c\\udffa"\n---\n', "a.md")).records
    assert record.data["title"] == "🏺"
    assert "half of a surrogate pair" in refusal(saved('---\ntitle: "\\ud83c"\n---\n', "a.md"))


def test_a_file_whose_name_is_not_utf8_is_named(saved):
    assert "not UTF-8" in refusal(saved("Text", "blog/caf\udce9.md").parent)


@pytest.mark.parametrize("where", ['"id": "idea"}', '"id": "idea",', '"id": "tile",'])
def test_a_contentful_id_that_is_no_text_is_refused(saved, where):
    space = (SAMPLES / "contentful.json").read_text().replace(where, f'"id": 5{where[-1]}')
    assert "does not have the shape" in refusal(saved(space, "space.json"))


@pytest.mark.parametrize(
    ("saved_as", "options"),
    [("latin-1", {}), ("utf-8-sig", {}), ("utf-16", {}), ("utf-8", {"encoding": "utf-8"})],
)
def test_a_byte_order_mark_or_a_stated_encoding_outweighs_what_an_export_declares(saved, saved_as, options):
    export = (
        '<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><wp:wxr_version>1.2</wp:wxr_version>'
        "<item><title>Céladon</title><wp:post_id>1</wp:post_id></item></channel></rss>"
    )
    assert read(saved(export, "blog.xml", saved_as), **options).rows[0]["title"] == "Céladon"
