"""Contentful's content types as definitions."""

from dataclasses import dataclass
from typing import Any

from cms.schema.kinds.links import ASSET_TYPE
from cms.transfer.reading.field_names import snake_case, unique_name
from cms.transfer.reading.source import Document, Notes
from cms.wording import quoted

_KINDS = {
    "Symbol": "text",
    "Text": "markdown",
    "RichText": "html",
    "Integer": "integer",
    "Number": "decimal",
    "Boolean": "boolean",
    "Date": "datetime",
    "Link": "reference",
}
_PLAIN_EDITORS = ("singleLine", "multipleLine")


@dataclass
class ConvertedType:
    definition: Document
    # By Contentful's id of each.
    fields: dict[str, Document]


def convert_types(types: list[Any], editors: list[Any], notes: Notes) -> dict[str, ConvertedType]:
    names: dict[str, str] = {}
    for each in types:
        names[each["sys"]["id"]] = unique_name(
            snake_case(_readable_id(each), "type"), {ASSET_TYPE, *names.values()}
        )
    plain = {
        (editor["sys"]["contentType"]["sys"]["id"], control["fieldId"])
        for editor in editors
        for control in editor.get("controls") or []
        if control.get("widgetId") in _PLAIN_EDITORS
    }
    converted = {}
    for each in types:
        type_id, title = each["sys"]["id"], each.get("displayField")
        fields: dict[str, Document] = {}
        for field in each["fields"]:
            name = unique_name(snake_case(field["id"]), {other["name"] for other in fields.values()})
            fields[field["id"]] = made = _field(field, name, names, notes, f"{names[type_id]}.{name}")
            if made["kind"] == "markdown" and (field["id"] == title or (type_id, field["id"]) in plain):
                made["kind"] = "text"
        definition = {
            "name": names[type_id],
            "label": each.get("name") or type_id,
            "fields": list(fields.values()),
        }
        if title in fields and fields[title]["kind"] == "text":
            definition["title_field"] = fields[title]["name"]
        converted[type_id] = ConvertedType(definition, fields)
    return converted


def _readable_id(content_type: dict[str, Any]) -> str:
    """Older spaces have ids such as 2PqfXUJwE8qSYKuM0U6w8M."""
    type_id: str = content_type["sys"]["id"]
    generated = len(type_id) >= 20 and type_id.isalnum() and not type_id.isalpha()
    return content_type.get("name") or type_id if generated else type_id


def _field(source: dict[str, Any], name: str, types: dict[str, str], notes: Notes, where: str) -> Document:
    item = source.get("items") or source
    field = {"name": name, "label": source.get("name") or name, "kind": _KINDS.get(item["type"], "json")}
    flags = {
        "many": source["type"] == "Array",
        "localized": source.get("localized"),
        "required": source.get("required"),
        "internal": source.get("omitted"),
    }
    field |= {flag: True for flag, on in flags.items() if on}
    if field["kind"] == "reference":
        field["to"] = [ASSET_TYPE] if item.get("linkType") == "Asset" else list(types.values())
    rules = [
        *(source.get("validations") or []),
        *(item.get("validations") or [] if item is not source else []),
    ]
    for rule in rules:
        if allowed := [types[each] for each in rule.get("linkContentType") or [] if each in types]:
            field["to"] = allowed
        elif rule.get("in") and field["kind"] == "text":
            field |= {"kind": "choice", "choices": list(dict.fromkeys(rule["in"]))}
        elif rule.get("unique") and field["kind"] == "text" and not flags["many"]:
            field["unique"] = True
        elif "range" in rule and field["kind"] in ("integer", "decimal"):
            field |= {end: rule["range"][end] for end in ("min", "max") if rule["range"].get(end) is not None}
        elif kind := next((key for key in rule if key != "message"), None):
            notes.add("validation", f"The validation {quoted(kind)} was not carried over.", where)
    return field


def relax_rules_to_fit(field: Document, values: list[Any], notes: Notes, where: str) -> None:
    """Contentful does not hold old entries to a new rule. Remit would, so the rule gives way."""
    broken = []
    if field.get("required") and not values:
        broken.append("required")
    numbers = [value for value in values if isinstance(value, int | float)]
    broken += ["min"] if "min" in field and any(value < field["min"] for value in numbers) else []
    broken += ["max"] if "max" in field and any(value > field["max"] for value in numbers) else []
    for rule in broken:
        del field[rule]
        notes.add("validation", f"The rule {quoted(rule)} was dropped, since an entry breaks it.", where)
    if field["kind"] == "choice" and (more := [value for value in values if value not in field["choices"]]):
        field["choices"] += list(dict.fromkeys(more))
        notes.add("validation", "A value that an entry has was added to the choices.", where)
