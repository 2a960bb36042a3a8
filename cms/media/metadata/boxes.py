"""AVIF, HEIC, MP4, QuickTime, JPEG 2000 and JPEG XL, which are all made of boxes.

Boxes point at each other, so metadata is blanked where it is. Orientation and colour have boxes of their own.
"""

import struct
from collections.abc import Iterator
from io import BytesIO

_PRIVATE = {
    b"udta",
    b"uuid",
    b"uinf",
    b"Exif",
    b"xml ",
    b"brob",
    b"jumb",
    b"jbrd",
    b"jp2i",
    b"asoc",
    b"free",
    b"skip",
}
_PRIVATE_ITEMS = {b"Exif", b"mime", b"uri "}
# What an item needs in order to say nothing: EXIF with no tags, and XMP with no properties.
_EMPTY = {b"Exif": b"\0\0\0\0MM\0*\0\0\0\x08\0\0\0\0\0\0", b"mime": b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'}


def without_metadata(content: bytes) -> bytes:
    file = bytearray(content)
    _clean(file, 0, len(file), in_movie=False)
    return bytes(file)


def _boxes(file: bytearray, start: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Each one's name, and where the name is, where the body starts and where it ends."""
    while start + 8 <= end:
        size, name = struct.unpack_from(">I4s", file, start)
        body = start + (16 if size == 1 else 8)
        size = struct.unpack_from(">Q", file, start + 8)[0] if size == 1 else size or end - start
        if start + size < body:
            raise ValueError("A box is shorter than its header.")
        yield name, start + 4, body, min(start + size, end)
        start += size


def _clean(file: bytearray, start: int, end: int, *, in_movie: bool) -> None:
    for name, name_at, body, stop in _boxes(file, start, end):
        if name in (b"moov", b"trak"):
            _clean(file, body, stop, in_movie=True)
        elif name == b"jp2c":
            _blank_comments(file, body + 2, stop)
        elif name == b"meta" and _blank_items(file, body + 4, stop) and not in_movie:
            continue
        elif name in _PRIVATE or name == b"meta":
            file[name_at : name_at + 4] = b"free"
            file[body:stop] = bytes(stop - body)


def _blank_comments(file: bytearray, position: int, end: int) -> None:
    """Those in a JPEG 2000 stream's header, which ends at the first tile."""
    while position + 4 <= end and (marker := file[position : position + 2]) != b"\xff\x90":
        stop = min(end, position + 2 + int.from_bytes(file[position + 2 : position + 4]))
        if marker == b"\xff\x64":
            file[position + 6 : stop] = b" " * (stop - position - 6)
        position = stop


def _blank_items(file: bytearray, start: int, end: int) -> bool:
    """Returns whether this `meta` box describes items, as that of a picture does."""
    # QuickTime's has no version before its first box, and no items.
    if file[start : start + 4] == b"hdlr":
        return False
    parts = {name: (body, stop) for name, _, body, stop in _boxes(file, start, end)}
    if b"iinf" not in parts or b"iloc" not in parts:
        return False
    kinds, allowance = _item_kinds(file, *parts[b"iinf"]), len(file)
    for item, in_idat, offset, length in _extents(bytes(file[slice(*parts[b"iloc"])])):
        if kinds.get(item) in _PRIVATE_ITEMS:
            offset += parts[b"idat"][0] if in_idat else 0
            length = max(0, min(length or len(file), len(file) - offset))
            if (allowance := allowance - length) < 0:
                raise ValueError("The file's items overlap.")
            padding = b" " if kinds[item] == b"mime" else b"\0"
            file[offset : offset + length] = _EMPTY.get(kinds[item], b"").ljust(length, padding)[:length]
    return True


def _item_kinds(file: bytearray, start: int, end: int) -> dict[int, bytes]:
    entries = _boxes(file, start + (8 if file[start] else 6), end)
    return dict(
        struct.unpack_from(">I2x4s" if file[body] > 2 else ">H2x4s", file, body + 4)
        for _, _, body, _ in entries
    )


def _extents(iloc: bytes) -> Iterator[tuple[int, bool, int, int]]:
    stream = BytesIO(iloc)

    def read(size: int) -> int:
        if len(part := stream.read(size)) < size:
            raise ValueError("The list of items is cut short.")
        return int.from_bytes(part)

    version = read(4) >> 24
    (offset_size, length_size), (base_size, index_size) = divmod(read(1), 16), divmod(read(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(read(id_size)):
        item, method, _, base = read(id_size), read(2 if version else 0) & 15, read(2), read(base_size)
        count = read(2)
        for _ in range(count if offset_size or length_size else min(count, 1)):
            read(index_size if version else 0)
            yield item, method == 1, base + read(offset_size), read(length_size)
