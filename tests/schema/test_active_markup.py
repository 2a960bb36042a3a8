import pytest

from cms.schema.markup.active_markup import active_markup_in_html, active_markup_in_markdown

FACT = "{{fact:abc.name}}"


@pytest.mark.parametrize(
    "markup",
    [
        "<SCRIPT>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "<img/src='x'/OnError\n='alert(1)'>",
        '<img alt=">" onerror="alert(1)">',
        "<svg><a xlink:href='javascript:alert(1)'>x</a></svg>",
        '<a href=" jav&#x09;ascript&colon;alert(1)">x</a>',
        '<a href="data:text/html,x">x</a>',
        '<img src="data:image/svg+xml,x">',
        '<iframe src="https://example.com"></iframe>',
        '<div style="position: fixed; inset: 0">x</div>',
        "<!--><script>alert(1)</script>-->",
        '<noscript><p title="</noscript><img src=x onerror=alert(1)>">',
        '<p>Text</p><img src=x title="',
        f'<a href="{FACT}">x</a>',
        f"<img src=x {FACT}>",
    ],
)
def test_active_markup_is_found_however_it_is_spelled(markup):
    assert active_markup_in_html(markup)


@pytest.mark.parametrize(
    "markup",
    [
        '<p class="lead" style="color: red">1 < 2, online=true, javascript: a guide</p><!-- wp:paragraph -->',
        '<a href="/on?sale=1" title="onclick=">x</a><img src="data:image/png;base64,AAAA">',
        "<pre>&lt;script&gt;alert(1)&lt;/script&gt;</pre>",
        f'<a href="https://example.com/{FACT}" title="{FACT}">{FACT}</a>',
    ],
)
def test_ordinary_html_is_not_active(markup):
    assert not active_markup_in_html(markup)


@pytest.mark.parametrize(
    ("text", "is_active"),
    [
        ("Hi <img src=x onerror=alert(1)>", True),
        ("> <img src=x\n> onerror=alert(1)>", True),
        ("[x](java&#115;cript\\:alert(1))", True),
        ("[x][1]\n\n[1]: JavaScript:alert(1)", True),
        (f"[x]({FACT})", True),
        ("| a | b |\n|---|---|\n| `x | <script>` |", True),
        ("Write `<script>` like so:\n\n```html\n<script>a()</script>\n```\n\n    <img onerror=x>", False),
        (f"If a <b and data: [here](https://example.com) <mail@example.com> {FACT}", False),
    ],
)
def test_markdown_is_judged_outside_code(text, is_active):
    assert bool(active_markup_in_markdown(text)) is is_active
