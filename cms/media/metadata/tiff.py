"""TIFF and its relatives. Their parts point at each other, so tags are blanked where they are and nothing moves."""

import struct

_TYPE_SIZES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_COMPRESSION, _OLD_JPEG = 259, 6
_STRIPS, _STRIP_SIZES, _TILES, _TILE_SIZES = 273, 279, 324, 325
_FURTHER_PICTURES, _JPEG_INSIDE = 330, 513
# EXIF, GPS and interoperability.
_PRIVATE_FOLDERS = {34665, 34853, 40965}
_PRIVATE = {
    # Names, description, software, date, artist, computer, copyright.
    *(269, 270, 285, 305, 306, 315, 316, 33432),
    *(700, 33723, 34377, 37724, 52545),  # XMP, IPTC, Photoshop's resources and layers, content credentials.
    *(18246, 18249, 37510, 42112, *range(40091, 40096)),  # Ratings, comments, and Windows's title and author.
    *(33550, 33922, 34264, 34735, 34736, 34737),  # GeoTIFF.
    *(50735, 50740, 50827, 50828),  # DNG's serial number, private data, and the original file with its name.
}
# A camera's own preview, which is a JPEG with EXIF of its own.
_PRIVATE |= {46}


def without_metadata(content: bytes) -> bytes:
    file = _Tiff(content)
    file.clean(file.number(file.width, file.width), private=False)
    if not file.is_plain:
        return bytes(file.content)
    # A program that edits a file in place leaves the old tags behind, where nothing points at them.
    used, done = bytearray(len(content)), 0
    for start, size in sorted(file.used):
        part = slice(max(start, done), done := max(done, start + size))
        used[part] = file.content[part]
    return bytes(used)


class _Tiff:
    def __init__(self, content: bytes) -> None:
        self.content = bytearray(content)
        self.order = "<" if content.startswith(b"II") else ">"
        # Of an offset: BigTIFF's are longer.
        self.width = 8 if b"+" in content[2:4] else 4
        self.seen = {0}
        # Where the parts that stay start, and their sizes. Only of a plain TIFF is every part known.
        self.used = [(0, 2 * self.width)]
        self.is_plain = content[2:4].strip(b"\0") in (b"*", b"+")
        self.layout: dict[int, list[int]] = {}
        # Folders that overlap could otherwise make the work grow as the square of the file's size.
        self.allowance = 4 * len(content)

    def number(self, position: int, size: int) -> int:
        return int(struct.unpack_from(self.order + {2: "H", 4: "I", 8: "Q"}[size], self.content, position)[0])

    def clean(self, folder: int, *, private: bool) -> None:
        count_size, entry_size = (8, 20) if self.width == 8 else (2, 12)
        while folder not in self.seen:
            self.seen.add(folder)
            first, count = folder + count_size, self.number(folder, count_size)
            end = first + count * entry_size
            following = 0 if private else self.number(end, self.width)
            entries = [self._kept_entry(each, entry_size, private) for each in range(first, end, entry_size)]
            kept = b"".join(entries)
            head = struct.pack(self.order + ("Q" if self.width == 8 else "H"), len(kept) // entry_size)
            link = b"" if private else self.content[end : end + self.width]
            self._blank(folder, end + len(link) - folder)
            self.content[folder : folder + len(head + kept + link)] = head + kept + link
            if not private:
                self.used.append((folder, len(head + kept + link)))
                self._note_pixels()
            folder = following

    def _note_pixels(self) -> None:
        layout, self.layout = self.layout, {}
        starts = layout.get(_STRIPS, []) + layout.get(_TILES, [])
        sizes = layout.get(_STRIP_SIZES, []) + layout.get(_TILE_SIZES, [])
        self.is_plain &= len(starts) == len(sizes) and layout.get(_COMPRESSION) != [_OLD_JPEG]
        self.used += zip(starts, sizes, strict=False)

    def _kept_entry(self, entry: int, entry_size: int, private: bool) -> bytes:
        tag, item_size = self.number(entry, 2), _TYPE_SIZES.get(self.number(entry + 2, 2), 1)
        size, value = item_size * self.number(entry + 4, self.width), entry + 4 + self.width
        if size > self.width:
            value = self.number(value, self.width)
        if tag == _FURTHER_PICTURES or tag in _PRIVATE_FOLDERS:
            self._charge(size)
            step = item_size if item_size in (4, 8) else size
            for pointer in range(value, value + size, step):
                self.clean(self.number(pointer, step), private=private or tag in _PRIVATE_FOLDERS)
        if private or tag in _PRIVATE or tag in _PRIVATE_FOLDERS:
            self._blank(value, size)
            return b""
        self.used.append((value, size))
        self.is_plain &= tag not in (_FURTHER_PICTURES, _JPEG_INSIDE)
        if self.is_plain and tag in (_COMPRESSION, _STRIPS, _STRIP_SIZES, _TILES, _TILE_SIZES):
            self._charge(size)
            self.layout[tag] = [
                self.number(each, item_size) for each in range(value, value + size, item_size)
            ]
        return bytes(self.content[entry : entry + entry_size])

    def _blank(self, start: int, size: int) -> None:
        size = max(0, min(size, len(self.content) - start))
        self._charge(size)
        self.content[start : start + size] = bytes(size)

    def _charge(self, size: int) -> None:
        self.allowance -= size
        if self.allowance < 0:
            raise ValueError("The file's parts overlap.")
