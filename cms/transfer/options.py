"""An import's options as people type them, and refusing those that are wrong whatever the file holds."""

import io
import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from cms.core.errors import Invalid
from cms.schema.field import NAME_RULE, is_name
from cms.schema.kinds import FIELD_KINDS
from cms.transfer.reading.dates import DATE_ORDERS
from cms.transfer.reading.source import Options
from cms.wording import listed, quoted


def typed_options(given: Mapping[str, Any]) -> Options:
    """From the command line or the admin's form. `kinds` is a list of COLUMN=KIND."""
    pairs = [each.rpartition("=") for each in given.get("kinds") or ()]
    if odd := [kind for column, _, kind in pairs if not column]:
        raise Invalid.at("--kind", f"Write it as COLUMN=KIND, such as `zip=text`, not {quoted(odd[0])}.")
    options = {each.name: given[each.name] for each in fields(Options) if given.get(each.name) is not None}
    options["kinds"] = {column.strip(): kind.strip() for column, _, kind in pairs}
    if options.get("delimiter") in ("tab", "\\t"):
        options["delimiter"] = "\t"
    return Options(**options)


def validate_import_options(path: Path, options: Options) -> None:
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise Invalid.at("", f"There is no file or folder {quoted(path)}.")
    if options.media and not os.path.isdir(options.media):
        raise Invalid.at("--media", f"There is no folder {quoted(options.media)}.")
    if options.type is not None and not is_name(options.type):
        raise Invalid.at("--type", f"{quoted(options.type)} is not a name. {NAME_RULE}")
    if options.delimiter is not None and (len(options.delimiter) != 1 or options.delimiter in '"\r\n'):
        raise Invalid.at("--delimiter", "Give one character, or `tab`.")
    if options.header_row is not None and options.header_row < 1:
        raise Invalid.at("--header-row", "Rows are counted from 1.")
    for flag, value, allowed in (
        ("--decimal", options.decimal, ("point", "comma")),
        ("--century", options.century, ("1900", "2000")),
        ("--date-order", options.date_order, DATE_ORDERS),
        *(
            ("--kind", kind, [each for each in FIELD_KINDS if each not in ("group", "blocks")])
            for kind in options.kinds.values()
        ),
    ):
        if value is not None and value not in allowed:
            raise Invalid.at(flag, f"{quoted(value)} is not one of {listed(allowed)}.")
    try:
        io.TextIOWrapper(io.BytesIO(), options.encoding or "utf-8")
    except (LookupError, ValueError):
        raise Invalid.at("--encoding", f"There is no encoding {quoted(options.encoding)}.") from None
    try:
        if options.timezone:
            ZoneInfo(options.timezone)
    except (LookupError, ValueError, OSError):
        raise Invalid.at(
            "--timezone", f"{quoted(options.timezone)} is no zone such as `Europe/Berlin`."
        ) from None
