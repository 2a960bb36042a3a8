import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api_client import nothing_written, ok, problem
from tests.media import pictures

SITE = "/admin/sites/shop"


@pytest.fixture
def picture(admin):
    return admin.post(
        f"{SITE}/pick/upload/", {"file": SimpleUploadedFile("dot.png", pictures.picture(8, 8))}
    ).json()


def test_an_upload_can_be_chosen_and_embedded(admin, editor, form_of, workshop, picture):
    form_of(workshop).send({"data.poster": picture["id"]})
    assert editor.data(workshop)["poster"] == picture["id"]
    assert admin.get(picture["picture"])["Content-Type"] == "image/webp"
    opened = admin.post(f"{SITE}/text-blocks/", {"text": f"![](asset:{picture['id']})", "kind": "markdown"})
    assert opened.json()["cards"] == {picture["id"]: picture}


def test_an_assets_form_shows_what_was_measured_without_offering_to_change_it(editor, form_of, picture):
    form = form_of(picture)
    assert "data.sha256" not in form.inputs
    with nothing_written():
        form.send()
    form.send({"data.alt": "A dot"})
    assert editor.data(picture).items() >= {"alt": "A dot", "width": 8}.items()


def test_an_upload_without_a_file_is_refused(admin):
    response = admin.post(f"{SITE}/pick/upload/", headers={"Accept": "application/json"})
    assert (response.status_code, response.json()["code"]) == (400, "invalid")


def replace(admin, asset, content, base=1):
    file = SimpleUploadedFile("new.png", content)
    return admin.post(f"{SITE}/entries/{asset['id']}/replace-file/", {"file": file, "base_version": base})


def test_a_replaced_file_waits_in_the_draft_and_a_stale_page_replaces_nothing(admin, editor, picture):
    ok(editor.post(picture, "/publish", version=1))
    replace(admin, picture, pictures.picture(20, 10))
    assert (editor.data(picture)["width"], ok(editor.get(picture, view="live"))["data"]["width"]) == (20, 8)
    replace(admin, picture, pictures.picture(30, 10))
    assert editor.data(picture)["width"] == 20


def test_an_empty_asset_is_not_published_until_it_gets_a_file(admin, editor):
    assert admin.get(f"{SITE}/content/asset/new/").url == f"{SITE}/assets/"
    asset = editor.create("asset", alt="A dot")
    assert "no file" in problem(editor.post(asset, "/publish", version=1), 409, "checks_failed")["detail"]
    page = admin.get(f"{SITE}/entries/{asset['id']}/").text
    assert "Upload a file" in page
    assert f'href="{SITE}/content/asset/"' not in page
    replace(admin, asset, pictures.picture(8, 8))
    assert (
        ok(editor.post(asset, "/publish", version=2))["data"].items() >= {"alt": "A dot", "width": 8}.items()
    )


def test_including_a_new_picture_is_the_main_button(admin, editor, picture):
    editor.define("card", {"name": "image", "kind": "file"})
    address = f"{SITE}/publish/?entry={editor.create('card', image=picture['id'])['id']}"

    def main_buttons(page):
        return re.findall(r'class="button primary.*?(Include them|Publish \w+)', page.text)

    assert main_buttons(admin.get(address)) == ["Include them"]
    assert main_buttons(admin.get(f"{address}&also={picture['id']}")) == ["Publish now"]


def test_a_picker_makes_a_draft_from_its_title(admin, editor):
    name = {"name": "name", "kind": "text", "localized": True}
    editor.define("tag", name, {"name": "slug", "kind": "slug", "unique": True})

    def make(title):
        return admin.post(
            f"{SITE}/content/tag/from-title/", {"title": title}, headers={"Accept": "application/json"}
        )

    card = make(" Crème brûlée ").json()
    assert (card["status"], editor.data(card)) == (
        "draft",
        {"name": {"en": "Crème brûlée"}, "slug": "creme-brulee"},
    )
    assert (make("creme brulee").status_code, make(" ").status_code) == (409, 400)
