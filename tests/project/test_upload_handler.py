from pathlib import Path

import pytest

from cms.project import upload_handler
from tests.api_client import ok, problem
from tests.media.pictures import upload


@pytest.fixture(autouse=True)
def every_upload_is_large(settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR, settings.FILE_UPLOAD_MAX_MEMORY_SIZE = tmp_path, 0


def test_an_upload_that_fills_the_disk_gives_its_room_back(editor, monkeypatch):
    full = Path("/dev/full").open("w+b", buffering=0)  # noqa: SIM115
    monkeypatch.setattr(upload_handler, "TemporaryFile", lambda dir: full)
    editor.client.raise_request_exception = False
    problem(upload(editor, b"plain words", "notes.txt"), 503, "unavailable")
    assert full.closed


def test_an_upload_has_no_name_that_a_killed_process_could_leave(editor, tmp_path, monkeypatch):
    handler, names = upload_handler.SelfCleaningUploadHandler, []
    complete = handler.file_complete
    monkeypatch.setattr(
        handler, "file_complete", lambda *a: names.append([*tmp_path.iterdir()]) or complete(*a)
    )
    assert ok(upload(editor, b"plain words", "notes.txt"), 201)["data"]["size"] == 11
    assert names == [[]]
