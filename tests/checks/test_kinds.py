import pytest

from cms.checks.kinds.base import CHECK_KINDS
from cms.checks.subjects import FieldChange
from cms.core.shapes import parse
from cms.schema.field import Field

FACT = "{{fact:01900000-0000-7000-8000-000000000000.link}}"


def messages(kind, config, field_kind, after, before=None, **more):
    field = Field.load({"id": "_f", "name": "f", "kind": field_kind} | more)
    check = CHECK_KINDS[kind](parse(CHECK_KINDS[kind].Settings, config), None)
    return list(check.inspect(FieldChange(field, "", before, after)))


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        *((10, 12, True), (10, 8, True), (0.1, 0.12, True), (19.9, 23.88, True), (-10, -12, True)),
        *((10, 12.01, False), (10, 7.99, False), (10, -10, False), (0, 0.01, False), (10, None, False)),
        (None, 500, True),
    ],
)
def test_max_change_allows_exactly_its_percent_up_or_down(before, after, passes):
    assert (not messages("max_change", {"field": "f", "percent": 20}, "decimal", after, before)) is passes


def test_max_change_says_which_values_would_pass():
    assert messages("max_change", {"field": "f", "percent": 20}, "decimal", 15, 10) == [
        "`f` would be 15, which is +50.0% from its live value, 10. At most 20% is allowed: 8 to 12."
    ]


@pytest.mark.parametrize(
    ("kind", "text", "passes"),
    [
        *(("text", "A CHEAP mug", False), ("text", "Cheap.", False), ("text", "cheaper", True)),
        *(("text", "ch\u200beap", False), ("text", "ｃｈｅａｐ", False), ("text", "risk\n  free", False)),
        *(
            ("markdown", "ch**ea**p", False),
            ("markdown", "_cheap_", False),
            ("markdown", "[ch](/x)eap", False),
        ),
        *(
            ("html", "ch<b>ea</b>p", False),
            ("html", "&#99;heap", False),
            ("html", '<img alt="cheap">', False),
        ),
        *(("html", "<p>so</p><p>cheap</p>", False), ("text", "これは激安です", False)),
        *(("json", {"a": ["cheap"]}, False), ("text", "c++ guide", False), ("text", "a fine mug", True)),
        *(
            ("text", "ch\u0435\u0430p", False),
            ("text", "C\u0397EAP", False),
            ("text", "\u0441\u043ep", False),
        ),
        ("text", "a very \u0441\u04bb\u0435\u0430\u0440 mug", False),
        # A Russian word that looks like "cop", in Russian. Then a Russian term with a Latin o.
        *(("text", "OK, \u044d\u0442\u043e \u0441\u043e\u0440", True), ("text", "\u0432o\u0440", False)),
    ],
)
def test_banned_terms_are_whole_words_as_a_reader_sees_them(kind, text, passes):
    terms = ["cheap", "risk free", "激安", "C++", "cop", "\u0432\u043e\u0440"]
    assert (not messages("banned_terms", {"terms": terms}, kind, text)) is passes


def test_text_inside_groups_and_lists_is_read():
    inner = [{"id": "_t", "name": "t", "kind": "text", "many": True}]
    assert messages("banned_terms", {"terms": ["cheap"]}, "group", {"_t": ["fine", "cheap"]}, fields=inner)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("url", "https://other.example/shop.example"),
        ("url", "https://shop.example.other.example/"),
        ("url", "https://myshop.example/"),
        ("url", "https://shop.example@other.example/"),
        ("text", "See www.other.example."),
        ("markdown", "[a][1]\n\n[1]: //other.example"),
        ("markdown", "![a](HTTPS://OTHER.example/a.png)"),
        ("markdown", "[a](javascript:void(0))"),
        ("markdown", "<someone@other.example>"),
        ("markdown", f"[a](mailto:{FACT})"),
        ("url", "mailto:a@other.example,b@www.shop.example"),
        ("url", "mailto:a@shop.example?bcc=b%40other.example"),
        pytest.param("text", f"https://shop.example:{'1' * 3000}@other.example", id="long user name"),
        ("markdown", "Bare https://other.example/a, in text"),
        ("markdown", f"[a]({FACT})"),
        ("markdown", f"[a](https://{FACT}.shop.example)"),
        ("html", '<a href="h&#116;tps://other.example">a</a>'),
        ("html", '<a href="https://other.example\\@shop.example">a</a>'),
        ("html", '<a href=" /\\other.example">a</a>'),
        ("html", '<a href="ht\ttps:other.example">a</a>'),
        ("html", '<img srcset="/a.png 1x, //other.example/a.png 2x">'),
        ("html", '<p style="background: url(//other.example/a.png)">'),
    ],
)
def test_a_link_elsewhere_is_found_however_it_is_spelled(kind, text):
    assert messages("link_domains", {"domains": ["shop.example"]}, kind, text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("url", "https://cdn.SHOP.example:8443/a?next=https://other.example"),
        ("url", "https://xn--bcher-kva.example/"),
        ("text", "See https://shop.example. Or (https://shop.example), note: at 10:30."),
        (
            "markdown",
            f"[a](/mugs) [b](#top) [c](mailto:hi@shop.example) ![d](asset:1) {FACT} [e](/mugs/{FACT})",
        ),
        ("html", '<a href="tel:+100">a</a><svg xmlns="http://www.w3.org/2000/svg"></svg>'),
    ],
)
def test_links_within_the_site_or_to_listed_domains_pass(kind, text):
    assert messages("link_domains", {"domains": ["shop.example", "bücher.example"]}, kind, text) == []


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        *((f"a{each}b", False) for each in "\u200b\u200d\u202e\u2066\ufeff\u3164\ufe0f\x1b\U000e0041"),
        *(("a&#x202E;b", False), ("😀\ufe0f\ufe0f", False), ("a\u00adb\tc\r\n\u00a0é", True)),
        *(("❤\ufe0f\u200d🔥 👩\u200d💻 1\ufe0f\u20e3", True), ("می\u200cخواهم", True), ("שלום", True)),
    ],
)
def test_invisible_text_is_found_but_emoji_and_persian_spelling_are_not(text, passes):
    assert (not messages("invisible_text", {"allow": ["U+00AD"]}, "markdown", text)) is passes
