import pytest

from cms.schema.kinds import FIELD_KINDS

MARKDOWN = FIELD_KINDS["markdown"]
ID = "0190a1b2-0000-7000-8000-000000000001"
FACT = f"{{{{fact:{ID}._a1}}}}"

BOTH_WAYS = [
    (
        "## Care\n\nIt is **strong** and *light*.",
        "<h2>Care</h2>\n<p>It is <strong>strong</strong> and <em>light</em>.</p>",
    ),
    ("- one\n- two", "<ul>\n<li>one</li>\n<li>two</li>\n</ul>"),
    (f"A fact: {FACT} or {FACT}", f"<p>A fact: {FACT} or {FACT}</p>"),
    (f"[Buy](https://example.com/{FACT})", f'<p><a href="https://example.com/{FACT}">Buy</a></p>'),
    (
        f"[Mug](entry:{ID}) ![It](asset:{ID})",
        f'<p><a href="entry:{ID}">Mug</a> <img src="asset:{ID}" alt="It" /></p>',
    ),
    ("```py\nif a < b:\n\n    c\n```", '<pre><code class="language-py">if a &lt; b:\n\n    c\n</code></pre>'),
    (r"2 \* 3 \* 4", "<p>2 * 3 * 4</p>"),
    ("", ""),
]


@pytest.mark.parametrize(("markdown", "html"), BOTH_WAYS)
def test_text_is_converted_either_way(markdown, html):
    assert MARKDOWN.export_html(markdown) == html
    assert MARKDOWN.import_html(html) == markdown


@pytest.mark.parametrize(
    "html",
    [
        '<iframe src="https://example.com/v"></iframe>',
        '<p class="lead">Hello</p>',
        "<!-- wp:more -->",
        '<table><tr><td colspan="2">a</td></tr></table>',
        '<figure><img src="a.png"><figcaption>A *star*</figcaption></figure>',
        "<p>m<sup>2</sup></p>",
    ],
)
def test_what_markdown_cannot_say_stays_html(html):
    assert MARKDOWN.import_html(f"<h1>A</h1>{html}<p><b>B</b></p>") == f"# A\n\n{html}\n\n**B**"


@pytest.mark.parametrize(
    "html",
    [
        "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
        "<p># Not a heading</p>",
        "<p>1. Not a list</p>",
        "<p>[not](https://example.com/a-link)</p>",
        "<p>&amp;copy;</p>",
    ],
)
def test_words_never_become_markup(html):
    assert MARKDOWN.export_html(MARKDOWN.import_html(html)) == html


def test_two_lists_stay_two_and_a_blank_line_does_not_end_raw_html():
    assert MARKDOWN.to_html(MARKDOWN.import_html("<ol><li>a</li></ol><ol><li>b</li></ol>")).count("<ol>") == 2
    assert "<em>" not in MARKDOWN.to_html(MARKDOWN.import_html('<div class="a">x\n\n*y*</div>'))


def test_html_that_is_nested_too_deep_to_convert_is_kept():
    html = "<div>" * 1200 + "x" + "</div>" * 1200
    assert MARKDOWN.import_html(html) == html
