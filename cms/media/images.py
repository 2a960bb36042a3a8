"""Measuring and resizing pictures. Pillow is imported on first use, to keep it out of a worker's start-up."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, TYPE_CHECKING

from cms.core.errors import Invalid, Problem, TooLarge

if TYPE_CHECKING:
    from PIL.Image import Image

# The longest side of each rendition, in pixels.
SIZES = {"thumb": 240, "small": 480, "medium": 960, "large": 1920}
RENDITION_MIME = "image/webp"
MOST_PIXELS = 50_000_000
# No other decoder ever sees an upload.
IMAGE_FORMATS = {
    "image/jpeg": "JPEG",
    "image/png": "PNG",
    "image/gif": "GIF",
    "image/webp": "WEBP",
    "image/avif": "AVIF",
}
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
# A decoded picture can take 200 MB.
_one_at_a_time = threading.Lock()


def dimensions(content: IO[bytes], mime: str) -> tuple[int, int]:
    """As it is shown, upright. Refuses a picture that is too large or does not decode."""
    with _opened(content, mime) as picture:
        width, height = picture.size
        picture.draft(None, (1, 1))
        picture.load()
        return (height, width) if picture.getexif().get(_ORIENTATION) in _SIDEWAYS else (width, height)


def rendition_dimensions(width: int, height: int, size: str) -> tuple[int, int]:
    """A rendition's dimensions. Nothing is enlarged."""
    scale = min(1.0, SIZES[size] / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def make_rendition(content: IO[bytes], mime: str, size: str) -> bytes:
    """Upright, and without the original's metadata, which may say where it was taken."""
    from PIL import ImageOps
    from PIL.Image import Resampling

    with _opened(content, mime) as picture:
        target = rendition_dimensions(*picture.size, size)
        picture.draft(None, target)
        profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA") else None
        if picture.mode == "I;16":
            picture = picture.point(lambda level: level / 257)
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        coloured = picture if picture.mode == mode else picture.convert(mode)
        small = ImageOps.exif_transpose(coloured.resize(target, Resampling.LANCZOS, reducing_gap=3))
        encoded = BytesIO()
        small.save(encoded, "WEBP", quality=82, icc_profile=profile or b"")
        return encoded.getvalue()


@contextmanager
def _opened(content: IO[bytes], mime: str) -> Iterator["Image"]:
    from PIL import Image

    too_large = TooLarge(
        f"A picture may have at most {MOST_PIXELS // 10**6} million pixels. Scale it down first.",
        limit=MOST_PIXELS,
    )
    content.seek(0)
    try:
        with _one_at_a_time, warnings.catch_warnings(action="ignore"):
            # This reads the header alone.
            picture = Image.open(content, formats=[IMAGE_FORMATS[mime]])
            if picture.width * picture.height > MOST_PIXELS:
                raise too_large
            yield picture
    except Image.DecompressionBombError:
        raise too_large from None
    except Problem:
        raise
    except Exception:
        # Pillow's decoders raise errors of many kinds.
        raise Invalid.at(
            "file", f"This starts like a {IMAGE_FORMATS[mime]} picture, but it is damaged or cut short."
        ) from None
