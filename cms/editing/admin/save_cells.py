"""Saving all that was typed into a list's cells, as one write."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, JsonResponse

from cms.admin.conventions import get_convention
from cms.admin.decorators import action
from cms.admin.entry_titles import titles_of
from cms.admin.message_wording import as_plain_text
from cms.core import limits
from cms.core.actor import Actor, Operation
from cms.core.errors import Invalid, Problem, VersionConflict
from cms.core.ids import ids_in, is_id
from cms.core.shapes import PositiveInt32, Shape, parse
from cms.core.strict_json import parse_json
from cms.editing.listing.cells import describe_row, fits_a_cell
from cms.editing.listing.columns import ListColumn
from cms.entries.actions import simulate_writes, write_entries
from cms.entries.reading.serializing import ReadOptions, serialize_entry
from cms.entries.reading.snapshots import load_snapshots
from cms.entries.writes import Update
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema, get_content_type, get_site
from cms.wording import counted


class TypedRow(Shape):
    version: PositiveInt32
    # By the field's id, so that a field renamed meanwhile still gets its own value.
    cells: dict[str, str]


class TypedCells(Shape):
    locale: str
    rows: dict[str, TypedRow]


@action("sites/<slug:site>/content/<type>/cells/", "save-cells")
def save_cells(request: HttpRequest, actor: Actor, site: str, type: str) -> JsonResponse:
    schema = get_site(actor, site)
    seen = get_content_type(actor, schema, type, Operation.UPDATE).seen_by(actor)
    typed = parse(TypedCells, parse_json(request.POST.get("cells", "{}")))
    if len(typed.rows) > limits.PAGE_SIZE or not all(map(is_id, typed.rows)):
        raise Invalid.at("", "These are not the rows of one page of a list.")
    save = CellSave(actor, schema, seen, typed)
    if (changed := save.write()) is None:
        return JsonResponse({"faults": save.faults, "rows": save.newer_rows})
    if changed:
        saved = counted(changed, "draft")
        messages.success(request, f"Saved {saved}. What is live stays as it is until you publish.")
    else:
        messages.info(request, "Nothing was changed, so there was nothing to save.")
    return JsonResponse({"faults": [], "rows": {}})


class CellSave:
    def __init__(self, actor: Actor, site: SiteSchema, seen: Definition, typed: TypedCells) -> None:
        self.actor, self.site, self.locale = actor, site, typed.locale
        self.reading = ReadOptions(locale=typed.locale)
        self.reading.check(site, seen)
        self.seen, self.fields = seen, {each.id: each for each in seen.fields if fits_a_cell(seen, each)}
        # Each names an entry, and a field's id unless it is about the whole row.
        self.faults: list[dict[str, str]] = []
        # The rows that conflict, as they now are. The page shows them, and builds on them from then on.
        self.newer_rows: dict[str, Any] = {}
        self.writes = [
            Update(key, row.version, self._read(key, row.cells), "set") for key, row in typed.rows.items()
        ]

    def write(self) -> int | None:
        """How many drafts changed, or None if nothing was saved because of `faults`."""
        try:
            if not self.faults:
                return sum(bool(each.changed) for each in write_entries(self.actor, self.site, self.writes))
        except Problem:
            self._find_faults()
            if not self.faults:
                raise
        else:
            self._find_faults()
        return None

    def _read(self, entry_id: str, cells: Mapping[str, str]) -> dict[str, Any]:
        data = {}
        for field_id, text in cells.items():
            if (field := self.fields.get(field_id)) is None:
                self._fault(entry_id, field_id, "This field can no longer be changed here.")
                continue
            try:
                value = get_convention().from_input(field, text) if text.strip() else None
                data[field.name] = {self.locale: value} if field.localized else value
            except Invalid as invalid:
                self._fault(entry_id, field_id, invalid.detail)
        return data

    def _find_faults(self) -> None:
        """A write raises only its most pressing problem, and the person should see them all at once."""
        for index, problem in simulate_writes(self.actor, self.site, self.writes).problems.items():
            entry_id = self.writes[index].entry
            if isinstance(problem, VersionConflict):
                self._conflict(entry_id, problem.members["fields"])
            elif isinstance(problem, Invalid):
                for each in problem.field_errors:
                    field = self._field_at(each.path)
                    self._fault(entry_id, field.id if field else "", each.message)
            else:
                field = self._field_at(str(problem.members.get("field", "")))
                self._fault(entry_id, field.id if field else "", problem.detail)
        titles = titles_of(self.actor, self.site, ids_in(str(self.faults)))
        for fault in self.faults:
            fault["message"] = as_plain_text(fault["message"], titles)

    def _conflict(self, entry_id: str, paths: list[str]) -> None:
        entry = load_snapshots(self.actor, self.site, [entry_id]).get(entry_id)
        if entry is None or entry.deleted:
            self._fault(entry_id, "", "This entry was deleted meanwhile.")
            return
        document = serialize_entry(self.actor, self.site, entry, self.reading)
        # A cell that could not be read was not compared, so its row must keep the base that it was typed on.
        if all(fault["entry"] != entry_id for fault in self.faults):
            self.newer_rows[entry_id] = describe_row(list(self.fields.values()), document)
        for field in [self._field_at(path) for path in paths] or [None]:
            value = document["data"].get(field.name) if field else None
            to = (
                f" to “{ListColumn(field).text(document['data'], {})}”" if field and value is not None else ""
            )
            message = f"Someone changed this{to} meanwhile. Save again to replace that with yours."
            self._fault(entry_id, field.id if field else "", message)

    def _field_at(self, path: str) -> Field | None:
        return self.seen.by_name.get(path.removeprefix("data.").partition(".")[0])

    def _fault(self, entry_id: str, field_id: str, message: str) -> None:
        self.faults.append({"entry": entry_id, "field": field_id, "message": message})
