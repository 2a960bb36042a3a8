"""Opening a text file in whichever encoding it was saved."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from cms.core.errors import Invalid
from cms.transfer.reading.source import Source
from cms.wording import quoted

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 1 << 16
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}")
# Western words have an accent here and there. A run of high bytes is another script.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]")
_NAME_IT = "Name its encoding with --encoding, such as cp1252, cp1251 or shift_jis."


def encoding_from_first_bytes(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if start[1:200:2].count(0) > len(start[:200]) // 4:
        return "utf-16-le"
    return "utf-16-be" if start[0:200:2].count(0) > len(start[:200]) // 4 else None


def read_start(path: Path, size: int = 8192) -> str:
    """Enough of a file to tell its format."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        start = file.read(size)
    return start.decode(encoding_from_first_bytes(start) or "utf-8", "replace").lstrip()


def detect_encoding(source: Source, path: Path | None = None, where: str = "") -> str:
    path = path or source.path
    with path.open("rb") as file:
        stated = encoding_from_first_bytes(file.read(200)) or source.options.encoding
    line = _undecodable_line(path, stated or "utf-8")
    if line is None:
        return stated or "utf-8"
    place = f"{where}, line {line}" if where else f"line {line}"
    if stated:
        raise Invalid.at(place, f"This is not {quoted(stated)} text. {_NAME_IT}")
    for chunk in _chunks(path):
        if _NOT_WESTERN.search(chunk) or _UTF8_LETTER.search(chunk):
            raise Invalid.at(place, f"The file is neither all UTF-8 nor all Windows-1252. {_NAME_IT}")
    source.notes.add("encoding", "Not UTF-8, so read as Windows-1252. --encoding names another.", where)
    return "cp1252"


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _undecodable_line(path: Path, encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in _chunks(path):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return None
