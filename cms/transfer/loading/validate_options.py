"""Refusing a request that is wrong whatever the file holds, before any of it is read."""

import io
import os
from pathlib import Path
from zoneinfo import ZoneInfo

from cms.core.errors import Invalid
from cms.schema.field import NAME_RULE, is_name
from cms.schema.kinds import FIELD_KINDS
from cms.transfer.reading.dates import DATE_ORDERS
from cms.transfer.reading.source import Options
from cms.wording import listed, quoted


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
