"""What an import did, or would do."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from cms.transfer.reading.source import ImportNote

# The stage ("reading", "fetching", then "writing" or "trying"), how many are done, and of how many if that is known.
Progress = Callable[[str, int, int | None], None]


def progress_line(stage: str, done: int, total: int | None) -> str:
    return f"{stage.capitalize()} {done:,}" + (f" of {total:,}" if total else "")


@dataclass
class TypeReport:
    """`fields` are those that the import adds. `samples` are its first writes: `where`, `action`, `data`."""

    name: str
    new: bool = False
    key_field: str | None = None
    fields: list[dict[str, Any]] = field(default_factory=list)
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    published: int = 0
    samples: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Report:
    site: str
    format: str
    dry_run: bool
    new_site: bool = False
    types: dict[str, TypeReport] = field(default_factory=dict)
    notes: list[ImportNote] = field(default_factory=list)

    def of(self, type_name: str) -> TypeReport:
        return self.types.get(type_name) or self.types.setdefault(type_name, TypeReport(type_name))

    def total(self, count: str) -> int:
        return sum(getattr(each, count) for each in self.types.values())

    def document(self) -> dict[str, Any]:
        return asdict(self) | {count: self.total(count) for count in COUNTS}


COUNTS = ("created", "updated", "unchanged", "skipped", "published")
