"""The type `asset`, which every site has. A team may add fields to it, but not take its own away."""

from typing import Any

from cms.core.actor import Actor
from cms.core.errors import Invalid
from cms.core.sql import execute_many
from cms.definitions.actions import define_types
from cms.definitions.planning import Revised
from cms.entries.models import Entry
from cms.permissions.resources import INSTALLATION, Action
from cms.schema.field import Field
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema, open_site, restamp
from cms.wording import quoted

# Taken from the bytes by an upload. No writer sets them.
MEASURED = ("mime", "size", "width", "height", "sha256")
_READ_ONLY = "Read-only: taken from the file."
DEFINITION: dict[str, Any] = {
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
_OWN_FIELDS = [each["name"] for each in DEFINITION["fields"]]


def install_asset_type(actor: Actor, site: SiteSchema) -> SiteSchema:
    return site if ASSET_TYPE in site.types else define_types(actor, site, [DEFINITION])


def remove_unused_asset_type(actor: Actor, site: SiteSchema) -> SiteSchema:
    """For a site that is about to be filled from an export, which brings its own. The caller holds its lock."""
    actor.check(Action.ADMINISTER, INSTALLATION)
    asset = site.types.get(ASSET_TYPE)
    if (
        asset is None
        or len(site.types) > 1
        or asset.revision > 1
        or Entry.objects.filter(site=site.id).exists()
    ):
        return site
    for table, column in (
        ("core_event", "type_id"),
        ("schema_revision", "content_type_id"),
        ("schema_contenttype", "id"),
    ):
        execute_many(f"DELETE FROM {table} WHERE {column} = %s", [[asset.id]])
    restamp(site.id)
    return open_site(actor, site.slug)


def keep_own_fields(revised: Revised) -> None:
    if revised.old is None or revised.old.name != ASSET_TYPE:
        return
    for name in _OWN_FIELDS:
        was, now = revised.old.by_name.get(name), revised.new.by_name.get(name)
        if was and (now is None or _essence(was) != _essence(now)):
            raise Invalid.at(
                "fields",
                f"{quoted(name)} is built into `asset`, so it cannot be dropped, renamed or retyped. "
                "You can relabel it, and add fields of your own.",
            )
    if revised.new.key_field:
        raise Invalid.at("key_field", "Assets are addressed by id, so `asset` takes no key field.")


def _essence(field: Field) -> tuple[Any, ...]:
    """Words about a picture may also become required, limited or localized."""
    kept = (field.id, field.kind.name, field.many)
    if field.name in ("title", "alt", "caption"):
        return kept
    return (*kept, field.localized, field.required, field.unique, field.default, dict(field.options))
