"""CSV, with whichever separator and encoding it was saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cms.core import limits
from cms.core.errors import Invalid
from cms.transfer.formats.tables import read_table
from cms.transfer.reading.encoding import detect_encoding
from cms.transfer.reading.header_detection import Grid, Row
from cms.transfer.reading.source import Reading, Source

_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_SAMPLE = 1 << 16


def recognizes(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt", "")


def read(source: Source) -> Reading:
    csv.field_size_limit(max(csv.field_size_limit(), limits.ENTRY_BYTES))
    encoding = detect_encoding(source)
    with source.path.open(encoding=encoding) as file:
        sample = file.read(_SAMPLE)
    declared = _DECLARED.match(sample)
    separator = source.options.delimiter or (declared[1] if declared else _separator_of(sample))
    fenced = sample.startswith("```")

    def rows() -> Iterator[Row]:
        with source.path.open(encoding=encoding) as file:
            lines = ("\n" if fenced and _FENCE.fullmatch(line) else line for line in file)
            if declared:
                next(lines)
            yield from _rows(lines, separator)

    with source.path.open("rb") as raw:
        raw.seek(max(0, source.path.stat().st_size - 4))
        ends_mid_line = not raw.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    grid = Grid(source, rows, ends_mid_line=ends_mid_line and not fenced)
    return read_table(source, grid, source.type_name, european=separator == ";")


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    number = line = 0
    try:
        for number, cells in enumerate(reader, 1):
            line = reader.line_num
            yield number, cells
    except csv.Error as error:
        if "field limit" in str(error):
            cause = "A cell is longer than an entry may be (2 MB), or a quote is never closed."
        elif "end of data" in str(error):
            cause = "A quote opens here and is never closed. The file may have been cut short."
        else:
            cause = 'Text follows a closing quote. Write a quote inside a value as "", or set --delimiter.'
        raise Invalid.at(f"row {number + 1} (line {line + 1})", cause) from None


def _separator_of(sample: str) -> str:
    """The one that cuts the most rows to one width. In a tie the rarer wins: `a;1,5` has one of each."""

    def regularity(separator: str) -> tuple[int, int]:
        rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if "".join(row).strip()]
        width, times = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(1, 0))
        if width == 1 or widths.index(width) > 12:
            return 0, 0
        return times, width if separator in ",|" and times == 1 else 2

    best = max(_SEPARATORS, key=regularity)
    return (
        best if regularity(best)[0] else next((each for each in ",;\t" if each in sample.split("\n")[0]), ",")
    )
