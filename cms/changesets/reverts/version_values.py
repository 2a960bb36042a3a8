"""The values in old versions, read in portions so that a long history is never in memory whole."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from cms.core.batches import batched
from cms.entries.diff import FieldPath, cached_field_path, value_at
from cms.entries.reading.snapshots import load_versions_unchecked
from cms.schema.definition import Data
from cms.schema.site_schema import SiteSchema

_VERSIONS_AT_A_TIME = 200
_BYTES_HELD = 8_000_000


class StoredValue(NamedTuple):
    """A field's value, which can be compared without reading it. It is in `version`, or else it is `text`."""

    fingerprint: bytes = b""
    version: int | None = None
    text: str | None = None

    @classmethod
    def of_text(cls, text: str) -> "StoredValue":
        return cls(fingerprint_of(text), None, text) if text else cls()


class VersionValues:
    """Holds a fingerprint of every value, and as much of the data as fits. The rest is read again when needed."""

    def __init__(self, site: SiteSchema, wanted: Sequence[tuple[str, int]]) -> None:
        room = _BYTES_HELD
        self._held: dict[tuple[str, int], Data] = {}
        self._fingerprints: dict[tuple[str, int], dict[FieldPath, bytes]] = {}
        self.revisions: dict[tuple[str, int | None], int] = {}
        for some in batched(wanted, _VERSIONS_AT_A_TIME):
            portion = load_versions_unchecked(site, some)
            for key, snapshot in portion.items():
                data, fingerprints = snapshot.data, {}
                for field in snapshot.content_type.fields.present_in(data):
                    for locale, part in data[field.id].items() if field.localized else [("", data[field.id])]:
                        dumped = orjson.dumps(part, option=orjson.OPT_SORT_KEYS)
                        fingerprints[cached_field_path(field.id, locale)] = _fingerprint(dumped)
                        room -= len(dumped)
                self._fingerprints[key], self.revisions[key] = fingerprints, snapshot.revision
                if room > 0:
                    self._held[key] = data
        self._load = lru_cache(maxsize=4)(lambda key: load_versions_unchecked(site, [key])[key].data)

    def fingerprints(self, entry: str, number: int | None) -> dict[FieldPath, bytes]:
        return self._fingerprints[entry, number] if number else {}

    def data(self, entry: str, number: int) -> Data:
        key = entry, number
        return self._held[key] if key in self._held else self._load(key)

    def read(self, entry: str, path: FieldPath, value: StoredValue) -> Any:
        if value.version and value.fingerprint:
            return value_at(self.data(entry, value.version), path)
        return value.text


def fingerprint_of(value: Any) -> bytes:
    return b"" if value is None else _fingerprint(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def _fingerprint(dumped: bytes) -> bytes:
    return hashlib.blake2b(dumped, digest_size=16).digest()
