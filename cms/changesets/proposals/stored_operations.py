"""An operation as it is stored, by field id, and the write and the document that it stands for."""

import hashlib
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import Any

from cms.changesets.models import ChangeOperation
from cms.changesets.payloads import payload_part, payload_paths
from cms.changesets.shapes import CreateOp, DeleteOp, EntryOp, PublishOp, RestoreOp, UpdateOp
from cms.core.actor import Actor
from cms.core.errors import VersionConflict
from cms.entries.diff import FieldPath
from cms.entries.writes import (
    Create,
    Delete,
    Publish,
    Restore,
    TextEdit,
    Unpublish,
    Update,
    Write,
    WriteResult,
    base_number,
)
from cms.entries.writing.entry_state import EntryState
from cms.schema.conversion import storage_shape
from cms.schema.definition import Definition, without_ids
from cms.schema.facts import FACT, fact_token
from cms.schema.site_schema import SiteSchema
from cms.schema.values import show_part
from cms.wording import quoted


def write_from_request(op: EntryOp, handles: Mapping[str, str], new_id: str) -> Write:
    """The direct write that a newly sent operation stands for."""
    if isinstance(op, CreateOp):
        return Create(op.type, op.data, handles.get(op.id or "", new_id), op.target, op.message)
    entry = handles.get(op.entry, op.entry)
    if isinstance(op, UpdateOp):
        base = base_number(op.base_version)
        return Update(entry, base, op.data, op.mode, op.edits, True, op.target, op.message)
    if isinstance(op, DeleteOp):
        return Delete(entry, op.base_version, op.target, message=op.message)
    if isinstance(op, RestoreOp):
        return Restore(entry, op.target, message=op.message)
    return (
        Publish(entry, op.version, part=op.part)
        if isinstance(op, PublishOp)
        else Unpublish(entry, op.locales)
    )


def build_payload(
    op: EntryOp,
    written: WriteResult,
    state: EntryState,
    site: SiteSchema,
    handles: Mapping[str, str],
    *,
    first: bool,
) -> dict[str, Any]:
    """`first` tells whether it is the set's first operation on its entry."""
    sent = op.model_dump(include={"target", "message", "version", "id"})
    payload = {key: sent[key] for key in ("target", "message", "version", "id") if sent.get(key)}
    if not isinstance(op, CreateOp | UpdateOp):
        payload |= op.model_dump(include={"locales", "shared"}, exclude_none=True)
        if "locales" in payload:
            payload["locales"] = [each for each in site.locales if each in payload["locales"]]
        if state.was_draft and op.op != "unpublish":
            payload["pin"] = [state.was_draft.number, state.was_live.number if state.was_live else None]
        return payload
    payload["values"] = [[*path, value] for path, value in written.values.items()]
    if isinstance(op, UpdateOp):
        seen = state.was_live if op.target == "live" else state.was_draft
        base = base_number(op.base_version)
        if seen and base is None and first:
            base = seen.number
        elif seen and state.was_draft and (base is None or base > state.was_draft.number):
            # Its base is a version that only this set would make, and whose number someone else may take.
            base, payload["seen"] = None, seen.number
        payload["base"] = base
        payload["edits"] = []
        for edit in op.edits:
            field = state.content_type.by_name[edit.field]
            path = FieldPath(field.id, (edit.locale or site.default_locale) if field.localized else "")
            if path in written.edited:
                text = FACT.sub(
                    lambda found: fact_token(handles.get(found[1], found[1]), found[2]), edit.replace
                )
                payload["edits"].append([*path, edit.find, text, *([True] if edit.all else [])])
    payload["shape"] = _shape(state.content_type, frozenset(path.field for path in payload_paths(payload)))
    return payload


def narrowed_payload(
    content_type: Definition, payload: Mapping[str, Any], without: Container[FieldPath]
) -> dict[str, Any]:
    """An update's payload that no longer writes those paths."""
    rest = dict(payload) | {
        key: [each for each in payload[key] if FieldPath(*each[:2]) not in without]
        for key in ("values", "edits")
    }
    return rest | {"shape": _shape(content_type, frozenset(path.field for path in payload_paths(rest)))}


