import math

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cms.entries.actions import write_entries
from cms.entries.writes import Create
from cms.schema.field import Field
from cms.search.passages import bm25, candidates
from cms.search.splitting import split_passages
from tests.admin_client import signed_in
from tests.api_client import SHOP, Caller, faults, problem, refusal
from tests.mcp_client import answer
from tests.search.help_centre import DELIVERED, ask, titles


def test_an_everyday_question_gets_the_same_passage_on_rest_mcp_and_delivery(articles, make_agent):
    agent, question = (
        make_agent(article="read"),
        "Hi, how can I return an item that I bought from you last month?",
    )
    found = ask(agent, question)
    assert found["ranked_by"] == ["words"]
    assert [each | {"score": 0} for each in found["results"]] == [
        {
            "entry": articles["Returns"]["id"],
            "type": "article",
            "title": "Returns",
            "field": "body",
            "locale": "en",
            "heading": "Sending it back",
            "text": "Unused items are returned within 30 days.\nThe label is in the box.",
            "score": 0,
        }
    ]
    assert answer(agent, "find_passages", question=question) == found
    assert ask(Caller(), question) == found | {"results": [found["results"][0] | {"path": None}]}


def test_the_score_is_bm25(editor):
    for body in ("clay clay kiln", "clay wheel wheel wheel wheel", "glaze"):
        editor.create("page", title="-", body=body)
    rarity = math.log(1 + (3 - 2 + 0.5) / (2 + 0.5))
    expected = [
        rarity * times / (times + 1.5 * (0.25 + 0.75 * length / 4)) for times, length in ((2, 3), (1, 5))
    ]
    assert [each["score"] for each in ask(editor, "clays")["results"]] == pytest.approx(expected, abs=1e-4)


def test_a_title_brings_one_passage_and_stands_in_where_there_is_no_other(editor, articles):
    editor.create("category", name="Shipping crates")
    assert sorted((each["title"], each["field"]) for each in ask(editor, "ship")["results"]) == [
        ("Shipping", "body"),
        ("Shipping crates", "name"),
    ]


def test_a_lists_filters_narrow_the_passages(editor, articles, make_agent):
    assert sorted(titles(editor, "days")) == ["Returns", "Shipping"]
    assert titles(Caller(), "days", type="article", **{"data.rank__gte": 1}) == ["Shipping"]
    assert titles(editor, "days", id__in=articles["Returns"]["id"]) == ["Returns"]
    assert titles(editor, "days", status="draft") == titles(editor, "days", type="page") == []
    found = answer(
        make_agent(article="read"), "find_passages", question="days", type="article", filter={"rank": 0}
    )
    assert [each["title"] for each in found["results"]] == ["Returns"]


def test_a_locale_is_asked_in_its_language_with_its_fallbacks(editor, articles):
    editor.publish(editor.update(articles["Shipping"], body={"de": "Pakete kommen in fünf Tagen."}))
    assert titles(Caller(), "Wann kommt mein Paket?", locale="de") == ["Shipping"]
    assert titles(Caller(), "days", locale="de") == ["Returns"]
    assert titles(Caller(), "Paket", locale="en") == []


def test_a_fact_is_resolved_and_counts_only_for_those_who_may_see_it(editor, make_agent):
    lamp = editor.create("product", name="Aurora", price=49)
    editor.create(
        "page",
        title="Offer",
        body=f"The **{{{{fact:{lamp['id']}.name}}}}** is {{{{fact:{lamp['id']}.price}}}}.",
    )
    blind = make_agent(page="read", product={"operations": ["read"], "read_fields": ["price"]})
    assert "The Aurora is 49.00." in [each["text"] for each in ask(editor, "aurora")["results"]]
    assert titles(blind, "aurora") == []
    assert ask(blind, "aurora offer")["results"] == ask(blind, "borealis offer")["results"] != []


