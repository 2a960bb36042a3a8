import html
import re
from typing import Any, ClassVar
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import Field, model_validator

from cms.core.errors import Invalid
from cms.core.shapes import Shape
from cms.core.strict_json import check_text
from cms.schema.kinds.base import Kind, Options, expected, narrower, register_field_kind


class Lengths(Shape):
    min_length: int | None = Field(None, ge=0)
    max_length: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _in_order(self) -> "Lengths":
        if self.max_length and (self.min_length or 0) > self.max_length:
            raise ValueError("`min_length` is more than `max_length`")
        return self


class Textual(Kind):
    Settings = Lengths
    index = "text"
    in_schema: ClassVar[dict[str, str]] = {}

    def clean(self, value: Any, options: Options) -> Any:
        if not isinstance(value, str):
            raise expected("text", value)
        check_text(value)
        if "max_length" in options and len(value) > options["max_length"]:
            raise Invalid.at("", f"Use at most {options['max_length']} characters; this has {len(value)}.")
        if "min_length" in options and len(value) < options["min_length"]:
            raise Invalid.at("", f"Use at least {options['min_length']} characters; this has {len(value)}.")
        self.check_form(value)
        return value

    def check_form(self, value: str) -> None:
        pass

    def schema(self, options: Options) -> dict[str, Any]:
        names = {"min_length": "minLength", "max_length": "maxLength"}
        return (
            {"type": "string"}
            | self.in_schema
            | {names[key]: options[key] for key in names if key in options}
        )

    def tightens(self, old: Options, new: Options) -> bool:
        return narrower(old, new, lower="min_length", upper=("max_length",))


@register_field_kind
class Text(Textual):
    name = "text"
    is_prose = is_fact = True


@register_field_kind
class Markdown(Textual):
    name = "markdown"
    is_prose = True
    in_schema = {"contentMediaType": "text/markdown"}
    _MARKS = re.compile(r"([\\`*_\[\]#|~])")

    def escape(self, fact: str) -> str:
        # Entities rather than backslashes for HTML's marks, since those also hold inside an HTML block.
        return html.escape(self._MARKS.sub(r"\\\1", " ".join(fact.splitlines())))


@register_field_kind
class Html(Textual):
    name = "html"
    is_prose = True
    in_schema = {"contentMediaType": "text/html"}

    def escape(self, fact: str) -> str:
        return html.escape(fact)


@register_field_kind
class Slug(Textual):
    name = "slug"
    is_fact = True
    _FORM = re.compile(r"[\w-]+")

    def check_form(self, value: str) -> None:
        if not self._FORM.fullmatch(value):
            raise Invalid.at("", "A slug has only letters, digits, hyphens and underscores.")


@register_field_kind
class Url(Textual):
    name = "url"
    is_fact = True
    in_schema = {"format": "iri"}

    def check_form(self, value: str) -> None:
        try:
            parts = urlsplit(value)
            fine = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            fine = False
        if not fine or " " in value or not value.isprintable():
            raise Invalid.at("", "Expected a whole `http` or `https` address with no spaces.")


@register_field_kind
class Email(Textual):
    name = "email"
    is_fact = True
    in_schema = {"format": "idn-email"}

    def check_form(self, value: str) -> None:
        try:
            validate_email(value)
        except ValidationError:
            raise Invalid.at("", "Expected an email address, such as `name@example.com`.") from None
