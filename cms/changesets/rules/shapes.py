"""A rule as it is sent."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from cms.core import limits
from cms.core.shapes import Message, Shape
from cms.entries.writes import TextEdit
from cms.schema.kinds.numbers import EXACT_DIGITS

Number = Annotated[float, Field(ge=-limits.SAFE_INTEGER, le=limits.SAFE_INTEGER)]


class Formula(Shape):
    """Starts `from` a field, and then applies `multiply`, `add`, a rounding, `min` and `max`, in that order."""

    source: str | None = Field(None, alias="from", description="Left out: the field itself.")
    multiply: Number | None = None
    add: Number | None = None
    places: int | None = Field(None, ge=0, le=EXACT_DIGITS, description="Left out: the field's.")
    ending: Annotated[Number, Field(ge=0)] | None = Field(None, description="A price ending, such as 0.99.")
    round: Literal["nearest", "down", "up"] = "nearest"
    min: Number | None = None
    max: Number | None = None
    append: list[Any] = Field(default_factory=list, description="Items to add to a list that lacks them.")
    remove: list[Any] = Field(default_factory=list)

    @property
    def calculates(self) -> bool:
        steps = (self.multiply, self.add, self.places, self.ending, self.min, self.max)
        return self.round != "nearest" or any(step is not None for step in steps)

    @model_validator(mode="before")
    @classmethod
    def _is_an_object(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            raise ValueError(
                'A formula is an object, such as `{"multiply": 0.85}`. A fixed value goes in `data`'
            )
        return sent

    @model_validator(mode="after")
    def _makes_sense(self) -> "Formula":
        if self.places is not None and self.ending is not None:
            raise ValueError("Round to `places` or to an `ending`, not to both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is more than `max`")
        if not (self.source or self.calculates or self.append or self.remove):
            raise ValueError("This formula does nothing. Give it a step, such as `multiply` or `from`")
        return self


class UpdateWhereOp(Shape):
    op: Literal["update_where"]
    type: str
    filter: dict[str, Any] = Field(description="A list's filters, without `data.`. `{}` is every entry.")
    expect: int | None = Field(None, ge=0, description="Fails unless this many entries match.")
    set: dict[str, Formula] = Field(default_factory=dict, description="By field, or `field.locale`.")
    data: dict[str, Any] = Field(default_factory=dict, description="Fixed values, as in an update.")
    edits: list[TextEdit] = Field(default_factory=list, max_length=limits.EDITS_PER_UPDATE)
    message: Message = ""

    @model_validator(mode="after")
    def _changes_something(self) -> "UpdateWhereOp":
        if not (self.set or self.data or self.edits):
            raise ValueError("A rule needs `set`, `data` or `edits`")
        return self
