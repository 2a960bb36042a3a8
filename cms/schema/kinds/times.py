import datetime
import re
from typing import Any

from cms.core.errors import Invalid
from cms.core.times import parse_aware_datetime
from cms.schema.kinds.base import Kind, Options, register_field_kind

_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


@register_field_kind
class DateKind(Kind):
    name = "date"
    index = "text"
    is_fact = True

    def clean(self, value: Any, options: Options) -> Any:
        try:
            if isinstance(value, str) and _DAY.fullmatch(value):
                return datetime.date.fromisoformat(value).isoformat()
        except ValueError:
            pass
        raise Invalid.at("", "Expected a real date, such as `2026-03-01`.")

    def schema(self, options: Options) -> dict[str, Any]:
        return {"type": "string", "format": "date"}


@register_field_kind
class DateTimeKind(Kind):
    """Kept with the offset that it came with, and compared in UTC."""

    name = "datetime"
    index = "text"
    is_fact = True

    def clean(self, value: Any, options: Options) -> Any:
        parse_aware_datetime(value)
        text = f"{value[:10]}T{value[11:].upper()}"
        return text if text[16] == ":" else f"{text[:16]}:00{text[16:]}"

    def schema(self, options: Options) -> dict[str, Any]:
        return {"type": "string", "format": "date-time"}

    def from_text(self, text: str) -> Any:
        if _DAY.fullmatch(text):
            return f"{text}T00:00:00Z"
        # The plus sign of an offset arrives as a space when a client does not escape it.
        return text[:11] + text[11:].replace(" ", "+")

    def key(self, value: Any) -> str:
        return parse_aware_datetime(value).isoformat(timespec="microseconds")
