"""Numbers that move unlike the others of their field, that move very far, or that are new and out of scale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf
from statistics import median
from typing import Any, NamedTuple

from cms.changesets.review.changed_values import ChangedValue, changed_numbers
from cms.changesets.review.notes.note import Note, Place, gather_notes, place_of
from cms.schema.field import Field
from cms.wording import quoted

_FEWEST_TO_COMPARE = 3
# An outlier's move is this many percentage points from the median move, and this many median deviations.
_POINTS, _DEVIATIONS = 10, 5
_HALVED, _DOUBLED = -50, 100
_OUT_OF_SCALE = 20


class _Number(NamedTuple):
    value: ChangedValue
    field: Field
    before: Any
    after: Any

    def words(self) -> str:
        name, show = quoted(self.field.name), self.field.kind.to_text
        after = show(self.after, self.field.options)
        if self.before is None:
            return f"{name} is set to {after}"
        return f"{name} goes from {show(self.before, self.field.options)} to {after}"


def number_notes(values: Iterable[ChangedValue]) -> list[Note]:
    by_field: dict[tuple[str, str], list[_Number]] = defaultdict(list)
    for value in values:
        for field, before, after in changed_numbers(value):
            if after is not None:
                by_field[field.id, value.locale].append(_Number(value, field, before, after))
    found = [each for numbers in by_field.values() for each in (*_moves(numbers), *_out_of_scale(numbers))]
    found.sort(key=lambda each: -each[0])
    return gather_notes("outlier", (each[1:] for each in found))


def _moves(numbers: list[_Number]) -> Iterator[tuple[float, str, Place]]:
    """Each with how far out it is."""
    moves = [((each.after - each.before) / abs(each.before) * 100, each) for each in numbers if each.before]
    usual, allowed = 0.0, inf
    if len(moves) >= _FEWEST_TO_COMPARE:
        usual = median(percent for percent, _ in moves)
        allowed = max(_POINTS, _DEVIATIONS * median(abs(percent - usual) for percent, _ in moves))
    for percent, number in moves:
        is_far = not _HALVED < percent < _DOUBLED
        if abs(percent - usual) > allowed:
            message = f"{number.words()} ({_percent(percent)}), while the typical move is {_percent(usual)}."
        elif is_far and len(moves) < _FEWEST_TO_COMPARE:
            message = f"{number.words()} ({_percent(percent)})."
        elif is_far:
            message = f"{quoted(number.field.name)} {'falls by half' if percent < 0 else 'rises to double'} or more."
        else:
            continue
        # A fall to a hundredth is as far out as a rise to a hundredfold.
        factor = abs(percent + 100) / 100
        yield max(factor, 1 / factor) if percent > -100 else inf, message, place_of(number.value)


def _out_of_scale(numbers: list[_Number]) -> Iterator[tuple[float, str, Place]]:
    """Of those that have no earlier value to be measured by."""
    typical = median(abs(each.after) for each in numbers)
    if len(numbers) < _FEWEST_TO_COMPARE or not typical:
        return
    for number in numbers:
        if not number.before:
            ratio = abs(number.after) / typical
            if (factor := max(ratio, 1 / ratio) if ratio else inf) >= _OUT_OF_SCALE:
                yield (
                    factor,
                    f"{number.words()}, while the typical value is {typical:,.10g}.",
                    place_of(number.value),
                )


def _percent(percent: float) -> str:
    return f"{percent:+,.1f}%".replace("-", "−")
