"""Combining the errors of a batch's writes into one exception."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from cms.core.errors import Denied, FieldError, Invalid, NotFound, Problem, TooLarge

# Names a write by its index, as its sender knows it: `operations.3`, or `row 12`.
Labeller = Callable[[int], str]
_MAX_ERRORS = 5000
K = TypeVar("K", int, str)


def raise_problems(problems: Mapping[int, Problem], label: Labeller | None = None) -> None:
    """A refusal comes first, then a limit, then all invalid input at once, then a conflict."""
    if not problems:
        return
    index, problem = most_pressing(problems)
    if label is None:
        raise problem
    if isinstance(problem, Invalid | NotFound):
        field_errors = [
            field_error
            for each in sorted(problems)
            for field_error in _field_errors(problems[each], label(each))
        ]
        raise Invalid(field_errors[:_MAX_ERRORS], index=index)
    problem.detail = f"{label(index)}: {problem.detail}"
    problem.members["index"] = index
    raise problem


def most_pressing(problems: Mapping[K, Problem]) -> tuple[K, Problem]:
    key = min(problems, key=lambda each: (_rank(problems[each]), each))
    return key, problems[key]


def _rank(problem: Problem) -> int:
    kinds: list[tuple[type, ...]] = [(Denied,), (TooLarge,), (Invalid, NotFound), (Problem,)]
    return next(rank for rank, kind in enumerate(kinds) if isinstance(problem, kind))


def _field_errors(problem: Problem, label: str) -> list[FieldError]:
    if isinstance(problem, Invalid):
        return problem.under(label)
    return [FieldError(label, problem.detail)] if isinstance(problem, NotFound) else []
