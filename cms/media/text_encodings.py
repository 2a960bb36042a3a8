"""Telling UTF-16, in which Windows and Illustrator save text and SVG, from a file's first bytes."""

import codecs


def utf16_codec(head: bytes) -> str | None:
    """By the byte order mark, or as XML has it by a first `<`. The codec keeps the mark, as a character."""
    if head.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    return "utf-16-be" if head.startswith((codecs.BOM_UTF16_BE, b"\0<")) else None
