"""Entries that an earlier import made and this file lacks. A new row beside one may be the same thing again."""

from collections import Counter
from collections.abc import Iterator

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.entries.reading.chunks import chunks_of
from cms.entries.reading.snapshots import load_snapshots
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema
from cms.transfer.loading.record_store import RecordStore
from cms.transfer.loading.spreadsheet_edits import as_cell
from cms.transfer.models import ImportedEntry
from cms.transfer.reading.respelling import is_respelling, likenesses
from cms.transfer.reading.scratch_store import ScratchStore
from cms.transfer.reading.source import Cell, Record, Source
from cms.wording import counted, quoted


class VanishedRows:
    def __init__(
        self,
        actor: Actor,
        site: SiteSchema,
        source: Source,
        record_store: RecordStore,
        new_keys: ScratchStore,
    ) -> None:
        self._actor, self._site, self._source, self._record_store = actor, site, source, record_store
        self._new_keys = new_keys
        self._with_new_keys: dict[str, Field] = {}
        self._first_keyless: dict[str, str] = {}
        # By type, the records of this file whose entries are remembered.
        self.tracked: Counter[str] = Counter()

    def see_new(self, record: Record, key: tuple[str, Field] | None) -> None:
        """`key` is the name that the file gives the key of a type that was there before, and its field."""
        if record.is_keyless:
            self._first_keyless.setdefault(record.type, record.where)
        elif key and (key[0], None) in record.cells:
            cell = Cell(*record.cells[key[0], None])
            for likeness in likenesses(cell.text):
                self._with_new_keys[record.type] = key[1]
                self._new_keys.put(f"{record.type} {likeness}", (cell.text, cell.place(record)))

    def check(self) -> None:
        for name, seen in self.tracked.items():
            remembered = ImportedEntry.objects.filter(
                content_type=self._site.types[name].id, entry__deleted=False
            )
            if name == ASSET_TYPE or (gone := remembered.count() - seen) <= 0:
                continue
            if name in self._first_keyless and not self._source.options.append:
                raise Invalid.at(
                    self._first_keyless[name],
                    f"This row is new, and the file lacks {counted(gone, 'row')} that came before. With no key, "
                    "a changed row would become a second entry. Name the column that identifies a row with "
                    "--key, or pass --append to add the new rows.",
                )
            if name in self._with_new_keys:
                self._check_keys(name, self._with_new_keys[name])
            message = (
                f"Entries of {quoted(name)} that were imported before, and are not in this file, were kept."
            )
            self._source.notes.add("not_in_file", message, count=gone)

    def _check_keys(self, name: str, field: Field) -> None:
        for was in self._vanished_keys(name, field):
            for likeness in likenesses(was):
                for text, place in self._new_keys.all(f"{name} {likeness}"):
                    if is_respelling(text, was):
                        raise Invalid.at(
                            place,
                            f"The key {quoted(text)} looks like a spreadsheet's respelling of {quoted(was)}, which "
                            "the file now lacks. Correct the cell. If the change is meant, make it in Remit first.",
                        )

    def _vanished_keys(self, name: str, field: Field) -> Iterator[str]:
        rows = ImportedEntry.objects.filter(content_type=self._site.types[name].id, entry__deleted=False)
        gone = (
            entry
            for entry, key in rows.values_list("entry", "key").iterator()
            if not self._record_store.has(name, key)
        )
        for ids in chunks_of(gone):
            for snapshot in load_snapshots(self._actor, self._site, ids).values():
                yield as_cell(snapshot.data.get(field.id))
