"""Opening a text file in whichever encoding it was saved."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from cms.core.errors import Invalid
from cms.transfer.reading.source import Source
from cms.wording import quoted

_CHUNK = 1 << 16
_SAMPLE_BYTES = 1 << 14
# A cell or a line. Only those that are not ASCII are sampled, since the rest would drown them.
_CELL = re.compile(rb"[^\r\n,;\t]+")
# A few accented words fit several code pages about equally, and then Windows-1252 is by far the commonest.
_WESTERN_ODDS = 3
_NAME_IT = "Name its encoding with --encoding, such as cp1252, cp1251 or shift_jis."


def _likeliest(sample: bytes) -> str:
    # Imported here, since most files are plain UTF-8.
    import chardet

    guesses = chardet.detect_all(
        sample, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    best = max(
        guesses,
        key=lambda each: each["confidence"] * (_WESTERN_ODDS if each["encoding"] == "Windows-1252" else 1),
    )
    return best["encoding"] or "utf-8"


def _marked_encoding(start: bytes) -> str | None:
    """UTF-16 and UTF-32 show by their zero bytes, and any form of Unicode by a byte-order mark."""
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if b"\0" in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return found if (found := _likeliest(start).lower()).startswith(("utf-16", "utf-32")) else None
    return None


def read_start(path: Path, size: int = 8192) -> str:
    """Enough of a file to tell its format."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        start = file.read(size)
    return start.decode(_marked_encoding(start) or "utf-8", "replace").lstrip()


def detect_encoding(
    source: Source, path: Path | None = None, where: str = "", declared: str | None = None
) -> str:
    """`declared` is what the file says of itself, which an editor leaves as it is when it saves another way."""
    path = path or source.path
    with path.open("rb") as file:
        stated = _marked_encoding(file.read(4096)) or source.options.encoding or declared
    line = _undecodable_line(path, stated or "utf-8")
    if line is None:
        return stated or "utf-8"
    place = f"{where}, line {line}" if where else f"line {line}"
    if stated:
        raise Invalid.at(place, f"This is not {quoted(stated)} text. {_NAME_IT}")
    cells = _sample(path)
    found = _likeliest(b" ".join([b"", *cells, b""]))
    in_utf8 = sum(cell.decode(errors="ignore").encode() == cell for cell in cells)
    if in_utf8 * 2 >= len(cells) or _undecodable_line(path, found):
        raise Invalid.at(place, f"The file is not all in one encoding. Correct this line. {_NAME_IT}")
    source.notes.add("encoding", f"Not UTF-8, so read as {found}. --encoding names another.", where)
    return found


def _sample(path: Path) -> list[bytes]:
    cells, size = [], 0
    for chunk in _chunks(path):
        cells += (
            more := [] if chunk.isascii() else [each for each in _CELL.findall(chunk) if not each.isascii()]
        )
        if (size := size + sum(map(len, more))) > _SAMPLE_BYTES:
            break
    return cells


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
