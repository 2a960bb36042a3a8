"""The formats that `remit import` reads, and how a team adds its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cms.core.errors import Invalid
from cms.transfer.formats import contentful, csv_file, excel, json_file, markdown, wordpress
from cms.transfer.reading.source import Reading, Source
from cms.wording import did_you_mean, listed, quoted


@dataclass(frozen=True)
class Importer:
    name: str
    recognizes: Callable[[Path], bool]
    read: Callable[[Source], Reading]


_importers: dict[str, Importer] = {}


def register_importer(
    name: str, *, recognizes: Callable[[Path], bool], read: Callable[[Source], Reading]
) -> None:
    """The last one registered is asked first, so a team's own importer comes before Remit's."""
    _importers.pop(name, None)
    _importers[name] = Importer(name, recognizes, read)


def importer_names() -> list[str]:
    return sorted(_importers)


def importer_for(path: Path, name: str | None = None) -> Importer:
    if name:
        if name not in _importers:
            raise Invalid.at(
                "--format", f"There is no format {quoted(name)}. {did_you_mean(name, _importers)}"
            )
        return _importers[name]
    for importer in reversed(_importers.values()):
        if importer.recognizes(path):
            return importer
    advice = (
        "Save it as .xlsx or CSV"
        if path.suffix.lower() in (".xls", ".ods", ".numbers")
        else "Name one with --format"
    )
    message = (
        f"{quoted(path.name)} is in no format that Remit knows. {advice}. Known: {listed(importer_names())}."
    )
    raise Invalid.at("", message)


def _read_any_table(source: Source) -> Reading:
    return (excel if excel.recognizes(source.path) else csv_file).read(source)


register_importer("csv", recognizes=csv_file.recognizes, read=csv_file.read)
# Only its cells tell it from any other table, so `csv` and `xlsx` detect it.
register_importer("woocommerce", recognizes=lambda path: False, read=_read_any_table)
register_importer("xlsx", recognizes=excel.recognizes, read=excel.read)
register_importer("markdown", recognizes=markdown.recognizes, read=markdown.read)
register_importer("json", recognizes=json_file.recognizes, read=json_file.read)
register_importer("contentful", recognizes=contentful.recognizes, read=contentful.read)
register_importer("wxr", recognizes=wordpress.recognizes, read=wordpress.read)
