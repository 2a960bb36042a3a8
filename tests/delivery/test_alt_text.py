import pytest

from cms.schema.kinds import FIELD_KINDS
from tests.api_client import SHOP, Caller, ok
from tests.change_sets import propose, redefine, release
from tests.media.pictures import picture, upload

ID = "01a2c4e1-64b8-7209-ac7e-c1805279d147"


@pytest.mark.parametrize(
    ("kind", "text", "described"),
    [
        ("markdown", '![](@ "Title")', '![A \\*b\\* &quot;c&quot;](@ "Title")'),
        ("markdown", "![][p]\n\n[P]: @", "![A \\*b\\* &quot;c&quot;][p]\n\n[P]: @"),
        ("markdown", '<img src="@">', '<img src="@" alt="A *b* &quot;c&quot;">'),
        ("markdown", "![Own](@) [](@) ![](a.png)", None),
        ("html", "<IMG title='a>b' ALT='' src=@>", "<IMG title='a>b' alt=\"A *b* &quot;c&quot;\" src=@>"),
        ("html", '<img src="@" alt="Own"><img src="a.png" title="@">', None),
    ],
)
def test_only_a_picture_without_its_own_gets_the_assets_alt_text(kind, text, described):
    text, described = (each.replace("@", f"asset:{ID}") for each in (text, described or text))
    assert FIELD_KINDS[kind].describe_pictures(text, {ID: 'A *b* "c"'}.get) == described


def test_a_picture_follows_its_assets_published_alt_text_in_each_locale(operator, editor, deliver):
    localize = redefine(operator, "asset", lambda fields: fields["alt"].update(localized=True))
    ok(release(editor, propose(operator, localize)))
    editor.define("post", {"name": "body", "kind": "markdown", "localized": True})
    photo = editor.publish(ok(upload(editor, picture()), 201))
    body = f"![](asset:{photo['id']})"
    post = editor.publish(editor.create("post", body={"en": body, "de": body}))
    deliver(post={"public": True})

    def delivered(**query):
        return Caller().data(f"/delivery/shop/post/{post['id']}", render="html", **query)["body"]

    def audited(view):
        found = ok(editor.get(f"{SHOP}/audit?view={view}"))["results"]
        return [
            each["field"]
            for each in found
            if each["entry"] == post["id"] and each["problem"] == "missing_alt"
        ]

    photo = editor.update(photo, alt={"en": "Teal", "de": "Petrol"})
    assert 'alt=""' in delivered(locale="de")
    assert (sorted(audited("live")), audited("draft")) == (["body.de", "body.en"], [])
    editor.publish(photo)
    assert 'alt="Petrol"' in delivered(locale="de")
    assert 'alt="Teal"' in delivered(locale="en")
    assert 'alt="Petrol"' in delivered()["de"]
