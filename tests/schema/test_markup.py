import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cms.core.ids import new_id
from cms.schema.kinds import FIELD_KINDS


@pytest.mark.parametrize("kind", ["markdown", "html"])
@pytest.mark.parametrize(
    "markup",
    [
        "<script>run()</script>",
        "<img src=x onerror=run()>",
        "<a href='javascript:run()'>x</a>",
        "<iframe srcdoc='run()'></iframe>",
        "<svg><script>run()</script></svg>",
        "<p style='color: run()' id='run()'><code class='language-x run()'>x</code></p>",
    ],
)
def test_nothing_that_runs_or_restyles_survives(kind, markup):
    assert "run()" not in FIELD_KINDS[kind].to_html(markup)


def test_markdown_has_tables_and_code_languages():
    html = FIELD_KINDS["markdown"].to_html("|a|\n|-|\n|**b**|\n\n```py\nx < 1\n```")
    assert "<td><strong>b</strong></td>" in html
    assert '<code class="language-py">x &lt; 1' in html


def test_an_embedded_asset_gets_its_address_or_none():
    text = f"![A mug](asset:{new_id()})"
    assert (
        FIELD_KINDS["markdown"].to_html(text, lambda _: "/f?a&b")
        == '<p><img src="/f?a&amp;b" alt="A mug"></p>\n'
    )
    assert FIELD_KINDS["markdown"].to_html(text) == '<p><img alt="A mug"></p>\n'


def test_plain_text_is_escaped_as_html():
    assert FIELD_KINDS["text"].to_html("a <b>\n\nc") == "<p>a &lt;b&gt;</p>\n\n<p>c</p>"


@pytest.mark.parametrize(
    ("kind", "blocks"),
    [
        ("text", ["\nOne\nline\n \n\n", "Two\r\n\r\n", "# Three\n"]),
        ("markdown", ["# Title\n", "Words\nmore\n\n", "- a\n\n- b\n\n", "```\nx\n\ny\n```\n", "> quote"]),
        (
            "markdown",
            ["\r\n  One\r\n\r\n", "[site]: https://example.com\r\n\r\n", "|a|\r|-|\r|b|\r\r", "Two\u2028x"],
        ),
        ("markdown", ["<div>\nraw\n</div>\n\n", "    code\n\n    more\n", "---\n"]),
        (
            "html",
            [" <p>One <b>two</b></p>\n", "<ul><li>a<li><p>b</ul>", "<hr>", "<div><div></div>\n\n</div>"],
        ),
        ("html", ["<p>Left open ", "<p>twice", "<h2>Title</h2></div>", "&amp; loose <!-- x --><br>words"]),
        ("html", ["<!-- wp:paragraph -->\n", "<p>One</p>\n", "<!-- /wp:paragraph -->"]),
        (
            "html",
            ["Classic <em>one\n\n</em>\r\n\r\n", "[gallery]\n\n", "<img src=x> two", "<pre>a\n\nb</pre>"],
        ),
        ("html", []),
    ],
)
def test_a_text_splits_into_its_top_level_blocks(kind, blocks):
    assert FIELD_KINDS[kind].split_blocks("".join(blocks)) == blocks


PIECES = [
    "a",
    " ",
    "\n",
    "\r",
    "\n\n",
    "\0",
    "- ",
    "```",
    "<p>",
    "</p>",
    "<div>",
    "<!--",
    "-->",
    "<![",
    "&",
    "<",
    "[a]: b",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_blocks_join_to_the_text_and_none_is_blank(text):
    for kind in ("text", "markdown", "html"):
        blocks = FIELD_KINDS[kind].split_blocks(text)
        assert "".join(blocks) == text
        assert len(blocks) < 2 or all(block.strip() for block in blocks)


@pytest.mark.parametrize(
    ("kind", "words", "links"),
    [
        ("text", "*a* <i>b</i> [c](/d) &amp;", []),
        ("markdown", "a b c &", ["/d"]),
        ("html", "*a* b [c](/d) &", []),
    ],
)
def test_each_kind_reads_the_same_text_in_its_own_way(kind, words, links):
    text = "*a* <i>b</i> [c](/d) &amp;"
    assert " ".join(FIELD_KINDS[kind].plain_text(text).split()) == words
    assert FIELD_KINDS[kind].link_targets(text) == links


def test_prose_mentions_its_facts_and_assets_and_has_neither_among_its_words():
    mug, picture = new_id(), new_id()
    text = f"Only {{{{fact:{mug}.price}}}} ![](asset:{picture})"
    assert list(FIELD_KINDS["markdown"].mentions(text)) == [(mug, "price"), (picture, "")]
    assert FIELD_KINDS["markdown"].plain_text(text).split() == ["Only", "…"]


@pytest.mark.parametrize("kind", ["markdown", "html"])
@pytest.mark.parametrize("opening", ["<![ >", "<![odd]>", "<![CDATA[ >"])
def test_a_marked_section_ends_where_a_browser_ends_it(kind, opening):
    assert FIELD_KINDS[kind].link_targets(f'<div>{opening}<a href="//example.com">]]>') == ["//example.com"]
