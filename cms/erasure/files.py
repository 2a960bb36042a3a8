"""Finding and deleting stored files."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import quote

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from cms.entries.models import Version
from cms.erasure.patterns import TextPattern, strings_in
from cms.media.storage import SHA256, list_folder, original_name, rendition_name, stored_originals
from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.pending_uploads import FOLDER as PENDING_IMPORTS

# A shorter run of bytes turns up in pictures by chance.
_SHORTEST_IN_BINARY = 8
_CHUNK, _OVERLAP = 1024 * 1024, 16 * 1024


def files_named_by(versions: QuerySet[Version]) -> set[str]:
    data = versions.filter(entry__content_type__name=ASSET_TYPE).values_list("data", flat=True)
    return {text for each in data.iterator() for text in strings_in(each) if SHA256.fullmatch(text)}


def files_holding(text: str, pattern: TextPattern, skipped: Collection[str]) -> set[str]:
    """The hashes of the stored files that hold the text uncompressed."""
    return {each for each in stored_originals() if each not in skipped and _holds(each, text, pattern)}


def delete_files(hashes: Collection[str]) -> None:
    """With their renditions, unless a version names them."""
    for sha256 in set(hashes) - files_named_by(Version.objects.all()) if hashes else ():
        for folder in (
            PurePosixPath(original_name(sha256)).parent,
            PurePosixPath(rendition_name(sha256, "")).parent,
        ):
            for name in list_folder(str(folder))[1]:
                if name.startswith(sha256):
                    default_storage.delete(f"{folder}/{name}")


def delete_pending_imports() -> None:
    """All of them, since they may be compressed, and say nothing of their site."""
    for name in list_folder(PENDING_IMPORTS)[1]:
        default_storage.delete(f"{PENDING_IMPORTS}/{name}")


def _holds(sha256: str, text: str, pattern: TextPattern) -> bool:
    forms = (
        {text, text.lower(), text.upper(), quote(text)} if len(text.encode()) >= _SHORTEST_IN_BINARY else ()
    )
    needles = {
        form.encode(encoding).lower() for form in forms for encoding in ("utf-8", "utf-16-le", "utf-16-be")
    }
    is_text = True
    for chunk in _overlapping_chunks(original_name(sha256)):
        is_text = is_text and b"\0" not in chunk
        if _in_text(chunk, pattern) if is_text else any(map(chunk.lower().__contains__, needles)):
            return True
    return False


def _in_text(chunk: bytes, pattern: TextPattern) -> bool:
    return any(pattern.excerpt(chunk.decode(each, "replace")) for each in ("utf-8", "cp1252"))


def _overlapping_chunks(name: str) -> Iterator[bytes]:
    tail = b""
    with suppress(FileNotFoundError), default_storage.open(name, "rb") as file:
        for chunk in file.chunks(_CHUNK):
            yield tail + chunk
            tail = chunk[-_OVERLAP:]
