"""Validates caps as operators write them."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from cms.core.actor import Cap
from cms.core.errors import FieldError, Invalid
from cms.core.shapes import Shape
from cms.core.times import parse_period
from cms.wording import did_you_mean, quoted

DEFAULT_CAPS = {Cap.BYTES.value: {"limit": 1024**3, "period": "1d"}}


class CapShape(Shape):
    limit: int | float = Field(
        ge=0, le=10**12, description="Dollars for `llm_spend_per_period`, else a whole number."
    )
    period: str | None = Field(None, description="`30s`, `15m`, `1h` or `30d`.")


class TripwireShape(Shape):
    denials: int = Field(ge=1, le=1_000_000)
    period: str


def clean_caps(caps: Mapping[str, CapShape | None]) -> dict[str, Any]:
    stored = {}
    field_errors: list[FieldError] = []
    for name, cap in caps.items():
        try:
            if name not in list(Cap):
                raise Invalid.at("", f"Unknown cap {quoted(name)}. {did_you_mean(name, map(str, Cap))}")
            if cap is not None:
                stored[name] = _clean_cap(Cap(name), cap)
        except Invalid as invalid:
            field_errors += invalid.under(f"caps.{name}")
    if field_errors:
        raise Invalid(field_errors)
    return stored


def _clean_cap(name: Cap, cap: CapShape) -> dict[str, Any]:
    if name != Cap.LLM_SPEND and cap.limit != int(cap.limit):
        raise Invalid.at("limit", "Expected a whole number.")
    limit = cap.limit if name == Cap.LLM_SPEND else int(cap.limit)
    if not name.endswith("_per_period"):
        if cap.period is not None:
            raise Invalid.at("period", "This cap takes only a `limit`.")
        return {"limit": limit}
    if cap.period is None:
        raise Invalid.at("period", "This is required: `30s`, `15m`, `1h` or `30d`, say.")
    parse_period(cap.period, "period")
    return {"limit": limit, "period": cap.period}
