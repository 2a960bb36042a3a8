"""Numbers and dates as the person writes them: by their browser's language, and on their clock."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel import Locale, dates, numbers
from django.http import HttpRequest
from django.utils.translation.trans_real import parse_accept_lang_header

from cms.core.errors import Invalid
from cms.core.languages import decimal_mark, find_locale
from cms.schema.field import Field
from cms.schema.kinds import FIELD_KINDS
from cms.wording import quoted

NUMBER_KINDS = ("integer", "decimal")
# The admin's script sets it.
_ZONE_COOKIE = "remit_zone"
# Thousands, or in India hundreds of them, with one separator throughout.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?P<by>[., '])(?:\d{2,3}(?P=by))*\d{3}(?P<rest>(?!(?P=by))[.,]\d+)?")
_PARTS = re.compile(r"([-+]?)(\d+)(\.?)(.*)")
_SIGNS = str.maketrans({"−": "-", "’": "'", "٫": ".", "٬": " "})
# A review marks odd spaces and direction marks, and must not find any of Remit's own making.
_PLAIN = str.maketrans("\u202f\u00a0", "  ", "\u200e\u200f\u061c")


@dataclass(frozen=True)
class Convention:
    # None where the browser names no language that is known. Values then read as they do in the API.
    locale: Locale | None = None
    zone: tzinfo = UTC

    @classmethod
    def of_request(cls, request: HttpRequest) -> "Convention":
        languages = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
        locale = next(filter(None, (find_locale(tag) for tag, _ in languages)), None)
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return cls(locale, ZoneInfo(request.COOKIES.get(_ZONE_COOKIE, "UTC")))
        return cls(locale)

    @property
    def point(self) -> str:
        return decimal_mark(self.locale)

    def show(self, field: Field, value: Any) -> str:
        """One value, for reading. Nothing is rounded, so two values that differ never read alike."""
        text = field.kind.to_text(value, field.options)
        if field.kind.name == "datetime":
            return self._on_its_own_clock(datetime.fromisoformat(text))
        if self.locale and field.kind.name == "date":
            return self.day(date.fromisoformat(text))
        # An integer is as often a year or a code as an amount, so it is not grouped.
        if self.locale and field.kind.name == "decimal":
            return self.grouped(text)
        return text

    def grouped(self, number: str) -> str:
        """A number that is written as in the API, with the person's separators."""
        sign, whole, point, fraction = _PARTS.split(number)[1:5]
        grouped = numbers.format_decimal(Decimal(whole), locale=self.locale or "en").translate(_PLAIN)
        return sign + grouped + (point and self.point) + fraction

    def to_input(self, field: Field, value: Any) -> str:
        """One value, for a text box. `from_input` reads it back."""
        text = field.kind.to_text(value, field.options)
        return self.write_number(text) if field.kind.name in NUMBER_KINDS else text

    def from_input(self, field: Field, typed: str) -> Any:
        if field.kind.name not in NUMBER_KINDS:
            return field.kind.from_text(typed.strip())
        return self.read_number(typed, 0 if field.kind.name == "integer" else field.options.get("places", 3))

    def write_number(self, number: object) -> str:
        return str(number).replace(".", self.point)

    def read_number(self, typed: str, most_places: int = 3) -> Any:
        """With fewer than three places allowed, `1.250` can only be thousands."""
        text = typed.strip()
        plain = self._plain_number(text.removeprefix("+"), most_places)
        try:
            return FIELD_KINDS["decimal"].from_text(plain)
        except Invalid:
            raise Invalid.at("", f"{quoted(text)} is not a number.") from None

    def _plain_number(self, typed: str, most_places: int) -> str:
        text = re.sub(r"\s", " ", typed).translate(_SIGNS)
        text = "".join(str(unicodedata.decimal(each, each)) for each in text)
        if grouped := _GROUPED.fullmatch(text):
            by, is_alone = grouped["by"], text.count(grouped["by"]) == 1 and not grouped["rest"]
            if is_alone and by in ".," and by != self.point and most_places >= 3:
                raise Invalid.at(
                    "",
                    f"{quoted(typed)} could be read in two ways. "
                    f"Write {quoted(text.replace(by, ''))} or {quoted(text.replace(by, self.point))}.",
                )
            if not (is_alone and by == self.point):
                text = text.replace(by, "")
        return text.replace(",", ".")

    def day(self, day: date) -> str:
        if self.locale is None:
            return f"{day.day} {day:%b %Y}"
        return dates.format_date(day, locale=self.locale).translate(_PLAIN)

    def moment(self, at: datetime) -> str:
        """On the person's clock, which it names."""
        local = at.astimezone(self.zone)
        return f"{self.day(local.date())}, {self._time(local, 'short')} {local:%Z}"

    def _on_its_own_clock(self, at: datetime) -> str:
        time = self._time(at, "medium" if at.second else "short")
        if at.microsecond:
            time = at.time().isoformat().rstrip("0")
        return f"{self.day(at.date())}, {time} {at:%Z}"

    def _time(self, at: datetime, length: str) -> str:
        if self.locale is None:
            return at.time().isoformat("minutes" if length == "short" else "seconds")
        return dates.format_time(at.time(), length, locale=self.locale).translate(_PLAIN)


_NEUTRAL = Convention()
_active: ContextVar[Convention] = ContextVar("convention", default=_NEUTRAL)


def get_convention() -> Convention:
    """That of the person whose admin page is being served."""
    return _active.get()


@contextmanager
def using_convention(convention: Convention) -> Iterator[None]:
    token = _active.set(convention)
    try:
        yield
    finally:
        _active.reset(token)
