"""What a check looks at: each entry whose live content would change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cms.core.actor import Actor
from cms.entries.diff import changed_paths, value_at
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.kinds import Kind
from cms.schema.values import texts_of


@dataclass(frozen=True, slots=True)
class FieldChange:
    """One top-level field in one locale, which is "" if the field is not localized. None means absent."""

    field: Field
    locale: str
    before: Any
    after: Any

    @property
    def place(self) -> str:
        return f"`{self.field.name}` ({self.locale})" if self.locale else f"`{self.field.name}`"

    def texts(self) -> Iterator[tuple[str, str]]:
        """Every text in the new value, however deep, with the name of its kind."""
        return ((kind.name, text) for kind, text in self.texts_with_kinds())

    def texts_with_kinds(self) -> Iterator[tuple[Kind, str]]:
        """As `texts`, with the kind itself, which knows how to read its text."""
        return texts_of(self.field, self.after)


@dataclass(frozen=True, slots=True)
class Subject:
    """Live before and after, keyed by field id. None where the entry is not live."""

    entry: str
    content_type: Definition
    before: Data | None
    after: Data | None
    # It does not exist yet, so its id may differ from one attempt to the next.
    is_new: bool = False

    def changes(self) -> list[FieldChange]:
        """Empty for an entry that is taken down."""
        if self.after is None:
            return []
        before, fields = self.before or {}, self.content_type.by_id
        return [
            FieldChange(fields[path.field], path.locale, value_at(before, path), value_at(self.after, path))
            for path in changed_paths(self.content_type, before, self.after)
        ]

    def seen_by(self, actor: Actor) -> "Subject":
        return self.only(self.content_type.seen_by(actor))

    def only(self, cut: Definition) -> "Subject":
        if cut is self.content_type:
            return self
        before, after = (
            data and {key: value for key, value in data.items() if key in cut.by_id}
            for data in (self.before, self.after)
        )
        return replace(self, content_type=cut, before=before, after=after)
