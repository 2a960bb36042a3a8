import pytest
from django.http import QueryDict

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


def shown(client, query, path=PRODUCTS):
    return [row["card"].title for row in client.get(path, query, follow=True).context["rows"]]


def test_contains_ignores_case_in_any_script_and_has_no_wildcards(admin, editor):
    for name in ("CRÈME", "Οδός", "a*[b]?\\.", "axb"):
        editor.create("product", name=name)
    for typed, expected in {
        "rèm": "CRÈME",
        "ΟΔΌΣ": "Οδός",
        "A*[B]?\\.": "a*[b]?\\.",
        "*": "a*[b]?\\.",
        ".": "a*[b]?\\.",
    }.items():
        assert shown(admin, {"where": "name", "test": "icontains", "value": typed}) == [expected]
    assert admin.get(PRODUCTS).context["filterable"][0]["tests"][0] == ("icontains", "contains")


def test_a_reference_sorts_by_the_titles_that_the_reader_may_see(admin, editor, make_agent):
    for product, category in (("One", "Zinc"), ("Two", "Ash"), ("Three", "Oak")):
        editor.create("product", name=product, category=editor.create("category", name=category)["id"])
    editor.create("product", name="None")
    assert shown(admin, {"sort": "-data.category__title"}) == ["One", "Three", "Two", "None"]

    def walk(client):
        names, query = [], {"sort": "data.category__title", "limit": 1}
        while True:
            page = ok(client.get("/sites/shop/types/product/entries", **query))
            names += [each["data"]["name"] for each in page["results"]]
            if not page["next"]:
                return names
            query["cursor"] = QueryDict(page["next"].partition("?")[2])["cursor"]

    assert walk(editor) == ["Two", "Three", "One", "None"]
    assert walk(make_agent(product="read")) == ["One", "Two", "Three", "None"]
    some = {"operations": ["read"], "read_where": {"name__gt": "B"}}
    assert walk(make_agent(product="read", category=some)) == ["Three", "One", "Two", "None"]


def test_a_list_filters_by_missing_and_stale_translations(admin, editor):
    editor.create("product", name="Nothing to translate")
    editor.create("product", name="Done", description={"en": "a", "de": "b"})
    editor.create("product", name="Missing", description={"en": "a"})
    editor.update(
        editor.create("product", name="Stale", description={"en": "a", "de": "b"}), description={"en": "c"}
    )
    assert shown(admin, {"translation": "de:missing"}) == ["Missing"]
    assert shown(admin, {"translation": "de:stale"}) == ["Stale"]
    assert shown(admin, {"translation": "de:due"}) == ["Stale", "Missing"]
    assert shown(admin, {"where": "description.de", "test": "stale"}) == ["Stale"]
    assert admin.get(PRODUCTS, {"translation": "en:due"}).status_code == 400
    assert admin.get(f"{PRODUCTS}edit/", {"translation": "de:due"}).context["count"] == 2


def test_a_filters_number_is_read_in_the_persons_convention(admin, mug):
    query = {"where": "price", "test": "exact", "value": "12,5"}
    response = admin.get(PRODUCTS, query, follow=True, headers={"Accept-Language": "fr"})
    assert ([chip.label for chip in response.context["chips"]], len(response.context["rows"])) == (
        ["Price is 12,5"],
        1,
    )


def test_the_picker_finds_what_a_list_finds_with_titles_first(admin, editor):
    editor.create("product", name="Jug", description={"en": "For crème fraîche."})
    editor.create("product", name="Crème")
    editor.create("page", title="Crème brûlée")
    found = admin.get("/admin/sites/shop/pick/", {"q": "creme", "types": "product"}).json()["results"]
    assert [(each["title"], each["detail"]) for each in found] == [
        ("Crème", "Product"),
        ("Jug", "Product · For crème fraîche."),
    ]
    assert len(admin.get("/admin/sites/shop/pick/", {"q": "creme"}).json()["results"]) == 3
