"""Which files have metadata to remove, and which module knows their format."""

import re
import struct
from collections.abc import Callable
from functools import partial

from cms.core.errors import NotFound
from cms.media.metadata import boxes, gif, jpeg, photoshop, png, svg, tiff, webp

HEAD_BYTES = 16
_BY_SIGNATURE: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\xff\xd8\xff": jpeg.without_metadata,
    rb"\x89PNG": png.without_metadata,
    rb"GIF8[79]a": gif.without_metadata,
    rb"RIFF....WEBP": webp.without_metadata,
    # TIFF, BigTIFF, JPEG XR, and the raw formats of most cameras.
    rb"II[*+U]\0|MM\0[*+]|II\xbc[\0\1]|IIR[OS]\x08\0": tiff.without_metadata,
    # AVIF, HEIC, MP4 and QuickTime; JPEG 2000; JPEG XL.
    rb"\0...ftyp|\0\0\0\x0cjP  |\0\0\0\x0cJXL ": boxes.without_metadata,
    rb"8BPS\0": photoshop.without_metadata,
}


def find_remover(head: bytes, mime: str) -> Callable[[bytes], bytes] | None:
    """By the first bytes, since a rare format may have been stored as `application/octet-stream`."""
    if mime == "image/svg+xml":
        return lambda content: svg.without_metadata(content, partial(without_metadata, mime=""))
    return next((each for signature, each in _BY_SIGNATURE.items() if re.match(signature, head, re.S)), None)


def without_metadata(content: bytes, mime: str) -> bytes:
    remover = find_remover(content[:HEAD_BYTES], mime)
    try:
        return remover(content) if remover else content
    except (struct.error, ValueError, LookupError, OverflowError, RecursionError):
        raise NotFound(
            "This file is damaged, so its metadata cannot be removed and it is not delivered. Upload it again."
        ) from None
