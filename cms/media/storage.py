"""Bytes on Django's default storage, named by their hash. A name is written once and never changes."""

import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from cms.core.errors import NotFound

SHA256 = re.compile(r"[0-9a-f]{64}")
RENDITIONS, PARTIAL = "renditions", ".part"
_CHUNK = 256 * 1024


def original_name(sha256: str) -> str:
    return f"files/{_sharded_path(sha256)}"


def rendition_name(sha256: str, name: str, extension: str = "webp") -> str:
    return f"{RENDITIONS}/{_sharded_path(sha256)}-{name}.{extension}"


def delivered_name(sha256: str) -> str:
    """The original without its metadata."""
    return f"{RENDITIONS}/{_sharded_path(sha256)}-delivered"


def _sharded_path(sha256: str) -> str:
    if not SHA256.fullmatch(sha256):
        raise NotFound("This asset does not name a stored file. Upload the file again.")
    return f"{sha256[:2]}/{sha256}"


def save_once(name: str, content: IO[bytes]) -> None:
    if default_storage.exists(name):
        return
    content.seek(0)
    if not isinstance(default_storage, FileSystemStorage):
        default_storage.save(name, File(content))
        return
    # A folder would show a file that is half written, or keep one after a crash.
    partial = f"{name}.{secrets.token_hex(8)}{PARTIAL}"
    try:
        default_storage.save(partial, File(content))
        _flush(Path(default_storage.path(partial)))
    except OSError:
        default_storage.delete(partial)
        raise
    os.replace(default_storage.path(partial), default_storage.path(name))
    # The row that names the file outlives a power cut, so the file and its folders must too.
    for folder in Path(name).parents:
        _flush(Path(default_storage.path(str(folder))))


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """Its folders and its files."""
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def stored_originals() -> Iterator[str]:
    """Their hashes."""
    names = (name for folder in list_folder("files")[0] for name in list_folder(f"files/{folder}")[1])
    return filter(SHA256.fullmatch, names)


def open_stored(name: str) -> "File[bytes]":
    try:
        return default_storage.open(name, "rb")
    except FileNotFoundError:
        raise NotFound("This asset's file is missing from storage. Upload it again.") from None


def read_part(file: "File[bytes]", part: range) -> Iterator[bytes]:
    """Those bytes of an open stored file, which is then closed. No others are fetched."""
    if not part:
        file.close()
        return iter(())
    if read_from_bucket := getattr(default_storage, "read_part", None):
        with file:
            return read_from_bucket(file, part, _CHUNK)
    return _chunks(file, part)


def _chunks(file: "File[bytes]", part: range) -> Iterator[bytes]:
    with file:
        file.seek(part.start)
        for start in part[::_CHUNK]:
            yield file.read(min(_CHUNK, part.stop - start))
