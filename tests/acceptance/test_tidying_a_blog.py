"""A WordPress site moves in, and an agent writes alt text and fixes typos while an editor works on the same post."""

from PIL import Image

from tests.form_filling import Form
from tests.mcp_client import answer, call, refused

TYPED = "We fired the kiln on Monday.\n\nTeh glaze came out well, so we will recieve visitors."
BODY = "<p>We fired the kiln on Monday.</p>\n<p>Teh glaze came out well, so we will recieve visitors.</p>"
ITEM = """<item><title>{0}</title><wp:post_id>{1}</wp:post_id><wp:post_type>{2}</wp:post_type>
<wp:status>{3}</wp:status>{4}</item>"""
ITEMS = [
    ("Firing day", 1, "post", "publish", f"<content:encoded>{TYPED}</content:encoded>"),
    (
        "Kiln",
        2,
        "attachment",
        "inherit",
        "<wp:attachment_url>https://blog.example/kiln.png</wp:attachment_url>",
    ),
    (
        "Lost",
        3,
        "attachment",
        "inherit",
        "<wp:attachment_url>https://blog.example/lost.png</wp:attachment_url>",
    ),
]
WORDPRESS = f"""<rss xmlns:wp="http://wordpress.org/export/1.2/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><link>https://blog.example</link><wp:wxr_version>1.2</wp:wxr_version>
{"".join(ITEM.format(*each) for each in ITEMS)}</channel></rss>"""


def fix(typo, word):
    return [{"field": "body", "find": typo, "replace": word}]


def test_the_agents_fixes_go_live_and_the_editors_draft_keeps_them(remit, hire, admin_of, tmp_path):
    (tmp_path / "blog.xml").write_text(WORDPRESS)
    Image.new("RGB", (8, 8), "orange").save(tmp_path / "kiln.png")
    remit("import", tmp_path / "blog.xml", "--site", "blog", "--media", tmp_path, "--publish")
    bot = hire("copy-bot", "--site blog --allow asset:read,update:alt --allow post:read,update:body")
    admin = admin_of("editor")

    kiln, lost = answer(bot, "list_entries", type="asset", filter={"alt__isnull": True})["results"]
    assert "image" in [each["type"] for each in call(bot, "get_entry", id=kiln["id"], image=True)["content"]]
    assert "--media" in refused(bot, "get_entry", id=lost["id"], image=True)["detail"]
    (post,) = answer(bot, "list_entries", search="recieve")["results"]
    operations = [
        {"op": "update", "entry": kiln["id"], "base_version": 1, "data": {"alt": "An orange kiln"}},
        {"op": "update", "entry": post["id"], "base_version": 1, "edits": fix("recieve", "receive")},
    ]
    proposed = answer(bot, "propose_changes", title="Alt text and typos", operations=operations, submit=True)

    page = admin.get(f"/admin/sites/blog/entries/{post['id']}/")
    assert "Alt text and typos" in page.text
    answer(bot, "update_entry", id=post["id"], base_version=1, edits=fix("Teh", "The"))
    clash = Form(page, "base_version").send({"data.body": BODY.replace("Monday", "a cold Monday")})
    assert "Keep both" in clash.text
    assert Form(clash, "base_version").send().status_code == 302

    review = admin.get(f"/admin/sites/blog/change-sets/{proposed['id']}/")
    assert review.text.count("size=thumb") == 1
    assert Form(review, "move").send(do="publish").status_code == 302

    live, draft = (answer(bot, "get_entry", id=post["id"], view=view)["data"] for view in ("live", "draft"))
    assert live["body"] == BODY.replace("recieve", "receive")
    assert (
        draft["body"]
        == "<p>We fired the kiln on a cold Monday.</p>\n<p>The glaze came out well, so we will receive visitors.</p>"
    )
    assert answer(bot, "get_entry", id=kiln["id"], view="live")["data"]["alt"] == "An orange kiln"
