"""The formatted editor, as a writer uses it."""

import pytest
from playwright.sync_api import expect

from cms.schema.kinds import FIELD_KINDS
from tests.media.pictures import picture
from tests.prose_edits import edit_each_block

SITE = "/admin/sites/shop"
MARKDOWN = """\
## Care  guide

Wash __by hand__, in
  _warm_ water &amp; soap\\: [see this][care] or [care], <kbd>and</kbd> <!-- why --> {{< ref "a_b_c" >}}.

{% highlight ruby %}
  puts "keep *this*"
{% endhighlight %}

* first thing
* second [thing]({{ site.url }}/a_b_) and snake_case * 2

1) alpha one
1) beta `a*b`

   > quoted words ![a *b*](pic.png 'Title')

~~~ python
print hello
~~~


| Left side | Right |
| :-- | --: |
| a \\| b | ~~c~~ |

[care]: https://example.com/café "Care"
"""
HTML = """\
<!-- wp:paragraph {"align":"center"} -->
<p class='a'  data-x=1 style="color:red">Some <span class="b"><B>bold</B></span><span class="b">&nbsp;and</span>
  more&#8217;s <a name="top"></a><a href="/a?b=1&c=2" target=_blank>link</a><br/><!--more--> [icon a="b"]</p>
<!-- /wp:paragraph -->

[caption id="1"]<img src="https://elsewhere.invalid/a.png"> the caption[/caption]

Bare words with <img src="https://elsewhere.invalid/a.png" onerror="window.ran = 1" class=left> in them

<div id="d" onclick="window.ran = 1"><ul>
  <!-- item --><li class="x">one item<ol start="3"><li><p>two</p></li></ol></li>
</ul><script>window.ran = 1</script><iframe src="https://elsewhere.invalid/"></iframe></div>
<table border=1><thead><tr><th colspan="2">Head cell</th></tr></thead>
<tbody class="t"><tr><td>a</td><td></td></tr></tbody></table>
<p>never closed <b>tags here
"""
GOOGLE_DOCS = """<meta charset="utf-8"><b style="font-weight:normal;" id="docs-internal-guid-1"><h2 dir="ltr">
<span style="font-size:16pt;font-weight:700">Plan</span></h2>
<p style="margin:0"><span style="font-weight:700;color:red">Bold
</span><span style="font-weight:400;font-style:italic">slanted</span> <a href="https://example.com/" style="color:blue">
<span style="text-decoration:underline">link</span></a></p><br><ul><li><p><span>item</span></p></li></ul></b>"""
WORD = """<html><head><style>p {color: red}</style></head><body><p class=MsoNormal>Steps<o:p></o:p></p>
<p class=MsoNormal><o:p>&nbsp;</o:p></p>
<p style='mso-list:l0 level1 lfo1'><![if !supportLists]><span
 style='mso-list:Ignore'>1.<span>&nbsp;</span></span><![endif]>Mix</p>
<p style='mso-list:l0 level2 lfo1'><span style='mso-list:Ignore'>o<span>&nbsp;</span></span>well</p>
<p style='mso-list:l0 level1 lfo1'><span style='mso-list:Ignore'>2.<span>&nbsp;</span></span>Bake</p>
<table><tr><td style='width:9pt'><p>A</p></td><td><p>B</p></td></tr><tr><td>1</td><td>2</td></tr></table></body></html>"""
HOSTILE = """<p onclick="window.ran = 1">Hi <a href="javascript:window.ran = 1">there</a><script>window.ran = 1</script>
<img src="https://elsewhere.invalid/a.png" alt="A" onerror="window.ran = 1"><img src="file:///b.png"></p>
<link rel="stylesheet" href="https://elsewhere.invalid/a.css"><iframe src="https://elsewhere.invalid/"></iframe>"""


@pytest.fixture
def page(editor, editor_page):
    """The form of a new post. It must ask no other host for anything, and run none of the text's scripts."""
    fields = {"title": "text", "body": "markdown", "legal": "html"}
    editor.define("post", *({"name": name, "kind": kind} for name, kind in fields.items()))
    asked = []
    editor_page.on("request", lambda request: asked.append(request.url))
    editor_page.goto(f"{SITE}/content/post/new/")
    yield editor_page
    assert [url for url in asked if not url.startswith(editor_page.url.partition("/admin/")[0])] == []
    assert editor_page.evaluate("window.ran") is None


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def pick(page, title):
    page.locator("#picker").get_by_role("button", name=title).click()


def paste(box, html):
    box.press("Control+a")
    box.evaluate(
        """(box, html) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/html", html);
          box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
        }""",
        html,
    )