def test_a_hidden_title_is_neither_shown_nor_counted(articles, make_agent):
    agent = make_agent(article={"operations": ["read"], "read_fields": ["body"]})
    assert (titles(agent, "shipping"), titles(agent, "parcels")) == ([], [None])


def test_what_is_hidden_moves_no_score(editor, articles, make_agent):
    grant = {"operations": ["read"], "read_fields": ["title", "body", "rank"], "read_where": {"rank__lt": 9}}
    agent, question = make_agent(article=grant), "parcels returned in days"
    before = [ask(caller, question) for caller in (agent, Caller(), editor)]
    editor.create("article", title="Secret parcels", body={"en": "Parcels, parcels"}, rank=9)
    editor.publish(editor.create("page", title="Parcels", body="Days and days"))
    editor.publish(editor.update(articles["Care"], notes="Returned parcels"))
    after = [ask(caller, question) for caller in (agent, Caller(), editor)]
    assert (before[:2] == after[:2], before[2] == after[2]) == (True, False)
    editor.update(articles["Shipping"], body={"en": "Nothing is returned."})
    assert ask(Caller(), question) == before[1]


def test_among_many_entries_the_best_are_found_and_counts_stay_with_their_scope(
    editor, shop, make_agent, monkeypatch
):
    for module, name, value in [(bm25, "FEW_ENTRIES", 10), (bm25, "_LARGE_COUNT", 5), (bm25, "_counts", {})]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(candidates, "FEW_ENTRIES", 10)
    monkeypatch.setattr(candidates, "_WORTH_SCORING", 25)
    bodies = ["clay kiln", *["clay wheel"] * 40, *["kiln brick"] * 40, "clay kiln wheel"]
    write_entries(
        editor.actor, shop, [Create("page", {"title": f"{n:02}", "body": b}) for n, b in enumerate(bodies)]
    )
    agent = make_agent(page={"operations": ["read"], "read_where": {"title__lt": "45"}})
    alone = ask(agent, "kiln clay")
    bm25._counts.clear()
    found = titles(editor, "kiln clay")
    assert (found[:2], len(found)) == (["00", "81"], 10)
    assert ask(agent, "kiln clay") == alone
    assert titles(editor, "kiln clay", type="page", **{"data.title": "07"}) == ["07"]


def test_bad_questions_are_refused_by_name(editor, articles, make_agent):
    for name, query in [
        ("q", {"q": " "}),
        ("q", {"q": "a" * 4001}),
        ("locale", {"locale": "fr"}),
        ("data.rank", {"data.rank": 1}),
        ("sort", {"sort": "created_at"}),
        ("data.nope", {"type": "article", "data.nope": 1}),
    ]:
        assert name in faults(editor.get(f"{SHOP}/passages", **{"q": "days"} | query))
    for name in ("status", "view", "preview", "updated_at__gt", "data.notes"):
        assert name in faults(Caller().get(DELIVERED, q="days", type="article", **{name: "draft"}))
    problem(Caller().get(DELIVERED, q="days", type="page"), 404, "not_found")
    assert (
        refusal(make_agent(page="read").get(f"{SHOP}/passages", q="days", type="article"))["part"] == "type"
    )
    assert titles(editor, "?! \"'*") == []
    assert titles(editor, "how") == ["Care"]
    assert titles(editor, " ".join(["parcel", *(f"w{n}" for n in range(700))])) == ["Shipping"]


