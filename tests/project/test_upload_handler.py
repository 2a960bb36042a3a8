import errno

from django.core.files.uploadedfile import TemporaryUploadedFile

from tests.api_client import problem
from tests.media.pictures import upload


def test_an_upload_that_fills_the_disk_gives_its_room_back(editor, settings, tmp_path, monkeypatch):
    def no_room(file, chunk):
        raise OSError(errno.ENOSPC, "No space left on device")

    settings.FILE_UPLOAD_TEMP_DIR, settings.FILE_UPLOAD_MAX_MEMORY_SIZE = tmp_path, 0
    monkeypatch.setattr(TemporaryUploadedFile, "write", no_room)
    editor.client.raise_request_exception = False
    response = upload(editor, b"plain words", "notes.txt")
    problem(response, 503, "unavailable")
    assert list(tmp_path.iterdir()) == []