def test_a_post_is_written_without_syntax_and_stored_as_plain_markdown(
    page, editor, mug, check_accessibility, screenshots
):
    page.reload()
    body, keys = page.locator("#field-body"), page.keyboard
    box = body.get_by_role("textbox")
    box.click()
    body.get_by_label("Style of the paragraph").select_option(label="Heading 2")
    keys.type("Care\n- Wash\nDry **well**\n\nBuy the ")
    keys.press("Control+k")
    press(page, "Choose an entry…")
    pick(page, "Mug")
    expect(box).to_contain_text("Buy the Mug")
    keys.type(" for ")
    press(body, "Insert a fact")
    pick(page, "Mug")
    pick(page, "Price")
    expect(box).to_contain_text("for 12.50")
    keys.type(", 2*3 [sic].\n")
    press(body, "Insert a picture or file")
    page.get_by_label("Upload").set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture()}
    )
    page.get_by_label("Alt text").fill("A mug")
    screenshots(page, "alt-text")
    keys.press("Enter")
    asset = box.get_by_alt_text("A mug").get_attribute("data-picture")
    keys.type("\n")
    press(body, "Insert a table")
    for cell in ("Size", "Holds", "Small", "200 ml"):
        keys.type(cell)
        keys.press("Tab")
    press(body, "Remove row")
    check_accessibility(page)
    screenshots(page, "formatted-editor")
    keys.press("Control+s")
    page.wait_for_url("**/entries/*/")
    assert editor.data({"id": page.url.split("/")[-2]})["body"] == (
        "## Care\n\n- Wash\n- Dry **well**\n\n"
        f"Buy the [Mug](entry:{mug['id']}) for {{{{fact:{mug['id']}.price}}}}, 2\\*3 [sic].\n\n"
        f"![A mug]({asset})\n\n| Size | Holds |\n| --- | --- |\n| Small | 200 ml |"
    )
    expect(box.get_by_title("Price of Mug")).to_have_text("12.50")
    expect(box.get_by_title("Product: Mug")).to_have_text("Mug")
    expect(box.get_by_alt_text("A mug")).to_be_visible()


def test_changing_a_word_changes_nothing_else(page, screenshots):
    for field, kind, text, counts in (
        (
            "body",
            "markdown",
            MARKDOWN,
            {"only the word changed": 6, "own block respelled": 1, "edited as source": 1},
        ),
        ("legal", "html", HTML, {"only the word changed": 6, "edited as source": 2}),
    ):
        control = page.locator(f"#field-{field} .prose-editor")
        counted, inexact = edit_each_block(control, FIELD_KINDS[kind], text)
        assert counted == counts, inexact
    screenshots(page, "formatted-imports")

    # Cut and pasted back, a text has all that the editor does not show.
    for key in ("Control+a", "Control+x", "Control+v"):
        control.get_by_role("textbox").press(key)
    assert control.locator("textarea").input_value().strip() == HTML.strip()

    press(control, "Source")
    control.get_by_role("textbox").fill('<p id="a" class="b">One <a href="/x" rel="me">two</a></p>')
    press(control, "Source")
    control.locator(".formatted a").click()
    press(control, "Edit link")
    page.get_by_label("Address").fill("example.com")
    page.keyboard.press("Enter")
    expect(control.locator("textarea")).to_have_value(
        '<p id="a" class="b">One <a href="https://example.com" rel="me">two</a></p>'
    )


def test_a_paste_keeps_its_structure_and_loses_the_rest(page):
    body, legal = page.locator("#field-body"), page.locator("#field-legal")
    for field, html, stored in (
        (body, GOOGLE_DOCS, "## Plan\n\n**Bold** *slanted* [link](https://example.com/)\n\n- item"),
        (body, WORD, "Steps\n\n1. Mix\n   - well\n2. Bake\n\n| A | B |\n| --- | --- |\n| 1 | 2 |"),
        (legal, HOSTILE, '<p>Hi there <img src="https://elsewhere.invalid/a.png" alt="A"></p>'),
    ):
        paste(field.get_by_role("textbox"), html)
        assert field.locator("textarea").input_value() == stored
    expect(legal.get_by_role("status")).to_contain_text("A picture was left out")


def test_without_scripts_the_source_is_edited(browser, page, editor):
    post = editor.create("post", body="# One")
    context = browser.new_context(java_script_enabled=False, storage_state=page.context.storage_state())
    plain = context.new_page()
    plain.goto(page.url.replace("content/post/new", f"entries/{post['id']}"))
    plain.get_by_role("textbox", name="Body").fill("# Two")
    press(plain, "Save draft")
    expect(plain.get_by_text("version 2.")).to_be_visible()
    context.close()
    assert editor.data(post)["body"] == "# Two"
