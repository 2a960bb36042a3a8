import struct
import warnings

_ORIENTATION, _COLOUR_SPACE, _EXIF_FOLDER = 0x0112, 0xA001, 0x8769
_INTEROPERABILITY_FOLDER, _INTEROPERABILITY_INDEX = 0xA005, 1
PREFIX = b"Exif\0\0"


def display_exif(exif: bytes) -> bytes:
    """New EXIF, without its prefix, that says only how to show the picture. Empty if there is nothing to say."""
    from PIL.Image import Exif

    old, new = Exif(), Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            old.load(exif)
            if old.get(_ORIENTATION) in range(2, 9):
                new[_ORIENTATION] = int(old[_ORIENTATION])
            # A camera says "Adobe RGB" in this way, with no profile.
            is_uncalibrated = old.get_ifd(_EXIF_FOLDER).get(_COLOUR_SPACE) == 0xFFFF
            if (
                is_uncalibrated
                and old.get_ifd(_INTEROPERABILITY_FOLDER).get(_INTEROPERABILITY_INDEX) == "R03"
            ):
                new[_EXIF_FOLDER] = {
                    _COLOUR_SPACE: 0xFFFF,
                    _INTEROPERABILITY_FOLDER: {_INTEROPERABILITY_INDEX: "R03"},
                }
    except (SyntaxError, struct.error, ValueError, KeyError, TypeError, OSError):
        pass  # A browser cannot read the rest either.
    return new.tobytes().removeprefix(PREFIX) if new else b""
