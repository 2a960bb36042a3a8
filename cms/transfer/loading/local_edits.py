"""Which of an entry's values were edited in Remit since an import gave them."""

from collections import defaultdict
from collections.abc import Collection

from cms.entries.models import Version

# How the message of an import's versions starts. An edit that comes back in an export is its editor's.
IMPORTED_FROM, EDITED_IN = "Imported from ", "Edited in "


def paths_edited_last(entry_ids: Collection[str]) -> dict[str, set[str]]:
    """By entry, the paths whose newest change is not an import's.

    A digest cannot tell this alone, since a value may be stored otherwise than its file spelled it.
    """
    edited: dict[str, set[str]] = defaultdict(set)
    versions = Version.objects.filter(entry__id__in_list=entry_ids).order_by("number")
    for entry, message, changed in versions.values_list("entry", "message", "changed") if entry_ids else ():
        paths = {f"{field} {locale}" if locale else field for field, locale in changed}
        if message.startswith(IMPORTED_FROM):
            edited[entry] -= paths
        else:
            edited[entry] |= paths
    return edited
