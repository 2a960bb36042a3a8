"""Dates and times as people write them. `order` is `dmy` or `mdy`, and matters only for 01/02/2024."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from cms.wording import quoted

DATE_ORDERS = ("dmy", "mdy")
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
MONTHS = {"sept": 9, "mrz": 3} | {
    spelling: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3])
    if spelling != "jui"
}
_TIME = re.compile(
    r"(?:T|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]m)? ?"
    r"(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_TWO_NUMBERS = re.compile(r"\d\D+\d")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年)(\d\d?)(?:[-/.]|月)(\d\d?)日?")
_DOTTED = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_DAY_MONTH = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?[ -]([^\W\d]+)\.?,?[ -](\d{4}|\d\d)")
_MONTH_DAY = re.compile(r"([^\W\d]+)\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})")
_SERIAL_ZERO = datetime(1899, 12, 30)


def parse_date_or_datetime(text: str, order: str = "dmy", *, surely: bool = False) -> date | datetime | None:
    """`surely` says that a date is expected, so that 10.11.12 is not taken for a version."""
    if not 6 <= len(text) <= 48:
        return None
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    # Most texts are plainly no date, and are spared the rest.
    if not _TWO_NUMBERS.search(text):
        return None
    time = _TIME.search(text := _tidied(text))
    try:
        day = _read_day(text[: time.start()] if time else text, order, surely)
        return _at(day, time) if day and time else day
    except (ValueError, KeyError):
        return None


def impossible_part(text: str) -> str | None:
    """`time` or `day`, of a text that is no date although it is written as one: `… 25:00 am`, `2024-02-30`.

    A zero for an unknown day or month, as in `1990-00-00`, is meant, and so is no such slip.
    """
    if not 6 <= len(text) <= 48 or not _TWO_NUMBERS.search(text):
        return None
    time = _TIME.search(text := _tidied(text))
    day = text[: time.start()] if time else text
    if time and any(parse_date_or_datetime(day, order) for order in DATE_ORDERS):
        return "time"
    try:
        _read_day(day, "dmy", surely=False)
    except ValueError:
        return "day" if all(int(number) for number in re.findall(r"\d+", day)) else None
    except KeyError:
        pass
    return None


def impossible_date_message(text: str, name: str) -> str:
    return (
        f"{quoted(text)} is not a date: there is no such {impossible_part(text)}. "
        f"Correct it, or pass --kind {name}=text to keep the values as they are."
    )


def has_short_year(text: str) -> bool:
    """Whether a date leaves out its century."""
    if text[:4].isdigit():
        return False
    time = _TIME.search(text)
    return not re.search(r"\d{4}", text[: time.start()] if time else text)


def parse_spreadsheet_date(text: str) -> date | datetime | None:
    """A spreadsheet's count of days, as it shows when the cell has lost its format."""
    if not re.fullmatch(r"[1-7]\d{4}(?:[.,]\d+)?", text):
        return None
    moment = _SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    return moment.date() if text.isdigit() else moment


def to_aware_datetime(moment: date | datetime, zone: str | None = None) -> datetime:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone) if zone else UTC)


def _tidied(text: str) -> str:
    text = _WEEKDAY.sub("", text.replace("\u202f", " ").replace("\xa0", " "))
    # Ruby, and so Jekyll, lets the year come again before the offset.
    return re.sub(r"^((\d{4})-.+:\d\d) \2(?= [+-])", r"\1", text)


def _read_day(text: str, order: str, surely: bool) -> date | None:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if match := _DOTTED.fullmatch(text):
        return date(int(match[3]), int(match[2]), int(match[1]))
    if match := _YEAR_LAST.fullmatch(text):
        first, separator, second, year = match.groups()
        if len(year) == 2 and separator != "/" and not surely:
            return None
        day, month = (first, second) if order == "dmy" or separator == "." else (second, first)
        return date(_year(year), int(month), int(day))
    if match := _DAY_MONTH.fullmatch(text):
        return date(_year(match[3]), MONTHS[match[2].lower()], int(match[1]))
    if match := _MONTH_DAY.fullmatch(text):
        return date(int(match[3]), MONTHS[match[1].lower()], int(match[2]))
    return None


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _at(day: date, time: re.Match[str]) -> datetime:
    hours, minutes, seconds, fraction, half, offset = time.groups("")
    if half and int(hours) > 12 and (half.lower() == "am" or int(hours) > 23):
        raise ValueError(hours)
    hour = int(hours) % 12 + (12 if half.lower() == "pm" else 0) if half else int(hours)
    micro = int(fraction[:6].ljust(6, "0"))
    # ISO 8601's end of a day.
    if (hour, int(minutes), int(seconds or 0), micro) == (24, 0, 0, 0) and day < date.max:
        day, hour = day + timedelta(days=1), 0
    return datetime(day.year, day.month, day.day, hour, int(minutes), int(seconds or 0), micro, _zone(offset))


def _zone(offset: str) -> tzinfo | None:
    if not offset or offset.isalpha():
        return UTC if offset else None
    digits = offset[1:].replace(":", "")
    shift = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-shift if offset[0] == "-" else shift)
