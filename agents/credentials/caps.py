"""Caps as operators write them."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from cms.core.actor import Cap
from cms.core.errors import Fault, Invalid
from cms.core.shapes import Shape
from cms.core.times import parse_period
from cms.wording import nearest, quoted

DEFAULT_CAPS = {Cap.BYTES.value: {"limit": 1024**3, "period": "1d"}}


class CapShape(Shape):
    limit: int | float = Field(
        ge=0, le=10**12, description="Dollars for `llm_spend_per_period`, else a whole number."
    )
    period: str | None = Field(None, description="`30s`, `15m`, `1h` or `30d`.")


class TripwireShape(Shape):
    denials: int = Field(ge=1, le=1_000_000)
    period: str


def store_caps(caps: Mapping[str, CapShape | None]) -> dict[str, Any]:
    stored = {}
    faults: list[Fault] = []
    for name, cap in caps.items():
        try:
            if name not in list(Cap):
                raise Invalid.at("", f"Unknown cap {quoted(name)}. {nearest(name, map(str, Cap))}")
            if cap is not None:
                stored[name] = _store_cap(Cap(name), cap)
        except Invalid as invalid:
            faults += invalid.under(f"caps.{name}")
    if faults:
        raise Invalid(faults)
    return stored


def _store_cap(name: Cap, cap: CapShape) -> dict[str, Any]:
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
