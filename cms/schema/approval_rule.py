"""An approval rule, as a site keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from cms.wording import counted, quoted


@dataclass(frozen=True)
class ApprovalRule:
    name: str
    # Type names. Empty means every type.
    types: tuple[str, ...]
    approvals: int
    # Role names. Empty means whoever may approve.
    roles: tuple[str, ...]
    not_author: bool

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "types": tuple(stored["types"]), "roles": tuple(stored["roles"])})

    def document(self) -> dict[str, Any]:
        return vars(self) | {"types": list(self.types), "roles": list(self.roles)}

    def covers(self, type_name: str) -> bool:
        return not self.types or type_name in self.types

    def asks_for(self, count: int) -> str:
        """Such as "1 approval from the role `legal`, not from an author of the change"."""
        who = f"the role {' or '.join(map(quoted, self.roles))}" if self.roles else "whoever may approve"
        but = ", not from an author of the change" if self.not_author else ""
        return f"{counted(count, 'approval')} from {who}{but}"

    @property
    def sentence(self) -> str:
        return self.asks_for(self.approvals)
