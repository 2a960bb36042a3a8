"""Refusing what is too large or could never be stored, before any work is done on it."""

import orjson

from cms.core import limits
from cms.core.errors import Invalid, TooLarge
from cms.core.ids import ids_in
from cms.core.strict_json import check_json
from cms.entries.writes import Create, Publish, Unpublish, Update, Write
from cms.schema.cleaning import check_item_count
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema
from cms.schema.values import parts_by_locale, show_data


def check_write_size(write: Write) -> list[str]:
    """Returns the ids that the write mentions, so that one query can look them all up."""
    if not isinstance(write, Publish | Unpublish) and len(write.message) > limits.MESSAGE_LENGTH:
        raise Invalid.at("message", f"Use at most {limits.MESSAGE_LENGTH} characters.")
    if not isinstance(write, Create | Update):
        return []
    edits = write.edits if isinstance(write, Update) else ()
    if len(edits) > limits.EDITS_PER_UPDATE:
        raise TooLarge(
            f"An update takes at most {limits.EDITS_PER_UPDATE} edits.", limit=limits.EDITS_PER_UPDATE
        )
    replacements = [edit.replace for edit in edits]
    try:
        sent, added = orjson.dumps(write.data), orjson.dumps([write.message, *replacements])
    except orjson.JSONEncodeError:
        sent = added = b"\\u0000"
    check_entry_size(len(sent))
    check_entry_size(len(added))
    if b"\\u0000" in sent or b"\\u0000" in added:
        check_json({"data": write.data, "message": write.message, "edits": replacements})
    return ids_in((sent + added).decode())


def check_stored_size(site: SiteSchema, content_type: Definition, data: Data) -> None:
    # The limit is on data as clients see it. A name is at most five times as long as an id.
    if (size := len(orjson.dumps(data))) > limits.ENTRY_BYTES // 5:
        check_entry_size(len(orjson.dumps(show_data(content_type.fields, data, site.field_names))))
    if size > limits.ITEMS_PER_ENTRY:
        # Each of these is a row in the index.
        lists = (
            part for f in content_type.fields if f.many for _, part in parts_by_locale(f, data.get(f.id))
        )
        check_item_count(sum(map(len, lists)))


def check_entry_size(size: int) -> None:
    if size > limits.ENTRY_BYTES:
        raise TooLarge("An entry may hold at most 2 MB of data.", limit=limits.ENTRY_BYTES)
