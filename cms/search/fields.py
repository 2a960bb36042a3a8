"""Which fields hold words, and their texts."""

from collections.abc import Iterator
from typing import Any

from cms.schema.definition import Definition
from cms.schema.field import Field
from cms.schema.values import leaves_of


def is_searched(field: Field) -> bool:
    return any(map(_holds_words, field.walk()))


def passage_fields(content_type: Definition) -> list[Field]:
    """The title and running text. A slug, an address or a key answers no question."""
    title, key = content_type.title_field, content_type.key_field
    return [
        field
        for field in content_type.fields
        if any(
            _holds_words(leaf) and (field is title or (leaf.kind.is_prose and field is not key))
            for leaf in field.walk()
        )
    ]


def searched_items(field: Field, part: Any) -> Iterator[tuple[Field, str]]:
    return ((leaf, item) for leaf, item in leaves_of(field, part) if _holds_words(leaf))


def text_of(field: Field, part: Any) -> str:
    """Of a field that is searched, in one locale."""
    if field.is_plain:
        return field.kind.plain_text(part)
    return " ".join(leaf.kind.plain_text(item) for leaf, item in searched_items(field, part))


def _holds_words(leaf: Field) -> bool:
    return leaf.kind.is_searchable and leaf.name != "sha256"
