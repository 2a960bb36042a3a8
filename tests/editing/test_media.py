import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api_client import nothing_written
from tests.media import pictures

SITE = "/admin/sites/shop"


@pytest.fixture
def picture(admin):
    return admin.post(
        f"{SITE}/pick/upload/", {"file": SimpleUploadedFile("dot.png", pictures.picture(8, 8))}
    ).json()


def preview(admin, text, kind="markdown"):
    return admin.post(f"{SITE}/preview-text/", {"text": text, "kind": kind}).json()


@pytest.mark.parametrize("kind", ["markdown", "html"])
def test_a_preview_is_cleaned(admin, kind):
    html = preview(admin, '<p onclick="x()" style="top:0">Hi<script>x()</script></p>', kind)["html"]
    assert html.strip() == "<p>Hi</p>"


def test_a_preview_inlines_the_facts_that_the_picker_offers(admin, editor, mug):
    editor.update(mug, name="*Mug*")
    facts = {
        each["title"]: each["token"]
        for each in admin.get(f"{SITE}/entries/{mug['id']}/facts/").json()["results"]
    }
    assert list(facts) == ["Name", "Sku", "Price"]
    assert preview(admin, f"{facts['Name']} costs **{facts['Price']}**") == {
        "html": "<p>*Mug* costs <strong>12.50</strong></p>\n",
        "cited": ["Name of *Mug* (*Mug*)", "Price of *Mug* (12.50)"],
    }
    assert "which is no fact" in preview(admin, "{{fact:nope.price}}")["cited"][0]


def test_an_upload_can_be_chosen_and_embedded(admin, editor, form_of, workshop, picture):
    form_of(workshop).send({"data.poster": picture["id"]})
    assert editor.data(workshop)["poster"] == picture["id"]
    assert admin.get(picture["picture"])["Content-Type"] == "image/webp"
    assert f"/assets/{picture['id']}/file" in preview(admin, f"![](asset:{picture['id']})")["html"]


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
