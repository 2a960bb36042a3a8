from typing import Any, ClassVar

from pydantic import Field

from cms.core.errors import Invalid
from cms.core.ids import is_id
from cms.core.shapes import Shape
from cms.schema.kinds.base import Kind, Options, expected, register_field_kind
from cms.wording import quoted

ASSET_TYPE = "asset"


class ReferenceSettings(Shape):
    to: list[str] | None = Field(None, min_length=1, max_length=200)


@register_field_kind
class ReferenceKind(Kind):
    name = "reference"
    Settings: ClassVar[type[Shape]] = ReferenceSettings
    index = "text"
    is_link = True

    def clean(self, value: Any, options: Options) -> Any:
        if not isinstance(value, str):
            raise expected("an entry id", value)
        if not is_id(value):
            raise Invalid.at("", f"{quoted(value)} is not an entry id.")
        return value

    def schema(self, options: Options) -> dict[str, Any]:
        return {"type": "string", "format": "uuid", "x-refers-to": self.targets(options)}

    def targets(self, options: Options) -> list[str]:
        return list(options.get("to", []))

    def tightens(self, old: Options, new: Options) -> bool:
        return "to" in new and ("to" not in old or not set(old["to"]) <= set(new["to"]))


@register_field_kind
class FileKind(ReferenceKind):
    name = "file"
    Settings = Shape

    def targets(self, options: Options) -> list[str]:
        return [ASSET_TYPE]
