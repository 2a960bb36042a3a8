import pytest

from tests.api_client import ok

PRODUCTS = "/admin/sites/shop/content/product/"


@pytest.fixture
def titles(admin, editor, live_mug):
    editor.create("product", name="Bowl", price=30, description={"de": "Eine Schale"})
    editor.create("product", name="Plate")
    return lambda query: [
        row["card"].title for row in admin.get(PRODUCTS, query, follow=True).context["rows"]
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["Plate", "Bowl", "Mug"]),
        ({"sort": "-data.price", "status": ""}, ["Bowl", "Mug", "Plate"]),
        ({"status": "live"}, ["Mug"]),
        ({"q": "schale"}, ["Bowl"]),
        ({"where": "price", "test": "gte", "value": "20"}, ["Bowl"]),
        ({"where": "description.de", "test": "empty", "status": "draft"}, ["Plate"]),
    ],
)
def test_a_list_filters_and_sorts(titles, query, expected):
    assert titles(query) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"data.price__gte": "cheap"}, "is not a number"),
        ({"data.prize": "1"}, "Did you mean <code>price</code>?"),
        ({"sort": "data.tags"}, "cannot be sorted on"),
        ({"cursor": "x"}, "not from this list"),
        ({"locale": "fr"}, "no locale"),
    ],
)
def test_a_bad_filter_says_why_and_selects_nothing(admin, mug, query, message):
    response = admin.get(PRODUCTS, query)
    assert (response.status_code, response.context["rows"]) == (400, [])
    assert message in response.text


def columns(admin, path=PRODUCTS):
    return [column.field.name for column in admin.get(path).context["columns"]]


def test_a_wide_type_opens_on_the_columns_that_tell_its_entries_apart(admin, editor):
    editor.define(
        "wide", {"name": "name", "kind": "text"}, *({"name": f"c{n}", "kind": "text"} for n in range(50))
    )
    for row in "abc":
        editor.create("wide", c0="same", c1=row * 90, c20=row, c30=row, c40=row, c49=row)
    assert columns(admin, "/admin/sites/shop/content/wide/") == ["c20", "c30", "c40", "c49"]


def test_chosen_columns_are_remembered_and_show_references_by_title(admin, editor, mug):
    editor.update(mug, category=editor.create("category", name="Kitchen")["id"])
    admin.post(f"{PRODUCTS}columns/", {"columns": ["category", "price"]})
    assert [text for _, text in admin.get(PRODUCTS).context["rows"][0]["cells"]] == ["12.50", "Kitchen"]
    admin.post(f"{PRODUCTS}columns/", {"reset": ""})
    assert "sku" in columns(admin)


def test_a_deleted_entry_is_listed_and_restored(admin, editor, titles, mug):
    entry = f"/admin/sites/shop/entries/{mug['id']}/"
    admin.post(f"{entry}delete/?seen=1")
    assert "Mug" not in titles({})
    assert f"{entry}restore/" in admin.get("/admin/sites/shop/deleted-entries/").text
    admin.post(f"{entry}restore/")
    assert "Mug" in titles({"status": "draft"})


def test_the_home_page_lists_the_newest_edits_of_every_type(admin, editor, price_bot, mug):
    gone = editor.create("page", title="Gone")
    editor.create("page", title="Home")
    price_bot.update(mug, price=1)
    ok(editor.delete(gone))
    edits = admin.get("/admin/").context["edits"]
    assert [(card.title, entry.author.kind) for entry, card in edits] == [
        ("Mug", "agent"),
        ("Home", "person"),
    ]


def test_the_picker_offers_only_what_the_field_can_refer_to(admin, editor, mug):
    editor.create("product", name="Bowl")
    editor.create("page", title="Mugs")

    def offered(**query):
        return [each["title"] for each in admin.get("/admin/sites/shop/pick/", query).json()["results"]]

    assert offered(types="product") == offered(entities=1) == ["Bowl", "Mug"]
    assert offered(types="product", q="mu") == offered(q=mug["id"]) == ["Mug"]
    assert offered(q="mu") == ["Mug", "Mugs"]
    editor.create("page", title="Über uns")
    assert offered(q="uns über") == ["Über uns"]
    assert offered(q="%") == offered(types="page", q=mug["id"]) == []


def test_a_long_list_stops_counting(admin, editor, monkeypatch):
    monkeypatch.setattr("cms.editing.admin.entry_lists._PagingWithCappedCount.max_count", 3)
    for expected in ("1 entry", "2 entries", "Over 2 entries", "Over 2 entries"):
        editor.create("product")
        assert f">{expected}<" in admin.get(PRODUCTS).text
