"""The definition of the type `asset`, which every site has."""

from collections.abc import Callable, Mapping
from typing import Any

from cms.schema.definition import Definition
from cms.schema.kinds.links import ASSET_TYPE

# Taken from the bytes by an upload. No writer sets them.
MEASURED_FIELDS = ("mime", "size", "width", "height", "sha256")
_READ_ONLY = "Read-only: taken from the file."
_FRACTION = {"kind": "decimal", "min": 0, "max": 1}
# The spot that a crop must keep. A site may drop these two.
FOCAL_FIELDS: list[dict[str, Any]] = [
    {"name": "focal_x", "label": "Focal point across", "help": "From 0, the left edge, to 1."} | _FRACTION,
    {"name": "focal_y", "label": "Focal point down", "help": "From 0, the top edge, to 1."} | _FRACTION,
]
ASSET_DEFINITION: dict[str, Any] = {
    "name": ASSET_TYPE,
    "label": "Asset",
    "help": "A picture or other file. A `file` field holds its id, and text embeds it as `asset:<id>`.",
    "title_field": "filename",
    "fields": [
        {"name": "filename", "kind": "text"},
        {"name": "title", "kind": "text"},
        {
            "name": "alt",
            "kind": "text",
            "label": "Alt text",
            "help": "What the picture shows, for those who cannot see it.",
        },
        {"name": "caption", "kind": "text"},
        {"name": "source_url", "kind": "text", "label": "Source URL", "help": "Where the file came from."},
        {"name": "mime", "kind": "text", "label": "Media type", "help": _READ_ONLY},
        {"name": "size", "kind": "integer", "label": "Size in bytes", "help": _READ_ONLY},
        {"name": "width", "kind": "integer", "help": _READ_ONLY},
        {"name": "height", "kind": "integer", "help": _READ_ONLY},
        {"name": "sha256", "kind": "text", "label": "SHA-256", "help": _READ_ONLY},
        *FOCAL_FIELDS,
    ],
}


def names_a_file(value_of: Callable[[str], Any]) -> bool:
    """Given an asset's values by name. One that names none stands for nothing, and cannot go live."""
    return any(map(value_of, ("sha256", "source_url", "filename")))


def has_focal_fields(asset_type: Definition) -> bool:
    """A site's own fields of those names may mean something else."""
    fields = (asset_type.by_name.get(each["name"]) for each in FOCAL_FIELDS)
    return asset_type.name == ASSET_TYPE and all(
        field and field.is_plain and {"kind": field.kind.name, **field.options} == _FRACTION
        for field in fields
    )


def focal_point(asset_type: Definition, shown: Mapping[str, Any]) -> dict[str, float] | None:
    """An axis that is not given is at its middle."""
    if ("focal_x" in shown or "focal_y" in shown) and has_focal_fields(asset_type):
        return {"x": shown.get("focal_x", 0.5), "y": shown.get("focal_y", 0.5)}
    return None
