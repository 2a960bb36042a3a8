import re
from typing import Annotated

from pydantic import AfterValidator, Field

from cms.core.shapes import Label, Shape

MOST_APPROVALS = 10


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"[^\s/`.]([^/`]{0,62}[^\s/`])?", name) or not name.isprintable():
        raise ValueError(
            "Use up to 64 characters, with no slash or backtick, no dot first, and no space at either end"
        )
    return name


RuleName = Annotated[str, AfterValidator(_validate_name)]


class ApprovalRuleChange(Shape):
    """What is sent is replaced whole, and what is left out stays."""

    name: RuleName = ""
    types: list[Label] = Field([], max_length=1000, description="Empty means every type.")
    approvals: int = Field(1, ge=1, le=MOST_APPROVALS)
    roles: list[Label] = Field([], max_length=1000, description="Empty means whoever may approve.")
    not_author: bool = Field(True, description="An approval from an author of the change does not count.")


class NewApprovalRule(ApprovalRuleChange):
    name: RuleName
