import re

from cms.media.metadata.exif import PREFIX, display_exif

# In a scan, FF is followed by 00 or by a restart marker. Anything else starts a segment.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END, _SCAN, _JFIF, _EXIF, _COMMENT = 0xD9, 0xDA, 0xE0, 0xE1, 0xFE
_COLOUR = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}


def without_metadata(content: bytes) -> bytes:
    """What follows the picture's end goes too: phones put further pictures and videos there."""
    kept, position, in_scan = [content[:2]], 2, False
    while found := _MARKER.search(content, position):
        if in_scan:
            kept.append(content[position : found.start()])
        if (marker := found[0][1]) == _END:
            return b"".join([*kept, found[0]])
        position = found.end() + max(2, int.from_bytes(content[found.end() : found.end() + 2]))
        if (body := _kept_part(marker, content[found.end() + 2 : position])) is not None:
            kept += [found[0], (len(body) + 2).to_bytes(2), body]
        in_scan = marker == _SCAN
    return b"".join([*kept, content[position:] if in_scan else b""])


def _kept_part(marker: int, body: bytes) -> bytes | None:
    if marker == _JFIF and body.startswith(b"JFIF\0"):
        return body[:12] + b"\0\0"  # Without its thumbnail.
    if marker == _EXIF and body.startswith(PREFIX) and (exif := display_exif(body)):
        return PREFIX + exif
    if marker in _COLOUR and body.startswith(_COLOUR[marker]):
        return body
    return None if marker == _COMMENT or 0xE0 <= marker <= 0xEF else body
