import zipfile
from io import BytesIO

import pytest

from cms.core.errors import Invalid
from tests.api_client import nothing_written
from tests.transfer.import_shortcuts import run

pytestmark = pytest.mark.django_db


def in_directory(offset, value):
    def damage(content):
        content[content.index(b"PK\x01\x02") + offset] = value
        return content

    return damage


def garbled(content):
    content[60:70] = b"\xff" * 10
    return content


DAMAGE = {
    "password": (zipfile.ZIP_DEFLATED, in_directory(8, 1)),
    "method": (zipfile.ZIP_DEFLATED, in_directory(10, 97)),
    "version": (zipfile.ZIP_DEFLATED, in_directory(6, 200)),
    "name": (zipfile.ZIP_DEFLATED, lambda content: content.replace("é".encode(), b"\xff\xff")),
    "lzma": (zipfile.ZIP_LZMA, garbled),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("name", "member"), [("a.zip", "post.md"), ("a.zip", "remit.json"), ("a.xlsx", "[Content_Types].xml")]
)
def test_a_zip_that_does_not_open_is_refused(saved, name, member, damage):
    method, spoil = DAMAGE[damage]
    with zipfile.ZipFile(content := BytesIO(), "w", method) as archive:
        archive.writestr(member, str(list(range(100))))
        archive.writestr("é", "")
    with nothing_written(), pytest.raises(Invalid):
        run(saved(bytes(spoil(bytearray(content.getvalue()))), name))
