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
