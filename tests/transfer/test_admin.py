import re
import time
import zipfile
from html import unescape
from io import BytesIO
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from cms.core import limits
from cms.transfer import pending_uploads
from cms.transfer.admin import progress
from tests.admin_client import signed_in
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import data, edit, entries

PAGE = "/admin/sites/shop/import/"
SAMPLES = Path(__file__).parent / "samples"
GLAZES = b"Code,Name,Sold\ntenmoku,<b>Tenmoku</b>,01/02/2024\n"


@pytest.fixture
def client(editor, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return signed_in("editor")


def upload(client, content=GLAZES, name="glaze.csv", **options):
    return client.post(PAGE, {"file": SimpleUploadedFile(name, content), "do": "preview", **options})


def press(client, shown, do, **options):
    hidden = re.findall(r'name="(ticket|previewed)" value="([^"]*)"', shown.text)
    return client.post(PAGE, {name: unescape(value) for name, value in hidden} | {"do": do, **options})


def waiting_files():
    return default_storage.listdir("imports")[1]


def test_a_person_sees_how_far_their_own_import_has_come(client, operator, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REPORTS", 0)
    save, other, seen = default_storage.save, signed_in("operator"), []

    def save_and_look(name, content):
        name = save(name, content)
        seen.append([each.get(f"{PAGE}progress/").json()["progress"] for each in (client, other)])
        return name

    monkeypatch.setattr(default_storage, "save", save_and_look)
    upload(client, date_order="dmy")
    assert seen == [["", ""], ["Reading 1", ""], ["Trying 1 of 1", ""]]
    assert client.get(f"{PAGE}progress/").json() == {"progress": ""}


def test_an_upload_is_previewed_then_imported_under_its_own_name(client):
    with nothing_written():
        preview = upload(client, date_order="dmy", publish="on")
    assert "This writes 1 entry and puts 1 live." in preview.text
    assert "&lt;b&gt;Tenmoku" in preview.text

    assert "1 written, 1 put live" in press(client, preview, "import", date_order="dmy", publish="on").text
    assert data("glaze", "code", "live")["tenmoku"]["sold"] == "2024-02-01"
    assert waiting_files() == []
    assert "imported already" in press(client, preview, "import", date_order="dmy", publish="on").text


def test_a_message_stands_beside_the_option_that_settles_it(client):
    refused = upload(client)
    assert "two ways" in refused.context["form"].errors["date_order"][0]
    assert 'value="import"' not in refused.text
    assert 'value="import"' in press(client, refused, "preview", kinds="sold=text").text

    shown = upload(client, "Code,Name\na,Café\n".encode("cp1252")).context["options"]["shown"]
    assert "Windows-1252" in {each["field"].name: each["advice"] for each in shown}["encoding"][0]


def test_only_what_was_previewed_is_imported(client):
    preview = upload(client, date_order="dmy")
    with nothing_written():
        assert "new preview" in press(client, preview, "import", date_order="dmy", publish="on").text
        other = SimpleUploadedFile("glaze.csv", b"Code\nshino\n")
        assert "new preview" in press(client, preview, "import", date_order="dmy", file=other).text


def test_an_upload_is_its_senders_alone(client, operator):
    preview = upload(client, date_order="dmy")
    with nothing_written():
        assert (
            "Choose the file again" in press(signed_in("operator"), preview, "import", date_order="dmy").text
        )


def test_a_zipped_folder_of_markdown_comes_in(client):
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        for path in (SAMPLES / "blog").rglob("*.md"):
            archive.write(path, path.relative_to(SAMPLES))
    press(client, upload(client, content.getvalue(), "blog.zip", publish="on"), "import", publish="on")
    assert list(data("post", "slug", "live")) == ["wedging"]


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ({"content": b""}, "nothing to import"),
        ({"content": b"PK\x03\x04", "name": "a..png"}, "no format"),
        ({"content": b"PK\x03\x04", "name": "陶" * 200 + ".zip"}, "cannot be unzipped"),
        ({"kinds": "sold"}, "COLUMN=KIND"),
        ({"timezone": "../Mars"}, "no zone"),
        ({"encoding": "rot13"}, "no encoding"),
        ({"key": "a\0"}, "Null"),
        ({"header_row": "9" * 30}, "row"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(client, sent, words):
    with nothing_written():
        assert words in str(upload(client, **sent).context["form"].errors)


def test_an_upload_past_the_limit_is_refused(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10)
    assert "at most 100 MB" in upload(client).text
    assert "Choose a file." in client.post(PAGE).text


def test_an_upload_that_is_never_imported_goes_after_a_day(client, monkeypatch):
    upload(client)
    pending_uploads.discard_old_uploads()
    assert len(waiting_files()) == 1
    tomorrow = time.time() + pending_uploads.KEEP.total_seconds() + 1
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    pending_uploads.discard_old_uploads()
    assert waiting_files() == []


def test_the_page_asks_about_statuses_and_rows_without_a_key_and_can_overwrite(client):
    asked = upload(client, b"Code,Name,Status\ntenmoku,Tenmoku,Fired\n", publish="on")
    assert asked.text.index('name="live_statuses"') < asked.text.index("More options")
    answer = {"publish": "on", "live_statuses": "Fired"}
    press(client, press(client, asked, "preview", **answer), "import", **answer)
    edit(entries("glaze", "code", "live")["tenmoku"], name="Mine")
    changed = b"Code,Name,Status\ntenmoku,Theirs,Fired\n"
    kept = upload(client, changed, publish="on")
    assert kept.text.index('name="overwrite"') < kept.text.index("More options")
    press(client, upload(client, changed, overwrite="on"), "import", overwrite="on")
    assert data("glaze", "code")["tenmoku"]["name"] == "Theirs"

    press(client, upload(client, b"Note,Mood\nRain,low\n", "diary.csv"), "import")
    stopped = upload(client, b"Note,Mood\nSun,high\n", "diary.csv")
    assert stopped.text.index('name="append"') < stopped.text.index("More options")
    press(client, press(client, stopped, "preview", append="on"), "import", append="on")
    assert set(data("diary", "note")) == {"Rain", "Sun"}
