"""A zipped folder, which is how a folder reaches the admin's upload page."""

import lzma
import zipfile
import zlib
from pathlib import Path

from cms.core.errors import Invalid, TooLarge
from cms.wording import quoted

UNPACKED_BYTES = 1024**3
_MOST_FILES = 100_000
# What `zipfile` raises on a password, an unknown method, a name that is not UTF-8, or bytes that are cut or changed.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, ValueError)


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if len(members) > _MOST_FILES or sum(member.file_size for member in members) > UNPACKED_BYTES:
        raise TooLarge("The file unpacks to more than 1 GB or 100,000 files.", limit=UNPACKED_BYTES)


def unpack_zip(path: Path, scratch: Path) -> Path:
    """The folder, or the one thing in it."""
    folder = scratch / "unpacked" / path.stem
    folder.mkdir(parents=True)
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(archive)
            # `extractall` keeps every member inside the folder, and makes no links.
            archive.extractall(folder)
    except (*ZIP_DAMAGE, OSError) as error:
        raise Invalid.at("", f"{quoted(path.name)} cannot be unzipped: {error}.") from None
    inside = [each for each in folder.iterdir() if each.name != "__MACOSX" and not each.name.startswith(".")]
    return inside[0] if len(inside) == 1 else folder
