"""Numbers as people write them. `mark` is the decimal mark: `.` or `,`."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_DIGITS = 15
_LONGEST = 64
_CURRENCY = r"[$€£¥₹]|USD|EUR|GBP|CHF"
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
_SIGN = re.compile(_CURRENCY)
_PRICED = re.compile(rf"(-?)(?:{_CURRENCY}) ?(.+)|(.+?) ?(?:{_CURRENCY})")
_OWED = re.compile(r"\((.+)\)|(.+)-")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    # 12E3 is more often a part number than twelve thousand.
    exponent = r"(?(3)[eE][+-]?|[eE][+-])\d{1,2}"
    return re.compile(rf"(-?)({whole})?(?:{mark}(\d+))?({exponent})?", re.ASCII)


# Most numbers are written so, and need no more than this check.
SIMPLE = re.compile(r"-?(?:0|[1-9][0-9]{0,9})(\.[0-9]{1,2})?")
_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


class NumericCell(str):
    """A cell that a workbook holds as a number, so that its point is a decimal point in any country."""


def parse_number(text: str, mark: str, *, money: bool = False) -> Decimal | None:
    """None if it is no number, or if keeping it as one would lose something, as with 007."""
    if simple := SIMPLE.fullmatch(text):
        return Decimal(text) if mark == "." or not simple[1] or isinstance(text, NumericCell) else None
    return _read(text, mark, money) if len(text) <= _LONGEST else None


# Prices repeat down a column.
@lru_cache(maxsize=4096, typed=True)
def _read(text: str, mark: str, money: bool) -> Decimal | None:
    pattern = _PATTERNS["." if isinstance(text, NumericCell) else mark]
    if not text.isascii():
        wide = re.sub(r"[\uff0c-\uff19\xa0\u202f\u2009]", lambda m: unicodedata.normalize("NFKC", m[0]), text)
        text = wide.replace("\u2212", "-")
    if money:
        if owed := _OWED.fullmatch(text):
            text = f"-{owed[1] or owed[2]}"
        if priced := _PRICED.fullmatch(text):
            text = priced[3] or priced[1] + priced[2]
    match = pattern.fullmatch(text)
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, exponent = match.groups("")
    number = Decimal(f"{sign}{re.sub(r'[^0-9]', '', whole) or 0}{fraction and '.'}{fraction}{exponent}")
    digits = len((whole + fraction) if exponent else f"{number:f}".replace(".", "").strip("-0"))
    return number if digits <= _DIGITS and number.adjusted() < _DIGITS else None


def currency_of(text: str) -> str | None:
    return _SYMBOLS.get(found[0], found[0]) if (found := _SIGN.search(text)) else None


def places_of(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def as_json(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
