"""What a check kind provides, and the registry of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field as Setting

from cms.checks.subjects import FieldChange, Subject
from cms.core.actor import Actor, Author, System
from cms.core.shapes import Label, Shape
from cms.schema.field import Field

if TYPE_CHECKING:
    from cms.schema.site_schema import SiteSchema


class CannotTell(Exception):
    """The check reached no verdict. Anyone may read the reason. If it is `retryable`, the check runs again later."""

    def __init__(self, reason: str, *, retryable: bool = False) -> None:
        super().__init__(reason)
        self.retryable = retryable


@dataclass(frozen=True)
class Flag:
    """One thing wrong. `field` is a field's id."""

    message: str
    entry: str | None = None
    field: str | None = None
    # If the message tells of a fact that the field cites: that entry's id, and the fact as `type.field`.
    target: str | None = None
    fact: str | None = None


@dataclass(frozen=True)
class CheckContext:
    site: "SiteSchema"
    # Whose change it is.
    author: Author
    change_set: str | None = None
    # The types that the check names. Empty means all.
    types: Sequence[str] = ()
    # Whoever is shown the findings. Load anything besides the subjects as this actor.
    reader: Actor = field(default_factory=lambda: System("checks"))

    def names_type(self, name: str) -> bool:
        return not self.types or name in self.types


@dataclass
class CheckKind:
    name: ClassVar[str]
    about: ClassVar[str] = ""
    # A check's `config`. The keys `field` and `fields` name fields, and follow them through renames.
    Settings: ClassVar[type[Shape]] = Shape
    # The settings that whoever must pass the check is shown. Any other may be a secret, or name one.
    open_settings: ClassVar[Collection[str]] = ("field", "fields")
    # It waits on the network, so it runs with no lock held, and its verdict is kept.
    slow: ClassVar[bool] = False
    # It is also handed entities of types that the check does not name, since their facts may be cited.
    follows_facts: ClassVar[bool] = False

    settings: Any
    context: CheckContext
    # For each field that the settings name, its id in each type when the check was saved.
    field_ids: Mapping[str, Collection[str]] = field(default_factory=dict)

    @classmethod
    def unfit(cls, named: Field) -> str | None:
        """Why the settings may not name this field, if so."""
        return None

    def review(self, subjects: Sequence[Subject]) -> Iterable[Flag]:
        raise NotImplementedError

    def narrow(self, subjects: Sequence[Subject]) -> Sequence[Subject]:
        """What a slow kind is handed. Its findings go only to those who may read all of that."""
        return subjects

    def review_unattended(self, subjects: Sequence[Subject]) -> Iterable[Flag]:
        """What, beside `review`, stops a change from going live with no person looking."""
        return ()

    def measures(self, change: FieldChange) -> bool:
        """Whether it bounds this change of a number. One that no check measures is not auto-published."""
        return False

    def covers(self, candidate: Field) -> bool:
        """By id or by name, so that neither a rename nor dropping and adding it again escapes the check."""
        return not self.field_ids or any(
            candidate.name == name or candidate.id in ids for name, ids in self.field_ids.items()
        )


class FieldCheck(CheckKind):
    """A kind that looks at one changed field at a time."""

    def inspect(self, change: FieldChange) -> Iterable[str]:
        raise NotImplementedError

    def review(self, subjects: Sequence[Subject]) -> Iterable[Flag]:
        for subject in subjects:
            for change in subject.changes():
                if self.covers(change.field):
                    yield from (Flag(each, subject.entry, change.field.id) for each in self.inspect(change))


class FieldsSettings(Shape):
    fields: list[Label] = Setting([], max_length=500, description="Only these fields. Empty means all.")


CHECK_KINDS: dict[str, type[CheckKind]] = {}


def register_check(kind: type[CheckKind]) -> type[CheckKind]:
    CHECK_KINDS[kind.name] = kind
    return kind
