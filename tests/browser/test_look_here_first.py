from playwright.sync_api import expect

from tests.change_sets import propose, update
from tests.check_fixtures import add_check

SENTENCES = (
    "The glaze is fired twice, so that it is not harmed by a dishwasher. It holds a third of a litre. " * 5
)


def test_a_reviewer_follows_the_notes_settles_a_conflict_and_drops_rows(
    transactional_db, make_agent, operator, editor, editor_page, screenshots, check_accessibility
):
    agent = make_agent(name="shop-bot", **{"*": "read,create,update,delete"})
    names = ["Lamp", "Mug", "Bowl", "Teapot", "Vase", "Jug", "Tray"]
    lamp, mug, *rest, tray = (
        editor.publish(editor.create("product", name=name, price=132.5)) for name in names
    )
    post = editor.publish(
        editor.create("page", title="Care guide", body=f"Wash it. {SENTENCES}\n\nDry it. {SENTENCES}")
    )
    link, without_not = "[the shop](https://sh\u043ep.example)\u200b", SENTENCES.replace(" not", "", 1)
    body = f"Rinse it. {SENTENCES}\n\nDry it, see {link}. {without_not}"
    add_check(operator, "max_change", field="price", percent=50)
    propose(
        agent,
        *(update(each, price=145.75) for each in (lamp, *rest)),
        update(mug, price=1.45),
        update(post, body=body),
        {"op": "delete", "entry": tray["id"]},
    )
    editor.update(lamp, price=135.5)
    page = editor_page
    page.goto("/admin/sites/shop/change-sets/")
    expect(page.locator("tbody .badge")).to_contain_text(["1 conflict", "Checks failed"])
    screenshots(page, "inbox-marks")
    page.get_by_role("link", name="Prices").click()
    screenshots(page, "look-here-first")
    check_accessibility(page)

    page.locator(".look-here-section.outlier").get_by_role("link", name="Mug").click()
    expect(page.locator("tr:target")).to_contain_text("−98.9%")
    page.get_by_role("button", name="Use the proposal").click()
    expect(page.locator(".conflict-choice")).to_have_count(0)

    expect(page.locator("#ticked")).to_be_hidden()
    for name in ("Tray", "Care guide", "Vase"):
        page.get_by_label(f"Tick {name}").check()
    expect(page.locator("#ticked")).to_contain_text("3 entries ticked")
    screenshots(page, "ticked")
    page.get_by_role("button", name="Drop the ticked").click()
    page.locator("#confirm").get_by_role("button", name="Drop the ticked").click()
    expect(page.locator(".look-here h3")).to_contain_text(["Findings", "Unusual numbers"])

    page.get_by_role("button", name="Publish anyway").click()
    expect(page.locator("#publish")).to_contain_text("Max change on Mug")
    page.locator("#publish").get_by_label("Why should it go live anyway?").fill("Clearance")
    screenshots(page, "override")
    page.get_by_role("button", name="Override and publish").click()
    expect(page.locator("h1 ~ .badge, .timeline").last).to_contain_text("Clearance")
    assert [editor.data(each, view="live")["price"] for each in (lamp, mug, rest[2])] == [145.75, 1.45, 132.5]

    editor.update(post, body=body)
    editor.update(lamp, price=2)
    page.goto(f"/admin/sites/shop/publish/?entry={post['id']}&entry={lamp['id']}")
    expect(page.locator(".look-here")).to_contain_text("U+200B")
    screenshots(page, "publish-notes")
    check_accessibility(page)
