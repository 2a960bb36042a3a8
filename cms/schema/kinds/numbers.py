import decimal
import math
import re
from typing import Any

from pydantic import Field, model_validator

from cms.core import limits
from cms.core.errors import Invalid
from cms.core.shapes import Shape
from cms.schema.kinds.base import Kind, Options, expected, has_tighter_bounds, register_field_kind
from cms.wording import counted, quoted

EXACT_DIGITS = 15
_NUMBER = re.compile(r"-?(\d{1,30}(\.\d{1,30})?|\.\d{1,30})([eE][+-]?\d{1,2})?", re.ASCII)


class NumberSettings(Shape):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _in_order(self) -> "NumberSettings":
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("The least value is more than the greatest")
        return self


class DecimalSettings(NumberSettings):
    places: int | None = Field(None, ge=0, le=EXACT_DIGITS)


class BaseNumberKind(Kind):
    index = "number"
    is_fact = True

    def clean(self, value: Any, options: Options) -> Any:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise expected("a number", value)
        if abs(value) > limits.SAFE_INTEGER or math.isnan(value):
            raise Invalid.at("", f"A number must stay within ±{limits.SAFE_INTEGER}.")
        if "min" in options and value < options["min"]:
            raise Invalid.at("", f"The least allowed is {options['min']}.")
        if "max" in options and value > options["max"]:
            raise Invalid.at("", f"The most allowed is {options['max']}.")
        return int(value) if value == int(value) else value

    def schema(self, options: Options) -> dict[str, Any]:
        names = {"min": "minimum", "max": "maximum"}
        return {"type": "number"} | {names[key]: options[key] for key in names if key in options}

    def from_text(self, text: str) -> Any:
        if not _NUMBER.fullmatch(text):
            raise Invalid.at("", f"{quoted(text)} is not a number.")
        return int(text) if text.lstrip("-").isdigit() else float(text)

    def key(self, value: Any) -> float:
        return float(value)

    def tightens(self, old: Options, new: Options) -> bool:
        return has_tighter_bounds(old, new, lower="min", upper=("max", "places"))


@register_field_kind
class IntegerKind(BaseNumberKind):
    name = "integer"
    Settings = NumberSettings

    def clean(self, value: Any, options: Options) -> Any:
        number = super().clean(value, options)
        if not isinstance(number, int):
            raise Invalid.at("", "Expected a whole number.")
        return number

    def schema(self, options: Options) -> dict[str, Any]:
        return super().schema(options) | {"type": "integer"}


@register_field_kind
class DecimalKind(BaseNumberKind):
    name = "decimal"
    Settings = DecimalSettings

    def clean(self, value: Any, options: Options) -> Any:
        number = super().clean(value, options)
        if len(text := repr(number)) <= EXACT_DIGITS and "places" not in options:
            return number
        _, digits, exponent = decimal.Decimal(text).normalize().as_tuple()
        if "places" in options and -int(exponent) > options["places"]:
            raise Invalid.at("", f"Use at most {counted(options['places'], 'decimal place')}.")
        if len(digits) > EXACT_DIGITS:
            raise Invalid.at("", f"A decimal is exact to {EXACT_DIGITS} digits. Round it first.")
        return number

    def schema(self, options: Options) -> dict[str, Any]:
        # Not `multipleOf`: validators work in binary, and would refuse 0.07 as a multiple of 0.01.
        return super().schema(options) | ({"x-places": options["places"]} if "places" in options else {})

    def to_text(self, value: Any, options: Options) -> str:
        exact = decimal.Decimal(repr(value))
        return f"{exact:.{options['places']}f}" if "places" in options else f"{exact:f}"
