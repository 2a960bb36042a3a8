"""All that decodes a picture. It imports nothing of Remit's, so that it starts quickly as a program of its own.

As a program it reads the picture on standard input: `decoding.py FORMAT [WIDTH HEIGHT]`.
"""

import sys
from contextlib import suppress
from io import BytesIO
from typing import IO

from PIL import Image, ImageCms, ImageOps

_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
# Pillow's own limit is under the largest photos of phones. The caller checks the size before anything is decoded.
Image.MAX_IMAGE_PIXELS = 200_000_000


def open_picture(content: IO[bytes], kind: str) -> Image.Image:
    """Reads the header, and decodes nothing."""
    if kind == "HEIF":
        from pillow_heif import register_heif_opener

        # Otherwise an embedded thumbnail, which may show something else, could stand in for the picture.
        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    content.seek(0)
    return Image.open(content, formats=[kind])


def decode(picture: Image.Image, target: tuple[int, int] | None) -> bytes:
    """A rendition of that size. Without one, the picture's upright width and height, once it is known to decode."""
    width, height = picture.size
    picture.draft(None, target or (1, 1))
    picture.load()
    if target:
        return _rendition(picture, target)
    is_sideways = picture.getexif().get(_ORIENTATION) in _SIDEWAYS
    return b"%d %d" % ((height, width) if is_sideways else (width, height))


def _rendition(picture: Image.Image, target: tuple[int, int]) -> bytes:
    """Upright, and without the original's metadata, which may say where it was taken."""
    profile = picture.info.get("icc_profile") or b""
    if picture.mode == "I;16":
        picture = picture.point(lambda level: level / 257).convert("L")
    if picture.has_transparency_data and picture.mode != "RGBA":
        picture = picture.convert("RGBA")
    elif picture.mode not in ("RGB", "RGBA", "CMYK", "L"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    small = ImageOps.exif_transpose(picture.resize(target, Image.Resampling.LANCZOS, reducing_gap=3))
    if small.mode in ("CMYK", "L"):
        small, profile = _in_srgb(small, profile), b""
    encoded = BytesIO()
    # WebP is RGB, so a profile of another colour space would be wrong for it.
    small.save(encoded, "WEBP", quality=82, icc_profile=profile if profile[16:20] == b"RGB " else b"")
    return encoded.getvalue()


def _in_srgb(picture: Image.Image, profile: bytes) -> Image.Image:
    """Like a browser, it ignores a profile that is damaged or does not fit."""
    with suppress(ImageCms.PyCMSError):
        srgb = ImageCms.createProfile("sRGB")
        if profile and (
            converted := ImageCms.profileToProfile(picture, BytesIO(profile), srgb, outputMode="RGB")
        ):
            return converted
    return picture.convert("RGB")


if __name__ == "__main__":
    kind, *sides = sys.argv[1:]
    wanted = (int(sides[0]), int(sides[1])) if sides else None
    sys.stdout.buffer.write(decode(open_picture(sys.stdin.buffer, kind), wanted))
