"""Finds an upload's hash, size, media type and dimensions from its bytes. What the sender claims is ignored."""

import codecs
import hashlib
import os
import re
from dataclasses import dataclass
from typing import IO, Any

import filetype

from cms.core import limits
from cms.core.errors import Invalid, TooLarge
from cms.media import images, storage
from cms.schema.asset_type import MEASURED_FIELDS

_HEAD_BYTES = 8192
_LONGEST_FILENAME = 255
_FIRST_TAG = re.compile(r"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+)?([a-z][\w:-]*)", re.I | re.S)


@dataclass(frozen=True)
class Upload:
    sha256: str
    mime: str
    size: int
    width: int | None
    height: int | None
    content: IO[bytes]

    def data(self) -> dict[str, Any]:
        """An asset's measured fields. The write that carries them says `measured=True`."""
        return {name: getattr(self, name) for name in MEASURED_FIELDS}

    def save(self) -> None:
        """Stores the bytes. `content` must still be open."""
        storage.save_once(storage.original_name(self.sha256), self.content)


def upload_too_large() -> TooLarge:
    return TooLarge("An upload may be at most 100 MB.", limit=limits.UPLOAD_BYTES)


def inspect_upload(content: IO[bytes]) -> Upload:
    """Reads a seekable file, and stores nothing."""
    content.seek(0, os.SEEK_END)
    size = content.tell()
    if size > limits.UPLOAD_BYTES:
        raise upload_too_large()
    if size == 0:
        raise Invalid.at("file", "The file is empty.")
    content.seek(0)
    head = content.read(_HEAD_BYTES)
    digest = hashlib.sha256(head)
    while chunk := content.read(1024 * 1024):
        digest.update(chunk)
    mime = detect_mime_type(head)
    width, height = images.dimensions(content, mime) if mime in images.IMAGE_FORMATS else (None, None)
    return Upload(digest.hexdigest(), mime, size, width, height, content)


def detect_mime_type(head: bytes) -> str:
    text = _as_text(head)
    # Some signatures are as short as `BM`, which a sentence can start with too.
    if (text is None or text.startswith(("%PDF-", "{\\rtf"))) and (known := filetype.guess_mime(head)):
        return "image/png" if known == "image/apng" else str(known)
    if text is None:
        return "application/octet-stream"
    if tag := _FIRST_TAG.match(text):
        if tag[1].lower() == "svg":
            return "image/svg+xml"
        return "application/xml" if text.lstrip().startswith("<?xml") else "text/html"
    return "text/plain"


def _as_text(head: bytes) -> str | None:
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(head)
    except UnicodeDecodeError:
        return None
    return None if re.search(r"[\x00-\x08\x0e-\x1a]", text) else text


def clean_filename(name: str) -> str:
    """The last part of a path, without characters that hide or reorder others."""
    name = "".join(each for each in re.split(r"[/\\]", name)[-1] if each.isprintable()).strip()
    stem, extension = os.path.splitext(name)
    return (stem[: _LONGEST_FILENAME - len(extension[:16])] + extension[:16]) or "file"
