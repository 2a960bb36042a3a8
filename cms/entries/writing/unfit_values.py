"""An old version may hold a value that its field, as revised since, cannot. Going back never drops one unasked."""

from cms.core.errors import BreakingChange
from cms.entries.writing.entry_state import VersionData
from cms.schema.definition import Definition
from cms.wording import listed

SKIP = (
    "It stays in that version, under `dropped`. Send `skip_unfit` to go on without it, "
    "or have this done in the admin."
)


class UnfitValues(BreakingChange):
    title = "A value no longer fits its field"


def check_values_fit(seen: Definition, entry: str, version: VersionData, remedy: str = SKIP) -> None:
    """`seen` is the type as the actor sees it."""
    if names := [seen.by_id[each].name for each in version.unfit if each in seen.by_id]:
        raise UnfitValues(
            f"The type was revised, and what version {version.number} holds in {listed(names)} no longer fits. "
            + remedy,
            entry=entry,
            version=version.number,
            fields=names,
        )


def has_converted_hidden_fields(whole: Definition, seen: Definition, version: VersionData) -> bool:
    """Whether a hidden value might not fit. It does not look at the values, since the answer would tell of them."""
    hidden = whole.by_id.keys() - seen.by_id.keys()
    return any(each.revision > version.revision and hidden & each.changed.keys() for each in whole.reshapes)
