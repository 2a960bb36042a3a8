"""An asset names only bytes that were uploaded to it. Otherwise knowing a hash would be a way to read a file."""

from collections.abc import Iterator
from typing import Any

from cms.core.errors import FieldError
from cms.entries.models import Version
from cms.entries.writes import Create, Update
from cms.schema.asset_type import MEASURED_FIELDS
from cms.schema.definition import Data, Definition
from cms.schema.kinds.links import ASSET_TYPE
from cms.wording import quoted


def check_measured_fields(
    write: Create | Update, content_type: Definition, before: Data, after: Data
) -> Iterator[FieldError]:
    if content_type.name != ASSET_TYPE or write.measured:
        return
    old, new = _measured(content_type, before), _measured(content_type, after)
    if old == new:
        return
    # Reverting and undoing go back to a file that this asset has had.
    if isinstance(write, Update):
        history = Version.objects.filter(entry_id=write.entry).order_by("-number")
        if any(
            _measured(content_type, data) == new for data in history.values_list("data", flat=True).iterator()
        ):
            return
    for name in MEASURED_FIELDS:
        if old[name] != new[name]:
            yield FieldError(
                f"data.{name}",
                f"{quoted(name)} is taken from the file and cannot be written. Upload a file instead.",
            )


def _measured(content_type: Definition, data: Data) -> dict[str, Any]:
    return {name: data.get(content_type.by_name[name].id) for name in MEASURED_FIELDS}
