import struct
import zlib

from cms.media.metadata.exif import display_exif

_PIXELS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"acTL", b"fcTL", b"fdAT", b"pHYs", b"CgBI"}
_COLOUR = {b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", b"sBIT", b"bKGD"}


def without_metadata(content: bytes) -> bytes:
    kept, position, name = [content[:8]], 8, b""
    while name != b"IEND" and position + 8 <= len(content):
        size, name = struct.unpack_from(">I4s", content, position)
        chunk = content[position : (position := position + size + 12)]
        if name in _PIXELS or name in _COLOUR:
            kept.append(chunk)
        elif name == b"eXIf" and (exif := display_exif(chunk[8:-4])):
            kept += [len(exif).to_bytes(4), name, exif, zlib.crc32(name + exif).to_bytes(4)]
    return b"".join(kept)
