"""Finds the real edits in an exported sheet, and ignores cells that the spreadsheet program only reformatted."""

import re
from decimal import Decimal
from typing import Any

from cms.core.strict_json import same_json
from cms.schema.definition import Definition
from cms.transfer.loading.previous_import import Values
from cms.transfer.reading.dates import DATE_ORDERS, parse_date_or_datetime, to_aware_datetime
from cms.transfer.reading.source import Notes, Record

_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:E\+\d\d)?", re.ASCII)


def edits_in(
    record: Record, content_type: Definition, values: Values, exported: Values, notes: Notes
) -> Values:
    from_table = record.exported and record.exported.from_table
    edits = {
        path: values.get(path)
        for path in (values if from_table else values | exported)
        if not same_json(values.get(path), was := exported.get(path))
        and (values.get(path), was) != (None, [])
    }
    if not from_table:
        return edits
    for path, value in list(edits.items()):
        if _differs_only_in_whitespace(value, exported.get(path)):
            del edits[path]
        elif content_type.by_id[
            path.partition(" ")[0]
        ].kind.index == "text" and _was_reformatted_by_spreadsheet(value, exported.get(path)):
            del edits[path]
            message = "A cell that differs only as a spreadsheet respells it, like 007 as 7, is no edit."
            notes.add("respelled", message, record.where)
    return edits


def _differs_only_in_whitespace(now: Any, was: Any) -> bool:
    """A table cannot tell empty from absent, nor one line end from another."""
    if isinstance(now, str) and isinstance(was, str):
        if (
            now[10:11] == "T"
            and (moment := parse_date_or_datetime(now))
            and moment == parse_date_or_datetime(was)
        ):
            return True
        return now.strip().splitlines() == was.strip().splitlines()
    return now is None and isinstance(was, str) and not was.strip()


def _was_reformatted_by_spreadsheet(now: Any, was: Any) -> bool:
    if not (isinstance(now, str) and isinstance(was, str)):
        return False
    if _NUMBER.fullmatch(now) and _NUMBER.fullmatch(was):
        new, old = (Decimal(text.replace(",", ".")) for text in (now, was))
        # A spreadsheet keeps 15 digits, and shows a long number as 1.23457E+12. It never adds a leading zero.
        digits = len(new.as_tuple().digits) if "E" in now else 15
        return (len(now) <= len(was) or "E" in now) and abs(new - old) < Decimal(1).scaleb(
            old.adjusted() + 1 - digits
        )
    if now in ("TRUE", "FALSE"):
        return now == was.upper()
    moment = parse_date_or_datetime(was)
    readings = (parse_date_or_datetime(now, order) for order in DATE_ORDERS)
    return bool(moment) and any(
        each and moment and to_aware_datetime(each) == to_aware_datetime(moment) for each in readings
    )
