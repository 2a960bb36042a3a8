"""Reading a definition document, and giving each field its id."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import orjson
import pydantic

from cms.core import limits
from cms.core.errors import Fault, Invalid, TooLarge
from cms.core.shapes import Label, Number, Shape, parse
from cms.core.strict_json import check_json
from cms.schema.cleaning import Cleaner
from cms.schema.field import NAME_RULE, Field, is_name, new_field_id
from cms.schema.kinds import KINDS
from cms.wording import listed, nearest, quoted

Stored = dict[str, Any]
_DEEPEST_FIELD = 5
_FLAGS = ("required", "many", "localized", "unique", "entity")


def _a_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"{quoted(name)} is not a name. {NAME_RULE}")
    return name


class Named(Shape):
    name: Annotated[str, pydantic.AfterValidator(_a_name)]
    label: Label | None = None
    help: Annotated[str, pydantic.Field(max_length=2000)] | None = None


class FieldShape(Named):
    """Each kind adds its own settings, such as `max_length`, `places`, `choices`, `to`, `fields` or `blocks`."""

    model_config = pydantic.ConfigDict(extra="allow")

    kind: str
    required: bool = False
    many: bool = False
    localized: bool = False
    unique: bool = False
    default: Any = None
    renamed_from: str | None = None


class BlockShape(Named):
    fields: list[Any]


class DefinitionShape(Named):
    entity: bool = False
    title_field: str | None = None
    key_field: str | None = None
    fields: list[pydantic.SkipValidation[FieldShape]]
    revision: Number | None = pydantic.Field(None, description="The revision that this one is based on.")
    base_revision: Number | None = None


def parse_definition(document: Any, previous: Mapping[str, Any] | None, locales: Sequence[str]) -> Stored:
    """A field keeps the id that it has in `previous`, under its name or its `renamed_from`."""
    check_json(document)
    if len(orjson.dumps(document)) > limits.DEFINITION_BYTES:
        raise TooLarge("A definition may be at most 1 MB.", limit=limits.DEFINITION_BYTES)
    parse(DefinitionShape, document)
    if _count_fields(document) > limits.FIELDS_PER_TYPE:
        raise TooLarge(
            f"A type may have at most {limits.FIELDS_PER_TYPE} fields.", limit=limits.FIELDS_PER_TYPE
        )
    reader = _Reader(Cleaner(locales))
    stored = _said(document, "revision", "base_revision")
    stored["fields"] = reader.fields(document["fields"], previous, "fields", 1)
    if not reader.faults:
        reader.special_fields(stored)
    if reader.faults:
        raise Invalid(reader.faults)
    return stored


def _said(document: Mapping[str, Any], *but: str) -> Stored:
    """Without the keys that say nothing, so that equal definitions are stored alike."""
    return {
        key: value
        for key, value in document.items()
        if value is not None and key not in but and not (key in _FLAGS and not value)
    }


def _count_fields(holder: Any) -> int:
    if not isinstance(holder, dict):
        return 0
    fields, blocks = (
        found if isinstance(found := holder.get(key), list) else [] for key in ("fields", "blocks")
    )
    return len(fields) + sum(_count_fields(each) for each in (*fields, *blocks))


class _Reader:
    def __init__(self, cleaner: Cleaner) -> None:
        self.cleaner = cleaner
        self.faults: list[Fault] = []

    def fields(
        self, sent: list[Any], holder: Mapping[str, Any] | None, path: str, depth: int
    ) -> list[Stored]:
        before = {field["name"]: field for field in (holder or {}).get("fields", [])}
        sources = [each.get("renamed_from") for each in sent if isinstance(each, dict)]
        read: list[Stored] = []
        for index, document in enumerate(sent):
            try:
                shape = parse(FieldShape, document)
                if any(field["name"] == shape.name for field in read):
                    raise Invalid.at("name", f"There are two fields named {quoted(shape.name)}.")
                was = self._predecessor(shape, before, sources)
                read.append(self._field(shape, document, was, f"{path}.{index}", depth))
            except Invalid as invalid:
                self.faults += invalid.under(f"{path}.{index}")
        return read

    def _predecessor(self, shape: FieldShape, before: dict[str, Stored], sources: list[Any]) -> Stored | None:
        if shape.renamed_from is None:
            return None if shape.name in sources else before.get(shape.name)
        if shape.renamed_from not in before:
            hint = nearest(shape.renamed_from, before)
            raise Invalid.at(
                "renamed_from", f"There is no field {quoted(shape.renamed_from)} to rename. {hint}"
            )
        if sources.count(shape.renamed_from) > 1:
            raise Invalid.at("renamed_from", f"Two fields are renamed from {quoted(shape.renamed_from)}.")
        return before[shape.renamed_from]

    def _field(
        self, shape: FieldShape, document: Stored, was: Stored | None, path: str, depth: int
    ) -> Stored:
        if shape.kind not in KINDS:
            raise Invalid.at("kind", f"Unknown kind {quoted(shape.kind)}. Choose from: {listed(KINDS)}.")
        kind = KINDS[shape.kind]
        known = [*FieldShape.model_fields, *kind.Settings.model_fields]
        for key in document:
            if key not in known:
                raise Invalid.at(
                    key, f"A {quoted(kind.name)} field has no {quoted(key)}. {nearest(key, known)}"
                )
        parse(kind.Settings, shape.model_extra)
        if depth > _DEEPEST_FIELD:
            raise Invalid.at("", f"Fields may be nested at most {_DEEPEST_FIELD} deep.")
        if depth > 1 and (shape.localized or shape.unique):
            raise Invalid.at("", "Only a top-level field can be `localized` or `unique`.")
        if shape.unique and kind.index is None:
            raise Invalid.at("unique", f"A {quoted(kind.name)} field cannot be unique.")
        if shape.unique and shape.default is not None:
            raise Invalid.at("default", "A unique field cannot have a default: only one entry could take it.")

        faults_before = len(self.faults)
        stored: Stored = {"id": was["id"] if was else new_field_id()} | _said(document, "renamed_from")
        if "fields" in stored:
            stored["fields"] = self.fields(stored["fields"], was, f"{path}.fields", depth + 1)
        if "blocks" in stored:
            stored["blocks"] = self._blocks(stored["blocks"], was, f"{path}.blocks", depth + 1)
        if shape.default is not None and len(self.faults) == faults_before:
            self._check_default(stored)
        return stored

    def _blocks(self, sent: list[Any], was: Stored | None, path: str, depth: int) -> list[Stored]:
        before = {block["name"]: block for block in (was or {}).get("blocks", [])}
        read: dict[str, Stored] = {}
        for index, document in enumerate(sent):
            try:
                shape = parse(BlockShape, document)
                if shape.name in read:
                    raise Invalid.at("name", f"There are two blocks named {quoted(shape.name)}.")
            except Invalid as invalid:
                self.faults += invalid.under(f"{path}.{index}")
                continue
            fields = self.fields(shape.fields, before.get(shape.name), f"{path}.{index}.fields", depth)
            read[shape.name] = _said(document) | {"fields": fields}
        return list(read.values())

    def _check_default(self, stored: Stored) -> None:
        field = Field.load(stored)
        try:
            self.cleaner.value(field, field.default_in(self.cleaner.locales[0]))
        except Invalid as invalid:
            raise Invalid(invalid.under("default")) from None

    def special_fields(self, stored: Stored) -> None:
        by_name = {field["name"]: field for field in stored["fields"]}
        for key in ("title_field", "key_field"):
            if (name := stored.get(key)) is None:
                continue
            if name not in by_name:
                self.faults.append(Fault(key, f"There is no field {quoted(name)}. {nearest(name, by_name)}"))
                continue
            field = Field.load(by_name[name])
            if field.kind.index is None or field.many:
                self.faults.append(Fault(key, f"{quoted(name)} must hold one simple value."))
            elif key == "key_field" and (field.localized or field.default is not None):
                self.faults.append(
                    Fault(key, f"As the key, {quoted(name)} cannot be localized or have a default.")
                )
            elif key == "key_field":
                by_name[name]["unique"] = True
