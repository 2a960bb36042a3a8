"""What is in the zip. Rows keep their ids, except those of the site and its types, which differ by database."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import Model, Q, QuerySet

from cms.core.models import Event
from cms.entries.models import RUN_COLUMNS, Entry, Publication, Version
from cms.entries.paths.models import FormerPath
from cms.schema.models import Revision
from cms.transfer.models import ImportedEntry, ImportedType
from cms.transfer.reading.unzip import ZIP_DAMAGE

MANIFEST = "remit.json"
FORMAT = 1
CHECKS, CHANGE_SETS = "checks.jsonl", "change_sets.jsonl"
OPERATIONS, STRIKES = "operations.jsonl", "strikes.jsonl"
TYPE_COLUMNS = ("content_type_id", "type_id")
# These point at change sets, calls, runs and credentials, which stay with the installation.
_COLUMNS_NOT_EXPORTED = (
    *("site_id", "change_set_id", "call_id", "credential_id", "owner_id", *RUN_COLUMNS),
    # It means something only in the database that gave it.
    "commit_key",
)


@dataclass(frozen=True)
class ArchiveTable:
    name: str
    model: Any
    # The look-up from a row to its site.
    site: str
    only: Q = Q()  # noqa: RUF009

    @property
    def member(self) -> str:
        return f"history/{self.name}.jsonl"

    @property
    def columns(self) -> list[str]:
        names = [field.attname for field in self.model._meta.concrete_fields]
        return [
            name
            for name in names
            if name not in _COLUMNS_NOT_EXPORTED
            and (name != "id" or self.model not in (Revision, FormerPath))
        ]

    @property
    def names_change_sets(self) -> bool:
        """A row then keeps its `change_set_id` if that set is in the zip."""
        return self.model in (Revision, Version, Publication)

    @property
    def order(self) -> tuple[str, ...]:
        """The same on every database, which a type's id is not."""
        return {
            Revision: ("content_type__name", "number"),
            ImportedType: ("content_type__name",),
            FormerPath: ("locale", "path_hash"),
        }.get(self.model, ("pk",))

    def rows(self, site_id: int) -> QuerySet[Model]:
        return self.model.objects.filter(self.only, **{self.site: site_id})


ENTRIES = ArchiveTable("entries", Entry, "site")
TABLES = (
    ArchiveTable("revisions", Revision, "content_type__site"),
    ENTRIES,
    ArchiveTable("versions", Version, "entry__site"),
    ArchiveTable("publications", Publication, "entry__site"),
    ArchiveTable("events", Event, "site", Q(type_id__isnull=False, owner_id__isnull=True)),
    ArchiveTable("former_paths", FormerPath, "site"),
    ArchiveTable("imported_types", ImportedType, "content_type__site"),
    ArchiveTable("imported_entries", ImportedEntry, "content_type__site"),
)


def is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (*ZIP_DAMAGE, IsADirectoryError):
        return False
