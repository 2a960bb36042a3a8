"""Schema documents: the JSON Schema of a type's data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cms.core.actor import Actor
from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.site_schema import SiteSchema

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def type_schema(actor: Actor, site: SiteSchema, content_type: Definition) -> dict[str, Any]:
    actor.check_read(content_type)
    return {"$schema": DIALECT} | _type(content_type.seen_by(actor), site.locales)


def site_schema(actor: Actor, site: SiteSchema) -> dict[str, Any]:
    types = {each.name: _type(each.seen_by(actor), site.locales) for each in actor.readable_types(site)}
    return {"$schema": DIALECT, "title": site.name, "$defs": types}


def part_schema(field: Field) -> dict[str, Any]:
    """Of the field's value in one locale."""
    return _field(replace(field, localized=False, default=None), [""])


def _type(content_type: Definition, locales: Sequence[str]) -> dict[str, Any]:
    about = {"description": content_type.stored["help"]} if content_type.stored.get("help") else {}
    return {"title": content_type.label} | about | _object(content_type.fields, locales)


def _object(fields: Sequence[Field], locales: Sequence[str]) -> dict[str, Any]:
    return _closed({f.name: _field(f, locales) for f in fields}, [f.name for f in fields if f.required])


def _closed(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def _field(field: Field, locales: Sequence[str]) -> dict[str, Any]:
    if field.blocks:
        schema: dict[str, Any] = {
            "oneOf": [
                _closed({"type": {"const": name}, "data": _object(block.fields, locales)}, ["type"])
                for name, block in field.blocks.items()
            ]
        }
    else:
        schema = _object(field.fields, locales) if field.fields else field.kind.schema(field.options)
    # A team's own kind says how it is written, or at least what it is called.
    written = field.kind.format or schema.get("description", f"A value of the kind `{field.kind.name}`.")
    about = " ".join(filter(None, [field.help, "" if field.kind.is_built_in else written]))
    if field.many:
        schema = {"type": "array", "items": schema}
    if field.localized:
        schema = _closed(dict.fromkeys(locales, schema), [locales[0]] if field.required else [])
    notes = {"title": field.label, "description": about or None, "default": field.default_in(locales[0])}
    return schema | {key: note for key, note in notes.items() if note is not None}
