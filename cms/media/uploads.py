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
from cms.media.text_encodings import utf16_codec
from cms.schema.asset_type import MEASURED_FIELDS

_HEAD_BYTES = 8192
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
    content.seek(0)
    digest = hashlib.file_digest(content, "sha256")  # type: ignore[call-overload]
    mime = detect_mime_type(head)
    width, height = images.dimensions(content, mime) if mime in images.IMAGE_FORMATS else (None, None)
    return Upload(digest.hexdigest(), mime, size, width, height, content)


def detect_mime_type(head: bytes) -> str:
    text = _as_text(head)
    # Some signatures are as short as `BM`, which a sentence can start with too.
    if (text is None or text.startswith(("%PDF-", "{\\rtf"))) and (known := _by_signature(head)):
        return known
    if text is None:
        return "application/octet-stream"
    if tag := _FIRST_TAG.match(text):
        if tag[1].lower() in ("svg", "svg:svg"):
            return "image/svg+xml"
        return "application/xml" if text.lstrip().startswith("<?xml") else "text/html"
    return "text/plain"


def _by_signature(head: bytes) -> str | None:
    """An animated AVIF or PNG is a picture like a still one."""
    if head[4:12] == b"ftypavis":
        return "image/avif"
    known: str | None = filetype.guess_mime(head)
    return "image/png" if known == "image/apng" else known


def _as_text(head: bytes) -> str | None:
    # XML names its own encoding, and its markup is ASCII in all but UTF-16.
    codec = utf16_codec(head) or ("latin-1" if head.startswith(b"<?xml") else "utf-8")
    try:
        text = codecs.getincrementaldecoder(codec)().decode(head).removeprefix("\ufeff")
    except UnicodeDecodeError:
        return None
    return None if re.search(r"[\x00-\x08\x0e-\x1a]", text) else text
