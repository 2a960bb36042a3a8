"""Roles for common jobs, worked out from a site's own types."""

from collections.abc import Callable, Sequence

from cms.admin.scope_editor.scope_presets import PRESETS, Grants, Preset
from cms.permissions.scope import EVERY
from cms.schema.site_schema import SiteSchema


def _on_every_type(*operations: str) -> Callable[[Sequence[SiteSchema]], Grants]:
    return lambda sites: {EVERY: {"operations": list(operations)}}


def _translator(sites: Sequence[SiteSchema]) -> Grants:
    # A person needs to see the pictures and entries that a text refers to.
    written = PRESETS["translator"].grants(sites)
    return written and written | {EVERY: {"operations": ["read"]}}


ROLE_PRESETS = {
    "writer": Preset(
        "Writer", "edit_note", "Writes texts, and only reads facts.", PRESETS["drafter"].grants, "a type"
    ),
    "translator": Preset(
        "Translator", "translate", PRESETS["translator"].about, _translator, PRESETS["translator"].needs
    ),
    "approver": Preset(
        "Approver", "verified", "Approves or sends back, changes nothing.", _on_every_type("read", "approve")
    ),
    "publisher": Preset(
        "Publisher", "public", "Approves and puts live.", _on_every_type("read", "approve", "publish")
    ),
}
