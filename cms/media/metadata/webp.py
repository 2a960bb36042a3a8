import struct

from cms.media.metadata.exif import display_exif

_KEPT = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP"}
_HAS_EXIF, _HAS_XMP = 0x08, 0x04


def without_metadata(content: bytes) -> bytes:
    kept, position, exif = bytearray(), 12, b""
    while position + 8 <= min(len(content), int.from_bytes(content[4:8], "little") + 8):
        name, size = struct.unpack_from("<4sI", content, position)
        body = content[position + 8 : position + 8 + size]
        position += 8 + size + size % 2
        if name in _KEPT:
            kept += _chunk(name, body)
        elif name == b"EXIF":
            exif = display_exif(body)
    if kept.startswith(b"VP8X"):
        kept[8] &= ~(_HAS_EXIF | _HAS_XMP)
        if exif:
            kept[8] |= _HAS_EXIF
            kept += _chunk(b"EXIF", exif)
    return _chunk(b"RIFF", b"WEBP" + kept)


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)
