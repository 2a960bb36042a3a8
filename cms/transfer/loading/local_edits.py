"""Which of an entry's values were edited in Remit since an import gave them."""

from collections import defaultdict
from collections.abc import Collection

from cms.entries.models import Version
from cms.schema.site_schema import SiteSchema

# How the message of an import's versions starts. An edit that comes back in an export is its editor's.
IMPORTED_FROM, EDITED_IN = "Imported from ", "Edited in "


def paths_edited_last(site: SiteSchema, entry_ids: Collection[str]) -> dict[str, set[str]]:
    """By entry, the paths whose newest change is not an import's.

    A digest cannot tell this alone, since a value may be stored otherwise than its file spelled it.
    """
    edited: dict[str, set[str]] = defaultdict(set)
    versions = Version.objects.filter(entry__id__in_list=entry_ids).order_by("number")
    rows = versions.values_list("entry", "entry__content_type", "revision", "message", "changed")
    for entry, type_id, revision, message, written in rows if entry_ids else ():
        changed = site.types_by_id[type_id].upgrade_paths(written, revision)
        paths = {f"{field} {locale}" if locale else field for field, locale in changed}
        if message.startswith(IMPORTED_FROM):
            edited[entry] -= paths
        else:
            edited[entry] |= paths
    return edited
