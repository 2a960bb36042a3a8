"""Autosave, translating, sections and time zones in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.every_kind import FIELDS

SITE = "/admin/sites/shop"


def control(page, name):
    return page.locator(f'[id="data.{name}"]')


def save(page):
    page.get_by_role("button", name="Save draft").click()
    page.get_by_text("Saved as a draft").wait_for()


def test_a_sentence_outlives_its_browser(editor, mug, open_page, screenshots):
    first, colleague = open_page("editor"), open_page("operator")
    first.goto(f"{SITE}/entries/{mug['id']}/")
    control(first, "name").fill("")
    first.keyboard.type("A mug for the mor")
    first.get_by_text("kept for you").wait_for()
    colleague.goto(first.url)
    expect(colleague.get_by_text("editor also has this entry open")).to_be_visible()
    expect(colleague.get_by_text("You have unsaved changes")).to_have_count(0)
    first.context.close()
    editor.update(mug, price=14)

    page = open_page("editor")
    page.goto(colleague.url)
    expect(page.get_by_text("You have unsaved changes to Name")).to_be_visible()
    screenshots(page, "working-copy")
    page.get_by_role("link", name="Continue with them").click()
    expect(control(page, "name")).to_have_value("A mug for the mor")
    control(page, "name").fill("A mug for the morning")
    with page.expect_response(lambda response: "do=open" in (response.request.post_data or "")) as opened:
        save(page)
    assert opened.value.json()["offers"].strip() == ""
    assert editor.data(mug) == mug["data"] | {"name": "A mug for the morning", "price": 14}


def test_every_kind_is_copied_from_the_original(editor, mug, editor_page, check_accessibility, screenshots):
    page = editor_page
    original = {
        "title": "Throwing",
        "body": "Take **one** home.",
        "open": False,
        "starts": "2026-03-01T09:30:00+05:17",
        "days": ["Tue"],
        "product": mug["id"],
        "venue": {"city": "Bonn"},
        "sections": [
            {"type": "story", "data": {"text": "Clay", "notes": ["a", "b"]}},
            {"type": "rule", "data": {}},
        ],
    }
    details = {name: {"section": "Details"} for name in list(original)[2:]}
    editor.define(
        "talk",
        *(f | {"localized": True} | details.get(f["name"], {}) for f in FIELDS if f["name"] in original),
    )
    data = {name: {"en": value} for name, value in original.items()}
    data["title"] = {"en": "Old", "de": "Alt"}
    data["sections"]["de"] = [{"type": "rule", "data": {}}] * 3
    talk = editor.create("talk", **data)
    editor.update(talk, title={"en": "Throwing"})

    page.goto(f"{SITE}/entries/{talk['id']}/")
    page.get_by_label("Translate side by side").select_option(label="de · 6 missing · 1 out of date")
    left, right = (control(page, f"title.{locale}").bounding_box() for locale in ("en", "de"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    expect(page.locator('[id="in-data.title.de"]').get_by_text("Out of date")).to_be_visible()
    check_accessibility(page)
    screenshots(page, "translating")
    page.get_by_role("button", name="Copy what is missing").click()
    page.get_by_label("Copy from en to Sections (de)").click()
    page.locator("#confirm [value=yes]").click()
    control(page, "title.de").fill("Drehen")
    expect(page.locator("#translate-into :checked")).to_have_text("de")
    screenshots(page, "translated")
    save(page)
    copied = {name: {"en": value, "de": value} for name, value in original.items()}
    assert editor.data(talk) == copied | {"title": {"en": "Throwing", "de": "Drehen"}}
    expect(page.get_by_label("Translate side by side")).to_have_value("de")


@pytest.fixture
def in_paris(editor_page):
    session = editor_page.context.new_cdp_session(editor_page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": "Europe/Paris"})
    return editor_page


def test_a_time_takes_its_own_days_offset_and_a_slug_its_own_title(editor, mug, in_paris):
    page = in_paris
    editor.define(
        "talk", *(each | {"localized": True} for each in FIELDS[:2]), {"name": "starts", "kind": "datetime"}
    )
    page.goto(f"{SITE}/content/talk/new/?translate=de")
    for title, slug in (("हिन्दी लेख", "हिन्दी-लेख"), ("À propos", "a-propos")):
        control(page, "title.de").fill(title)
        control(page, "title.en").fill("About us")
        expect(control(page, "slug.de")).to_have_value(slug)
    expect(control(page, "slug.en")).to_have_value("about-us")
    zone = page.get_by_label("Time zone of Starts")
    for time, offset in (("2027-01-14T20:00", "+01:00"), ("2027-07-14T20:00", "+02:00")):
        control(page, "starts").fill(time)
        expect(zone).to_have_value(offset)
    save(page)
    control(page, "starts").fill("2027-12-14T20:00")
    expect(zone).to_have_value("+01:00")
    zone.select_option("+09:00")
    control(page, "starts").fill("2027-07-14T20:00")
    expect(zone).to_have_value("+09:00")
