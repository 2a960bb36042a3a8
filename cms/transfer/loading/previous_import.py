"""What the previous import gave each entry, kept as digests, and how a file's values are compared with that."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from cms.schema.definition import Definition

# Keyed by a field's id, then a space and the locale if it is localized. None is an emptied value.
Values = dict[str, Any]
Digests = dict[str, str]


@dataclass
class ImportState:
    # Of what the file last gave the draft, and live.
    draft: Digests = field(default_factory=dict)
    live: Digests = field(default_factory=dict)
    # The version that `live` describes, while it is the import's to publish. Once it has been live, taking
    # it down was a person's decision, and the import leaves it down.
    waiting: int | None = None
    # Whether an import has put it live, and so takes it down when its source does.
    shown: bool = False

    def stored(self) -> dict[str, Any]:
        stored = {"draft": self.draft, "waiting": self.waiting, "shown": self.shown}
        return stored | ({} if self.live == self.draft else {"live": self.live})

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "ImportState":
        return cls(stored["draft"], stored.get("live", stored["draft"]), stored["waiting"], stored["shown"])

    def in_shape_of(self, content_type: Definition, default_locale: str) -> "ImportState":
        """A field may have become localized since, or ceased to be. Its value is then the default locale's."""

        def reshaped(before: Digests) -> Digests:
            after = dict(before)
            for path in before:
                field_id, _, locale = path.partition(" ")
                if (known := content_type.by_id.get(field_id)) and known.localized != bool(locale):
                    digest = after.pop(path)
                    if locale in ("", default_locale):
                        after.setdefault(field_id if locale else f"{field_id} {default_locale}", digest)
            return after

        return replace(self, draft=reshaped(self.draft), live=reshaped(self.live))


def digests(values: Values) -> Digests:
    return {
        path: hashlib.blake2b(orjson.dumps(value, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()
        for path, value in values.items()
        if value is not None
    }


def changed_values(values: Values, before: Digests, *, whole: bool) -> tuple[Values, Digests]:
    """What differs from `before`, and what to remember now. A path that `values` lacks is emptied if `whole`."""
    now = digests(values)
    paths = values.keys() | before.keys() if whole else values.keys()
    changed = {path: values.get(path) for path in paths if now.get(path) != before.get(path)}
    return changed, {path: digest for path, digest in before.items() if path not in paths} | now


def by_path(content_type: Definition, data: Mapping[str, Any]) -> Values:
    """From an entry's data as clients see it."""
    values: Values = {}
    for name, value in data.items():
        known = content_type.by_name[name]
        values |= (
            {f"{known.id} {each}": value[each] for each in value} if known.localized else {known.id: value}
        )
    return values


def by_name(content_type: Definition, values: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """As a write takes them. What was remembered of a field that is now dropped or reshaped is left out."""
    data: dict[str, Any] = {}
    for path, value in values:
        field_id, _, locale = path.partition(" ")
        if (known := content_type.by_id.get(field_id)) and known.localized == bool(locale):
            if locale:
                data.setdefault(known.name, {})[locale] = value
            else:
                data[known.name] = value
    return data
