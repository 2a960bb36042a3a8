from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection


@pytest.fixture
def traces():
    """The tables and stored files that hold a text, in any case."""

    def find(text):
        found = set()
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f'SELECT * FROM "{table}"')
                if text.lower() in repr(cursor.fetchall()).lower():
                    found.add(table)
        files = (each for each in Path(settings.MEDIA_ROOT).rglob("*") if each.is_file())
        return found | {"media" for each in files if text.lower().encode() in each.read_bytes().lower()}

    return find


@pytest.fixture(autouse=True)
def own_media_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
