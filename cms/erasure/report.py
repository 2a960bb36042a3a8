"""Where a text or an entry stands, as a dry run lists it."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

_EXAMPLES = 20


class PlaceExample(BaseModel):
    entry: str | None = None
    change_set: str | None = None
    excerpt: str = ""


class ErasurePlace(BaseModel):
    where: str
    count: int = 0
    examples: list[PlaceExample] = Field(default_factory=list, description="Only in a dry run.")


class ErasureDocument(BaseModel):
    erased: list[ErasurePlace]
    left: list[ErasurePlace] = Field(
        description="Settings, accounts and other sites' files that still hold it."
    )


@dataclass
class ErasureReport:
    erased: dict[str, ErasurePlace] = field(default_factory=dict)
    left: dict[str, ErasurePlace] = field(default_factory=dict)

    def add(
        self, where: str, count: int = 1, example: PlaceExample | None = None, *, left: bool = False
    ) -> None:
        if count:
            place = (self.left if left else self.erased).setdefault(where, ErasurePlace(where=where))
            place.count += count
            if example and example not in place.examples and len(place.examples) < _EXAMPLES:
                place.examples.append(example)

    @property
    def total(self) -> int:
        return sum(place.count for place in self.erased.values())

    def document(self, *, examples: bool = False) -> dict[str, Any]:
        return {
            key: [
                place.model_dump(exclude_none=True, exclude=None if examples else {"examples"})
                for place in places.values()
            ]
            for key, places in (("erased", self.erased), ("left", self.left))
        }
