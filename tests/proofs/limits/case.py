"""A limit as the sweep knows it."""

from collections.abc import Callable
from dataclasses import dataclass

KB, MB, GB = 1024, 1024**2, 1024**3
CASES = []


@dataclass(frozen=True)
class Case:
    # The first cell of its row in `docs/limits.md`. One row may have several cases.
    what: str
    most: int
    # What enforces it in the source, as `in_source.py` names it.
    held_by: tuple[str, ...]
    # Given a `Bench` and a size, it sets things up and returns the request or command, not yet sent.
    attempt: Callable
    status: int = 400
    # Words in the refusal. By default, the number.
    says: str | None = None
    # How many times the limit is far over it.
    far: int = 100
    # How far the size that is measured may be from the one asked for.
    slack: int = 0
    # Tried only in the long run.
    costly: bool = False
    # False where nothing valid is as large. At the limit it must then be refused for another reason.
    reachable: bool = True

    @property
    def stated(self):
        for unit, name in ((GB, "GB"), (MB, "MB"), (KB, "KB")):
            if self.most % unit == 0 and self.most < 1024 * unit:
                return f"{self.most // unit} {name}"
        return f"{self.most:,}"

    def is_named_in(self, text):
        return any(words in text for words in ([self.says] if self.says else [self.stated, str(self.most)]))


def limit(what, most, *held_by, **about):
    def add(attempt):
        CASES.append(Case(what, most, held_by, attempt, **about))
        return attempt

    return add
