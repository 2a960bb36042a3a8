"""The definition of the type `asset`, which every site has."""

from typing import Any

from cms.schema.kinds.links import ASSET_TYPE

# Taken from the bytes by an upload. No writer sets them.
MEASURED_FIELDS = ("mime", "size", "width", "height", "sha256")
_READ_ONLY = "Read-only: taken from the file."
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
    ],
}