def fits_definition(site: SiteSchema, operation: ChangeOperation) -> bool:
    """Whether the fields that it writes still have the shape that they had when it was added."""
    content_type, payload = site.types.get(operation.type_name), operation.payload
    if content_type is None or "shape" not in payload:
        return content_type is not None
    return bool(
        payload["shape"] == _shape(content_type, frozenset(path.field for path in payload_paths(payload)))
    )


def write_from_stored(site: SiteSchema, operation: ChangeOperation) -> Write:
    """The write again, under today's names."""
    entry, payload = operation.entry_id or "", operation.payload
    if not fits_definition(site, operation):
        raise VersionConflict(
            f"The definition of {quoted(operation.type_name)} has changed under this operation. Drop and redo it.",
            entry=entry,
            fields=[],
        )
    content_type = site.types[operation.type_name]
    target, message = payload.get("target", "both"), payload.get("message", "")
    pin = (payload["pin"][0], payload["pin"][1]) if "pin" in payload else None
    match operation.op:
        case "create":
            return Create(
                content_type.name, named_values(site, content_type, payload["values"]), entry, target, message
            )
        case "update":
            data, edits = named_values(site, content_type, payload["values"]), _edits(content_type, payload)
            return Update(
                entry,
                payload["base"],
                data,
                "set",
                edits,
                True,
                target,
                message,
                seen_version=payload.get("seen"),
                writes_all=True,
            )
        case "delete":
            return Delete(entry, None, target, pin, message)
        case "restore":
            return Restore(entry, target, pin, message)
        case "publish":
            return Publish(entry, payload.get("version"), pin, payload_part(payload))
    return Unpublish(entry, payload.get("locales"))


def operation_document(actor: Actor, site: SiteSchema, operation: ChangeOperation) -> dict[str, Any]:
    """`site` is as the set would leave it. The caller has checked that the actor may read the type."""
    payload = operation.payload
    document = {"operation_id": operation.id, "op": operation.op, "type": operation.type_name}
    content_type = site.types.get(operation.type_name)
    seen = content_type.seen_by(actor) if content_type else None
    if operation.op == "define":
        whole = {} if seen and seen.has_hidden_fields else {"definition": without_ids(payload["definition"])}
        return document | whole | {"base_revision": payload["base"]}
    document |= {"entry": operation.entry_id}
    shown = ("id", "target", "version", "locales", "shared", "message")
    document |= {key: payload[key] for key in shown if key in payload}
    if "base" in payload:
        document["base_version"] = payload["base"] or "latest"
    if seen and "values" in payload and fits_definition(site, operation):
        document["data"] = named_values(site, seen, payload["values"])
        if edits := _edits(seen, payload):
            document["edits"] = [edit.model_dump(exclude_defaults=True) for edit in edits]
    return document


def named_values(site: SiteSchema, content_type: Definition, values: Iterable[Any]) -> dict[str, Any]:
    """(field id, locale, stored value) triples as data for an update in `set` mode."""
    data: dict[str, Any] = {}
    for field_id, locale, value in values:
        if field := content_type.by_id.get(field_id):
            shown = show_part(field, value, site.field_names)
            data[field.name] = data.get(field.name, {}) | {locale: shown} if locale else shown
    return data


def _edits(content_type: Definition, payload: Mapping[str, Any]) -> list[TextEdit]:
    return [
        TextEdit(
            field=content_type.by_id[field_id].name,
            locale=locale or None,
            find=find,
            replace=replace,
            all=any(every),
        )
        for field_id, locale, find, replace, *every in payload.get("edits", ())
        if field_id in content_type.by_id
    ]


@lru_cache(maxsize=64)
def _shape(content_type: Definition, field_ids: frozenset[str]) -> str:
    shapes = [
        storage_shape(content_type.by_id[each]) if each in content_type.by_id else None
        for each in sorted(field_ids)
    ]
    return hashlib.blake2b(repr(shapes).encode(), digest_size=6).hexdigest()
