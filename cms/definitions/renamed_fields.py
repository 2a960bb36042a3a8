"""For what stores fields by their names, and must follow when a revision renames some."""

from collections.abc import Callable, Mapping

from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

# Each is called in the revision's transaction, with the site and the type as they were, and new names by old.
FIELD_NAME_HOLDERS: list[Callable[[SiteSchema, Definition, Mapping[str, str]], None]] = []


def follow_renamed_fields(site: SiteSchema, old: Definition, new: Definition) -> None:
    pairs = ((old.by_id[each.id].name, each.name) for each in new.fields if each.id in old.by_id)
    if names := {was: name for was, name in pairs if was != name}:
        for holder in FIELD_NAME_HOLDERS:
            holder(site, old, names)
