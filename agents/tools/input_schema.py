"""A shape as the plain, short JSON Schema that every client and model accepts."""

from typing import Any

from pydantic import BaseModel

# Patterns, and bounds that only keep abuse out, would cost tokens in every conversation. They are still enforced.
_WORTH_STATING = 1000
# A tool's own arguments come before those that it shares with others.
_LAST = ("limit", "cursor", "count", "message", "site", "dry_run", "idempotency_key", "read_from")
# These say the same in tool after tool, and their names say enough.
_SELF_EVIDENT = ("count", "message", "dry_run", "idempotency_key", "read_from")


def tool_input_schema(shape: type[BaseModel]) -> dict[str, Any]:
    whole = shape.model_json_schema()
    flat = _flatten(whole, whole.get("$defs", {}))
    flat.pop("description", None)
    inherited = [name for name in _LAST if name in flat["properties"]]
    for name in inherited:
        flat["properties"][name] = flat["properties"].pop(name)
        if name in _SELF_EVIDENT:
            flat["properties"][name].pop("description", None)
    return flat


def _flatten(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    choices = [each for each in node.get("anyOf", ()) if each != {"type": "null"}]
    if len(choices) == 1:
        return _flatten(choices[0] | {key: node[key] for key in node if key != "anyOf"}, definitions)
    flat = {key: value for key, value in node.items() if not _is_noise(key, value)}
    if choices:
        flat["anyOf"] = [_flatten(each, definitions) for each in choices]
    if "const" in flat:
        flat["enum"] = [flat.pop("const")]
    if "items" in flat:
        flat["items"] = _flatten(flat["items"], definitions)
    if "properties" in flat:
        flat["properties"] = {name: _flatten(each, definitions) for name, each in flat["properties"].items()}
    return flat


def _is_noise(key: str, value: Any) -> bool:
    match key:
        case "$ref" | "$defs" | "title" | "pattern":
            return True
        case "default":
            return not value
        case "additionalProperties":
            return value is True
        case "maximum" | "exclusiveMaximum" | "maxLength":
            return bool(value >= _WORTH_STATING)
    return False
