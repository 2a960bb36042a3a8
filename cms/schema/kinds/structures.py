"""Kinds that hold other values. The fields inside a group or a block are walked by `cms.schema.values`."""

from typing import Any

from pydantic import Field

from cms.core.db.sql import dump_json
from cms.core.shapes import Shape
from cms.core.strict_json import check_json
from cms.schema.kinds.base import Kind, Options, register_field_kind


@register_field_kind
class JsonKind(Kind):
    name = "json"

    def clean(self, value: Any, options: Options) -> Any:
        check_json(value)
        return value

    def to_text(self, value: Any, options: Options) -> str:
        return value if isinstance(value, str) else dump_json(value)


class GroupSettings(Shape):
    fields: list[Any] = Field(min_length=1)


@register_field_kind
class GroupKind(Kind):
    name = "group"
    Settings = GroupSettings


class BlocksSettings(Shape):
    blocks: list[Any] = Field(min_length=1, max_length=200)


@register_field_kind
class BlocksKind(Kind):
    """Always a list. Each item is `{"type": the block's name, "data": its fields}`."""

    name = "blocks"
    Settings = BlocksSettings
