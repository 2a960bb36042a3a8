"""Telling a value that a spreadsheet has respelled, such as 007 as 7, from one that a person has changed."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction

from cms.transfer.reading.dates import (
    DATE_ORDERS,
    MONTHS,
    has_short_year,
    parse_date_or_datetime,
    parse_spreadsheet_date,
    to_aware_datetime,
)
from cms.transfer.reading.numbers import NumericCell

# No longer text is a number or a date to a spreadsheet.
LONGEST_RESPELLED = 48
_DIGITS_KEPT = 15
_TRUTH = {"true": True, "false": False, "wahr": True, "falsch": False}
_SYMBOL = re.compile(r"[%$€£¥]")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?\d+(?:,\d{3})+(?:\.\d*)?", re.ASCII)
_FRACTION = re.compile(r"(\d+) (\d+)/([1-9]\d*)", re.ASCII)
_SHORTENED = re.compile(r"-?\d(?:[.,]\d{1,10})?E\+0?[1-9]\d", re.ASCII)
_THOUSANDTHS = re.compile(r"-?\d+\.\d{3}", re.ASCII)
_CLOCK = re.compile(r"(\d{1,4}):(\d\d?)(?::(\d\d?))? ?([ap]m)?", re.ASCII | re.IGNORECASE)
_DATE_PARTS = re.compile(r"\d{1,4}|[^\W\d]+")
_DATE_LIKE = re.compile(r"(?:\d{1,4}|[^\W\d]+)(?:[-/. ]{0,2}(?:\d{1,4}|[^\W\d]+)){1,2}\.?")
_SWAP_MARKS = str.maketrans(".,", ",.")


def is_respelling(cell: str, was: str) -> bool:
    """Whether a spreadsheet that opened `was` may save it as `cell`."""
    if len(was) > LONGEST_RESPELLED or len(cell) > LONGEST_RESPELLED:
        return False
    if was.lower() in _TRUTH:
        return _TRUTH.get(cell.lower()) is _TRUTH[was.lower()]
    return _is_same_number(cell, was) or _is_same_date(cell, was) or _is_same_time(cell, was)


def is_shortened(cell: str) -> bool:
    """Whether it is a long number as a narrow column shows it, such as 4.01235E+12. Its digits are lost."""
    return not isinstance(cell, NumericCell) and bool(_SHORTENED.fullmatch(cell))


def has_thousandths(cell: str) -> bool:
    """Where a comma is the decimal mark, a spreadsheet takes the point of 1.125 for a thousands separator."""
    return bool(_THOUSANDTHS.fullmatch(cell))


def is_day_and_month(cell: str, was: str) -> bool:
    """Whether it is what a spreadsheet makes of a code like 3/4: `4-Mar`, `04. Mrz`, or that day of this year."""
    if any(len(parts) == 2 for parts in _date_readings(was)) and (
        day := parse_date_or_datetime(cell, "mdy", surely=True) or parse_date_or_datetime(cell, surely=True)
    ):
        return day.year == date.today().year
    found = re.fullmatch(r"\d\d?(?:-|\. )([^\W\d]{3})", cell)
    return bool(found and found[1].lower() in MONTHS)


def likenesses(text: str) -> set[str]:
    """A text and its respellings share one of these, so that they can be looked up instead of compared."""
    if len(text) > LONGEST_RESPELLED:
        return set()
    found = {str(_TRUTH[text.lower()])} if text.lower() in _TRUTH else set()
    for number in _numbers(text):
        digits = len(number.as_tuple().digits)
        shown = [digits] if is_shortened(text) else range(1, 12) if number.adjusted() >= 10 else []
        found |= {f"{number:.{each - 1}e}" for each in shown} | {f"{float(number):.12e}"}
    for parts in _date_readings(text):
        found |= {str(sorted((one % 100, other % 100))) for one in parts for other in parts if one != other}
        found |= {str([one, one]) for one in parts if parts.count(one) > 1}
    return found | {str(each) for each in _seconds(text)}


def _numbers(text: str) -> Iterator[Decimal]:
    """What it is worth with a decimal point, and with a decimal comma."""
    if mixed := _FRACTION.fullmatch(text):
        whole = int(mixed[1]) + Fraction(int(mixed[2]), int(mixed[3]))
        yield Decimal(f"{float(whole):.15g}")
    bare = re.sub(r"^\((.+)\)$", r"-\1", _SYMBOL.sub("", text).strip()).strip()
    for spelling in (bare,) if isinstance(text, NumericCell) else (bare, bare.translate(_SWAP_MARKS)):
        plain = spelling.replace(",", "") if _GROUPED.fullmatch(spelling) else spelling
        if _NUMBER.fullmatch(plain):
            yield Decimal(plain).scaleb(-2) if "%" in text else Decimal(plain)


def _is_same_number(cell: str, was: str) -> bool:
    # A workbook keeps the sign in the cell's format, and LibreOffice drops the one of `5 €`.
    may_lose_sign = isinstance(cell, NumericCell) or (was.endswith(" €") and not _SYMBOL.search(cell))
    if not may_lose_sign and _SYMBOL.findall(cell) != _SYMBOL.findall(was):
        return False
    # A spreadsheet adds no zero to a plain number, so a person did.
    is_plain = not re.search(r"^-?[.,]|[%$€£¥eE/()]", was + cell)
    if is_plain and len(cell) > len(was):
        return False
    return any(_is_rounding(new, old, cell) for new in _numbers(cell) for old in _numbers(was))


def _is_rounding(new: Decimal, old: Decimal, cell: str) -> bool:
    if new == old:
        return True
    digits = len("".join(map(str, new.as_tuple().digits)).rstrip("0"))
    is_scientific = "E" in cell.upper() and old.adjusted() >= 10
    kept = min(len(new.as_tuple().digits), _DIGITS_KEPT) if is_scientific else _DIGITS_KEPT
    was_longer = len("".join(map(str, old.as_tuple().digits)).rstrip("0")) > kept
    return was_longer and digits <= kept and abs(new - old) < Decimal(1).scaleb(old.adjusted() + 1 - kept)


def _is_same_date(cell: str, was: str) -> bool:
    if moment := parse_date_or_datetime(was, surely=True) or parse_date_or_datetime(was, "mdy", surely=True):
        # Both are read in the same order, or 01/02/2024 would be the same as 02/01/2024.
        return any(
            _is_same_moment(parse_date_or_datetime(cell, order, surely=True), old, cell, was)
            for order in DATE_ORDERS
            if (old := parse_date_or_datetime(was, order, surely=True))
        ) or _is_same_moment(parse_spreadsheet_date(cell), moment, cell, was)
    # A code like 3/4 or MARCH1 gains what it lacks of a date: this year, or the first of the month.
    is_date = re.search(r"[^\W\d]", cell) or len(_DATE_PARTS.findall(cell)) == 3
    keeps_order = not re.search(r"[^\W\d]|^\d{4}", cell) and not re.search(r"[^\W\d]|\d{4}", was)
    return bool(is_date) and any(
        _is_completion(new, old) and (new[:2] == old[:2] or not keeps_order)
        for new in _date_readings(cell)
        for old in _date_readings(was)
    )


def _is_same_moment(new: date | datetime | None, old: date | datetime, cell: str, was: str) -> bool:
    if new is None:
        return False
    now, before = to_aware_datetime(new), to_aware_datetime(old)
    is_short = has_short_year(cell) or has_short_year(was)
    if is_short and now.year % 100 == before.year % 100 and (now.month, now.day) != (2, 29):
        now = now.replace(year=before.year)
    if isinstance(new, datetime) and cell.count(":") == 1:
        before = before.replace(second=0)
    return now == before or (now.time() != time() and now == before.replace(microsecond=0))


def _date_readings(text: str) -> Iterator[list[int]]:
    """Its two or three parts as numbers, if it may be a date or part of one."""
    if _DATE_LIKE.fullmatch(text) and not text.isdigit():
        parts = [
            int(each) if each.isdigit() else MONTHS.get(each.lower()) for each in _DATE_PARTS.findall(text)
        ]
        if None not in parts and 2 <= len(parts) <= 3:
            yield [each for each in parts if each is not None]


def _is_completion(new: list[int], old: list[int]) -> bool:
    left = [each % 100 for each in new]
    for part in old:
        if part % 100 not in left:
            return False
        left.remove(part % 100)
    year = date.today().year
    return not left or left[0] in (1, year % 100, (year - 1) % 100)


def _seconds(text: str) -> list[int]:
    if not (clock := _CLOCK.fullmatch(text)):
        return []
    hours = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
    return [hours * 3600 + int(clock[2]) * 60 + int(clock[3] or 0)]


def _is_same_time(cell: str, was: str) -> bool:
    return bool(_seconds(was)) and _seconds(cell) == _seconds(was)
