"""Which cells of a list a person may type in, and what the page's script needs to know of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from cms.admin.conventions import get_convention
from cms.core.actor import Actor, Operation
from cms.editing.listing.columns import ListColumn
from cms.entries.reading.snapshots import Snapshot
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.kinds.texts import BaseTextKind

_SHORT_KINDS = ("integer", "decimal", "date", "boolean", "choice")
_SHORT_TEXT = 200


def fits_a_cell(content_type: Definition, field: Field) -> bool:
    if field.many or (content_type.name == ASSET_TYPE and field.name in MEASURED_FIELDS):
        return False
    return field.kind.name in _SHORT_KINDS or (
        isinstance(field.kind, BaseTextKind) and not field.kind.is_formatted
    )


def editable_columns(
    actor: Actor, content_type: Definition, columns: Sequence[ListColumn], locale: str
) -> list[Field]:
    if not actor.can(Operation.UPDATE, content_type.resource):
        return []
    return [
        field
        for field in (column.field for column in columns)
        if fits_a_cell(content_type, field)
        and actor.may_change_field(content_type.resource, field.id, locale if field.localized else "")
    ]


def describe_grid(
    actor: Actor,
    fields: Sequence[Field],
    locale: str,
    documents: Sequence[Mapping[str, Any]],
    snapshots: Mapping[str, Snapshot],
) -> dict[str, Any] | None:
    """None if no cell on the page can be changed."""
    rows = {
        each["id"]: describe_row(fields, each)
        for each in documents
        if fields and actor.can(Operation.UPDATE, snapshots[each["id"]].resource)
    }
    columns = {
        field.name: {
            "id": field.id,
            "label": field.label,
            "kind": field.kind.name,
            "options": _options(field),
        }
        for field in fields
    }
    return {"locale": locale, "columns": columns, "rows": rows} if rows else None


def describe_row(fields: Sequence[Field], document: Mapping[str, Any]) -> dict[str, Any]:
    """A text that is long or has lines is left to the form, since a cell would hide some of it."""
    values = ((field, document["data"].get(field.name)) for field in fields)
    texts = {
        field.name: "" if value is None else get_convention().to_input(field, value)
        for field, value in values
    }
    short = {
        name: text
        for name, text in texts.items()
        if len(text) <= _SHORT_TEXT and not {"\n", "\r"} & set(text)
    }
    return {"version": document["version"], "values": short}


def _options(field: Field) -> list[tuple[str, str]]:
    if field.kind.name == "boolean":
        return [("true", "Yes"), ("false", "No")]
    return [(each, each) for each in field.options.get("choices", [])]
