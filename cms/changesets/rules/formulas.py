"""A formula on its field, and working it out in exact decimals."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext
from functools import cached_property
from typing import Any

import orjson

from cms.changesets.rules.shapes import Formula
from cms.core.errors import Invalid
from cms.entries.diff import FieldPath, value_at
from cms.entries.reading.conditions import FieldInLocale, parse_field_in_locale
from cms.schema.cleaning import check_item_count
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.kinds.numbers import EXACT_DIGITS, BaseNumberKind
from cms.schema.kinds.texts import BaseTextKind
from cms.schema.site_schema import SiteSchema
from cms.schema.values import show_part
from cms.wording import counted, quoted

# Wide enough that no product or sum of two JSON numbers is rounded.
_EXACT = Context(prec=1000)
_HALF = Decimal("0.5")


def exact(number: float) -> Decimal:
    """The number as it was written, and not its binary neighbour."""
    return Decimal(repr(number))


def holds_a_number(field: Field) -> bool:
    return isinstance(field.kind, BaseNumberKind) and not field.many


def takes_a_formula(field: Field) -> bool:
    return not field.is_nested and field.kind.name != "json"


def can_start_from(field: Field, source: Field) -> bool:
    return source.many == field.many and any(
        isinstance(source.kind, family) and isinstance(field.kind, family)
        for family in (BaseNumberKind, BaseTextKind, type(field.kind))
    )


@dataclass(frozen=True)
class FieldFormula:
    target: FieldInLocale
    source: FieldInLocale
    steps: Formula

    @classmethod
    def parse(cls, site: SiteSchema, seen: Definition, name: str, steps: Formula) -> "FieldFormula":
        """`seen` has only the fields that the actor may read, so a formula can start from no other."""
        target = parse_field_in_locale(site, seen, name)
        try:
            source = parse_field_in_locale(site, seen, steps.source or name, target.locale)
        except Invalid as invalid:
            raise Invalid(invalid.under("from")) from None
        formula = cls(target, source, steps)
        formula._check_kinds()
        return formula

    @cached_property
    def places(self) -> int | None:
        field = self.target.field
        own = 0 if field.kind.name == "integer" else field.options.get("places")
        return own if self.steps.places is None else self.steps.places

    def result(self, data: Data, field_names: Mapping[str, str]) -> Any:
        """The new value as a client would send it, or None if there is nothing to start from."""
        start = value_at(data, self._source_path)
        if self.steps.append or self.steps.remove:
            return self._edit_list(show_part(self.source.field, start, field_names) or [])
        if start in (None, "", []):
            return None
        if holds_a_number(self.target.field):
            return self._calculate(start)
        return show_part(self.source.field, start, field_names)

    @cached_property
    def _source_path(self) -> FieldPath:
        return FieldPath(*self.source.key)

    @cached_property
    def _numbers(self) -> list[Decimal | None]:
        steps = self.steps
        sent = (steps.multiply, steps.add, steps.ending, steps.min, steps.max)
        return [None if each is None else exact(each) for each in sent]

    def _calculate(self, start: float) -> float:
        multiply, add, ending, least, most = self._numbers
        with localcontext(_EXACT):
            value = exact(start)
            if multiply is not None:
                value *= multiply
            if add is not None:
                value += add
            if ending is not None and value:
                value = self._with_ending(value, ending, least)
            elif ending is None and self.places is not None:
                value = self._round(value, self.places)
            value = value if least is None else max(value, least)
            value = value if most is None else min(value, most)
        if value == (whole := int(value)) and whole.bit_length() < 64:
            return whole
        if exact(number := float(value)) != value:
            raise Invalid.at("", f"The result has over {EXACT_DIGITS} digits. Round it with `places`.")
        return number

    def _with_ending(self, value: Decimal, ending: Decimal, least: Decimal | None) -> Decimal:
        if value < 0 or (value < ending and self.steps.round == "down"):
            if least is None or least < 0:
                raise Invalid.at(
                    "",
                    f"The result is {value.normalize():f}, and no price ending in {ending.normalize():f} is that low. "
                    "Set `min` to the lowest price, or leave this entry out with the filter.",
                )
            return least
        # .99 comes once in every 1, and 9 or 9.99 once in every 10.
        power = max(ending.adjusted() + 1, 0) if ending else 0
        return max(self._round(value - ending, -power), Decimal(0)) + ending

    def _round(self, value: Decimal, places: int) -> Decimal:
        scaled = value.scaleb(places) + (_HALF if self.steps.round == "nearest" else 0)
        towards = ROUND_CEILING if self.steps.round == "up" else ROUND_FLOOR
        return scaled.to_integral_value(towards).scaleb(-places)

    @cached_property
    def _removed(self) -> frozenset[bytes]:
        return frozenset(map(_identity, self.steps.remove))

    def _edit_list(self, items: list[Any]) -> list[Any]:
        kept = [item for item in items if _identity(item) not in self._removed]
        present = set(map(_identity, kept))
        added = {key: item for item in self.steps.append if (key := _identity(item)) not in present}
        return [*kept, *added.values()]

    def _check_kinds(self) -> None:
        field, source, steps = self.target.field, self.source.field, self.steps
        if not takes_a_formula(field):
            raise Invalid.at("", f"{_what(field)}, which no formula fits. Send its value in `data`.")
        if steps.calculates and not holds_a_number(field):
            raise Invalid.at("", f"{_what(field)}, and only a number can be calculated.")
        if (steps.append or steps.remove) and not field.many:
            raise Invalid.at("", f"{_what(field)}, and `append` and `remove` are for lists.")
        check_item_count(len(steps.append))
        if not can_start_from(field, source):
            raise Invalid.at("from", f"{_what(source)}, but {_what(field)}.")
        if steps.round != "nearest" and steps.ending is None and self.places is None:
            raise Invalid.at("round", "Say what to round to, with `places` or `ending`.")
        most = 0 if field.kind.name == "integer" else field.options.get("places", EXACT_DIGITS)
        for key, number in (("ending", steps.ending), ("min", steps.min), ("max", steps.max)):
            if number is not None and -int(exact(number).normalize().as_tuple().exponent) > most:
                raise Invalid.at(key, f"{quoted(field.name)} holds {counted(most, 'decimal place')}.")
        if (steps.places or 0) > most:
            raise Invalid.at("places", f"{quoted(field.name)} holds {counted(most, 'decimal place')}.")


def _what(field: Field) -> str:
    kind = quoted(field.kind.name)
    return f"{quoted(field.name)} is {f'a list of {kind}' if field.many else f'of the kind {kind}'}"


def _identity(item: Any) -> bytes:
    return orjson.dumps(
        int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**53 else item
    )
