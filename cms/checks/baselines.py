"""The last value that a person put live, which a run of automatic changes is measured from."""

from collections.abc import Collection
from typing import Any

from cms.core.sql import among, fetch_all
from cms.entries.change import Path, value_at
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.site_schema import SiteSchema

Slot = tuple[str, Path]


def vouched_values(site: SiteSchema, slots: Collection[Slot]) -> dict[Slot, Any]:
    """Publishing another field of the entry vouches for nothing. Where no person set one, the first counts."""
    values = _replay(site, slots, automatic_too=False)
    return values | _replay(site, [slot for slot in slots if slot not in values], automatic_too=True)


def _replay(site: SiteSchema, slots: Collection[Slot], *, automatic_too: bool) -> dict[Slot, Any]:
    paths: dict[str, list[Path]] = {}
    for entry, path in slots:
        paths.setdefault(entry, []).append(path)
    if not paths:
        return {}
    condition, ids = among("entry_id", paths)
    # An entry that never moved by itself is measured from live, which `review` has done.
    moves = fetch_all(
        f"""SELECT entry_id, "before", "after", automatic FROM entries_publication p WHERE {condition}
        AND "after" IS NOT NULL {"" if automatic_too else "AND NOT automatic"}
        AND EXISTS (SELECT 1 FROM entries_publication a WHERE a.entry_id = p.entry_id AND a.automatic)
        ORDER BY at, id""",
        [ids],
    )
    versions = load_versions_unchecked(
        site, {(move[0], number) for move in moves for number in move[1:3] if number}
    )
    values: dict[Slot, Any] = {}
    for entry, before, after, automatic in moves:
        old, new = versions[entry, before].data if before else {}, versions[entry, after].data
        for path in paths[entry]:
            value = value_at(new, path)
            if values.get((entry, path)) is None if automatic else value != value_at(old, path):
                values[entry, path] = value
    return {slot: value for slot, value in values.items() if value is not None}
