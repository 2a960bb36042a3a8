"""Which of a type's fields each column of a table fills."""

from collections import Counter
from collections.abc import Sequence

from cms.core.errors import Invalid
from cms.transfer.reading.field_names import comparable_name
from cms.transfer.reading.header_detection import Grid
from cms.transfer.reading.source import Source
from cms.wording import listed


def header_keys(headers: Sequence[str]) -> list[str]:
    """What each header is remembered by. One that comes again is numbered."""
    seen: Counter[str] = Counter()
    keys = []
    for header in map(str.casefold, headers):
        seen[header] += 1
        keys.append(header if seen[header] == 1 else f"{header}\n{seen[header]}")
    return keys


def match_headers(source: Source, type_name: str, grid: Grid, *, is_export: bool) -> dict[int, str]:
    """By column: the field that it filled before, else the one of its very name, else the only one that it fits.

    Labels come last, since whoever can edit one could otherwise send a private column to a public field.
    """
    known, about = source.known_fields(type_name), source.known.get(type_name, {})
    aliases, displaced = about.get("aliases", {}), about.get("displaced", {})
    before: dict[str, str] = {} if is_export else about.get("headers", {})
    former: dict[str, str] = {} if is_export else about.get("former_labels", {})
    headers, keys = grid.headers, header_keys(grid.headers)
    matches: dict[int, str] = {}

    def is_free(name: str) -> bool:
        return all(aliases.get(each, each) != aliases.get(name, name) for each in matches.values())

    def take(index: int, names: list[str]) -> None:
        if index not in matches and headers[index] and len(names) == 1 and is_free(names[0]):
            matches[index] = names[0]

    for index, key in enumerate(keys):
        take(index, [before[key]] if key in before else [])
    absent = {key: name for key, name in before.items() if key not in keys}
    for index, header in enumerate(headers):
        if index not in matches:
            spelling = comparable_name(header)
            take(index, list({name for key, name in absent.items() if comparable_name(key) == spelling}))
    for index, header in enumerate(headers):
        name = displaced.get(header, header) if is_export else header
        take(index, [name] if name in known else [])
    for index, key in enumerate(keys):
        take(index, [former[key]] if key in former else [])
    spellings = {name: comparable_name(name) for name in known}
    for index, header in enumerate(headers):
        if index in matches or not header or (is_export and header.startswith("_")):
            continue
        spelling = comparable_name(header)
        fitting = {
            aliases.get(name, name): name
            for name, field in known.items()
            if (spellings[name] == spelling or field.get("label", "").casefold() == header.casefold())
            and is_free(name)
        }
        # Columns that share a header fill the fields that share it as their label, in order.
        if len(fitting) > max(1, [each.casefold() for each in headers[index:]].count(header.casefold())):
            raise Invalid.at(
                grid.place(grid.header_row, header),
                f"This header fits more than one field: {listed(fitting)}. Change it to the name of one.",
            )
        take(index, list(fitting.values())[:1])
    return matches
