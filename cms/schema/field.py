"""A field of a definition, as the code works with it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.crypto import get_random_string

from cms.schema.kinds import Kind, installed_kind

# An id starts with an underscore and a name never does, so neither can be taken for the other.
NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
NAME_RULE = (
    "Use lower-case letters, digits and single underscores, starting with a letter, up to 64 characters."
)
SHARED_KEYS = (
    "id",
    "name",
    "kind",
    "label",
    "help",
    "section",
    "required",
    "many",
    "localized",
    "unique",
    "internal",
    "default",
)


_CONSONANTS = "BCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz"
# Release 1's are hexadecimal.
FIELD_ID_PATTERN = rf"_(?:[{_CONSONANTS}]{{10}}|[0-9a-f]{{14}})"


def new_field_id() -> str:
    """Short, since every stored value repeats it. No other field anywhere has it, and it spells no word."""
    return "_" + get_random_string(10, _CONSONANTS)


def is_name(name: object) -> bool:
    return isinstance(name, str) and len(name) <= 64 and NAME.fullmatch(name) is not None


def label_for(name: str) -> str:
    return name.replace("_", " ").capitalize()


class FieldList(tuple["Field", ...]):
    """Sibling fields, with lookups that make reading a sparse item cost only as much as the values that it has."""

    @cached_property
    def by_name(self) -> dict[str, "Field"]:
        return {field.name: field for field in self}

    @cached_property
    def with_defaults(self) -> list["Field"]:
        return [field for field in self if field.default is not None]

    @cached_property
    def unique(self) -> list["Field"]:
        return [field for field in self if field.unique]

    @cached_property
    def nested(self) -> list["Field"]:
        return [field for field in self if field.is_nested]

    @cached_property
    def places(self) -> dict[str, int]:
        return {field.id: place for place, field in enumerate(self)}

    def present_in(self, data: Mapping[str, Any]) -> list["Field"]:
        places = self.places
        return [self[place] for place in sorted(places[each] for each in data if each in places)]


@dataclass(frozen=True, slots=True)
class Block:
    # Its first name. It is stored only once the block has been renamed.
    id: str
    name: str
    label: str
    fields: FieldList


@dataclass(frozen=True, slots=True)
class Field:
    id: str
    name: str
    kind: Kind
    label: str
    help: str
    # The heading that the entry form shows it under, or empty.
    section: str
    required: bool
    many: bool
    localized: bool
    unique: bool
    # Delivered only where an operator names it.
    internal: bool
    # As a client would send it, or None.
    default: Any
    options: Mapping[str, Any]
    fields: FieldList
    blocks: Mapping[str, Block]
    # Whether it has fields inside it.
    is_nested: bool
    # Whether its value is one leaf: no list, no locales and nothing inside. Most are, and take a short way.
    is_plain: bool

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Field":
        blocks = [
            Block(
                each.get("id", each["name"]),
                each["name"],
                each.get("label") or label_for(each["name"]),
                load_fields(each),
            )
            for each in stored.get("blocks", [])
        ]
        many, localized = stored.get("many", False) or bool(blocks), stored.get("localized", False)
        is_nested = bool(stored.get("fields") or blocks)
        return cls(
            id=stored["id"],
            name=stored["name"],
            kind=installed_kind(stored["kind"]),
            label=stored.get("label") or label_for(stored["name"]),
            help=stored.get("help", ""),
            section=stored.get("section", ""),
            required=stored.get("required", False),
            many=many,
            localized=localized,
            unique=stored.get("unique", False),
            internal=stored.get("internal", False),
            default=stored.get("default"),
            options={k: v for k, v in stored.items() if k not in (*SHARED_KEYS, "fields", "blocks")},
            fields=load_fields(stored),
            blocks={block.name: block for block in blocks},
            is_nested=is_nested,
            is_plain=not (many or localized or is_nested),
        )

    @property
    def is_fact(self) -> bool:
        return self.kind.is_fact and not self.many

    def block_with_id(self, block_id: str) -> Block | None:
        return next((block for block in self.blocks.values() if block.id == block_id), None)

    def label_in(self, locale: str | None) -> str:
        return f"{self.label} ({locale})" if locale else self.label

    def default_in(self, locale: str) -> Any:
        """The default. A localized one that is given bare is for the site's first `locale`."""
        bare = self.localized and self.default is not None and not isinstance(self.default, dict)
        return {locale: self.default} if bare else self.default

    def walk(self) -> Iterator["Field"]:
        """This field and every field inside it."""
        yield self
        for inner in (*self.fields, *(each for block in self.blocks.values() for each in block.fields)):
            yield from inner.walk()


def load_fields(holder: Mapping[str, Any]) -> FieldList:
    return FieldList(Field.load(each) for each in holder.get("fields", []))
