import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cms.schema.kinds import FIELD_KINDS
from tests.admin_client import signed_in

SITE = "/admin/sites/shop"
PIECES = [
    *(
        "a",
        " ",
        "\n",
        "\n\n",
        "*",
        "_",
        "`",
        "[",
        "]",
        "](b)",
        "![",
        "\\",
        "&",
        "&amp;",
        "{{",
        "}}",
        "{%",
        "%}",
        "|",
    ),
    *(
        "- ",
        "1. ",
        "> ",
        "# ",
        "```",
        "|-|",
        "[a]: b",
        "<",
        ">",
        "<p>",
        "</p>",
        "<b>",
        "</b>",
        "<ul>",
        "</ul>",
        "<li>",
    ),
    *(
        "</li>",
        "<!--",
        "-->",
        "<table>",
        "</table>",
        "<tr>",
        "</tr>",
        "<img src=a>",
        "<script>",
        "<![",
        "<pre>",
    ),
]


def opened(client, text, kind="markdown"):
    return client.post(f"{SITE}/text-blocks/", {"text": text, "kind": kind}).json()


@pytest.mark.parametrize("kind", ["markdown", "html"])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_opens_as_blocks_that_join_to_it(kind, pieces):
    text = "".join(pieces)
    assert "".join(block["source"] for block in FIELD_KINDS[kind].editor_blocks(text)) == text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("markdown", "| a |\n| - |\n| b | a cell too many |"),
        ("markdown", "[label]: https://example.com"),
        ("markdown", "{{< youtube a_b_ >}}"),
        ("markdown", "<div>Raw</div>"),
        ("markdown", "> " * 30 + "deep"),
        ("markdown", "- " * 30 + "deep"),
        ("html", '[gallery ids="1,2"]'),
        ("html", "<!-- wp:paragraph -->"),
        ("html", "<p><b>Crossed</p></b>"),
        ("html", "<ul>Stray<li>words</li></ul>"),
        ("html", "<div>" * 2000 + "deep" + "</div>" * 2000),
    ],
    ids=lambda value: value[:20],
)
def test_what_the_editor_would_damage_is_shown_as_source(kind, text):
    [block] = FIELD_KINDS[kind].editor_blocks(text)
    assert block["node"]["type"] == "source"
    assert block["node"]["content"] == [{"type": "text", "text": text}]


@pytest.mark.parametrize(
    "pair", [("{% highlight sh %}", "{% endhighlight %}"), ("{{< code >}}", "{{< /code >}}")]
)
def test_what_a_pair_of_shortcodes_encloses_is_shown_as_source(pair):
    text = "Before\n\n{}\n\n# a comment\n\n> prompt\n{}\n\nAfter".format(*pair)
    shown = [block["node"]["type"] for block in FIELD_KINDS["markdown"].editor_blocks(text)]
    assert shown == ["paragraph", "source", "source", "source", "paragraph"]


def test_chips_say_what_they_stand_for_only_to_those_who_may_read_it(admin, live_mug, make_person):
    mug = live_mug
    offered = admin.get(f"{SITE}/entries/{mug['id']}/facts/").json()["results"]
    facts = {each["title"]: each["token"] for each in offered}
    assert list(facts) == ["Name", "Sku", "Price"]
    text = f"{facts['Price']} {{{{fact:nope.price}}}} [it](entry:{mug['id']})"
    answer = opened(admin, text)
    assert answer["facts"] == {facts["Price"]: {"value": "12.50", "about": "Price of Mug"}}
    assert answer["cards"][mug["id"]]["title"] == "Mug"

    make_person(name="narrow", page="read,update")
    answer = opened(signed_in("narrow"), text)
    assert (answer["facts"], answer["cards"]) == ({}, {})
    make_person(name="names", product={"operations": ["read"], "read_fields": ["name"]})
    assert opened(signed_in("names"), text)["facts"] == {}


def test_lines_that_were_left_alone_keep_their_endings(editor, form_of):
    editor.define("post", {"name": "body", "kind": "markdown"})
    post = editor.create("post", body="One\r\n\r\nTwo\n\nThree\rFour\r\n")
    form_of(post).send({"data.body": "One\r\n\r\nToo\r\n\r\nThree\r\nFour\r\n"})
    assert editor.data(post)["body"] == "One\r\n\r\nToo\n\nThree\rFour\r\n"
