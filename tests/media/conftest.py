import pytest

from tests.api_client import ok
from tests.media.pictures import picture, upload


@pytest.fixture(autouse=True)
def stored(settings, tmp_path):
    """Lists the files in storage."""
    settings.MEDIA_ROOT = tmp_path
    return lambda: sorted(each.name for each in tmp_path.rglob("*") if each.is_file())


@pytest.fixture
def photo(editor):
    return ok(upload(editor, picture(), alt="A teal mug"), 201)