def test_a_question_takes_four_queries(articles):
    with CaptureQueriesContext(connection) as queries:
        assert len(titles(Caller(), "parcels returned in days")) == 2
    assert len(queries) == 4


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("markdown", "Intro\n\nCare\n====\n## Mugs\nWash.\n```\n# not a heading\n```\n\n### Jugs ###\nDry."),
        (
            "html",
            "<div>Intro<h1>Care</h1><h2>M<b>ugs</b></h2><!-- a\n\nb --><p>Wash.<br># not a heading</p>"
            "<script>a<b\n\nc</script><h3>Jugs</h3>Dry.</div>",
        ),
    ],
)
def test_a_text_is_split_at_its_headings(kind, text):
    passages = split_passages(Field.load({"id": "_a", "name": "body", "kind": kind}), text)
    assert list(passages) == [("", "Intro"), ("Care › Mugs", "Wash. # not a heading"), ("Jugs", "Dry.")]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (
            "Write to <help@example.com> or see <https://example.com/a_b_>.",
            "Write to help@example.com or see https://example.com/a_b_.",
        ),
        ("Send `Bearer <token>` as **`a[0] | *b* &amp;`**.", "Send Bearer <token> as a[0] | *b* &amp;."),
        ("```html\n<b>x</b>\n\n---\n```\n*Done*", "<b>x</b> --- Done"),
        ("C# costs 5 * 3, order #12, a | b, [erased]", "C# costs 5 * 3, order #12, a | b, [erased]"),
        (r"\*Not\* \<b> first\_name", "*Not* <b> first_name"),
        ('[![A mug](/m.png "Mug")](/Mug_(cup)) **in\nblue**', "A mug in blue"),
        ("| To | Days |\n|---|--:|\n| France | 14 |\n| Spain | 21 |", "To | Days\nFrance | 14\nSpain | 21"),
        (
            "<table><tr><th>To</th> <th>Days</th></tr><tr><td>Zone 1</td><td>14</td></tr></table>",
            "To | Days\nZone 1 | 14",
        ),
    ],
)
def test_a_passage_says_what_a_reader_of_the_page_sees(source, shown):
    field = Field.load({"id": "_a", "name": "body", "kind": "markdown"})
    assert list(split_passages(field, source)) == [("", shown)]


@pytest.mark.parametrize(
    "text", ["A sentence of some words. " * 200, "word " * 999, "陶器です。" * 999, "x" * 5000]
)
def test_a_long_paragraph_is_split_and_nothing_is_lost(text):
    passages = [
        each.text for each in split_passages(Field.load({"id": "_a", "name": "b", "kind": "text"}), text)
    ]
    assert max(map(len, passages)) <= 1002
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize("name", ["cursor", "count", "fields"])
def test_a_lists_own_parameter_is_refused_as_that(articles, editor, name):
    refused = problem(editor.get(f"{SHOP}/passages", q="return", **{name: "1"}), 400, "invalid")
    assert f"take no `{name}`" in refused["detail"]


def test_the_admin_offers_the_closest_passages_when_the_words_find_nothing(articles, editor):
    client, long = signed_in("editor"), "Can I return an item? " + " ".join(f"w{each}" for each in range(20))
    for question in ("can I return an item", long):
        page = client.get("/admin/sites/shop/content/article/", {"q": question})
        assert (page.status_code, "Unused items are returned" in page.text) == (200, True)
        [picked] = client.get("/admin/sites/shop/pick/", {"q": question}).json()["results"]
        assert (picked["title"], "Unused items" in picked["detail"]) == ("Returns", True)
    for query in ({"q": "parcels"}, {"q": "can I return an item", "status": "draft"}):
        assert "come closest" not in client.get("/admin/sites/shop/content/article/", query).text


def test_a_key_or_a_bare_address_is_no_passage(editor):
    editor.create("product", name="Minna", sku="minna-41", tags=["https://example.com/minna"])
    editor.create(
        "product", name="Mamba", sku="mamba-41", description={"en": "See https://example.com/mamba"}
    )
    assert sorted(each["text"] for each in ask(editor, "Minna or Mamba?")["results"]) == [
        "Minna",
        "See https://example.com/mamba",
    ]


def test_a_label_that_echoes_the_title_gives_way_to_the_description(editor):
    text = "Made of leather, with a sole for clips."
    editor.create("product", name="Minna shoes", tags=["Shoes", "Minna", "Blue"], description={"en": text})
    assert [each["text"] for each in ask(editor, "Tell me about the Minna shoes")["results"]] == [text]
    assert [each["field"] for each in ask(editor, "Are the Minna shoes blue?")["results"]] == ["tags"]
