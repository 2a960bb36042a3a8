"""Reads a tool's arguments as models and clients really spell them, wherever the declared type leaves one meaning.

It follows the shape's annotations, so a new tool needs nothing here. Whatever is typed `Any`, such as a value
inside `data`, is left as it came. So is whatever has no clear meaning: validation then names it.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from cms.core.errors import FieldError, Invalid
from cms.core.strict_json import decode_json

_EMPTY: tuple[object, ...] = (None, "", [], {})
_SCALAR = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?|true|false|null")


def normalize_arguments(
    shape: type[BaseModel], sent: Mapping[str, Any]
) -> tuple[dict[str, Any], list[FieldError]]:
    """The arguments in their plain spelling, and an error for each that is JSON in a string but does not parse."""
    errors: list[FieldError] = []
    return _members(shape, sent, errors), errors


def _members(shape: type[BaseModel], sent: Mapping[str, Any], errors: list[FieldError]) -> dict[str, Any]:
    members, fields = dict(sent), shape.model_fields
    for name in [name for name in sent if name in fields]:
        field = fields[name]
        try:
            value = members[name] = _normalize(field.annotation, sent[name])
        except Invalid as invalid:
            errors += invalid.under(name)
            continue
        if value is None or (value in _EMPTY and not field.is_required()):
            del members[name]
    return members


def _normalize(annotation: Any, value: Any) -> Any:
    choices = _choices(annotation)
    if Any in choices:
        return value
    if isinstance(value, str) and str not in choices:
        value = _from_text(choices, value)
    if isinstance(value, float) and value.is_integer() and int in choices:
        return int(value)
    if isinstance(value, dict):
        return _object(choices, value)
    if isinstance(value, list):
        for each in choices:
            if get_origin(each) is list:
                return [_item(get_args(each)[0], item) for item in value]
    return value


def _item(annotation: Any, item: Any) -> Any:
    with suppress(Invalid):
        return _normalize(annotation, item)
    return item


def _from_text(choices: tuple[Any, ...], text: str) -> Any:
    if any(_is_literal_of(each, text) for each in choices):
        return text
    bare = text.strip()
    if bare.startswith(("{", "[")):
        return decode_json(bare)
    if bare and bare != "null" and list[str] in choices:
        return [text]
    return decode_json(bare.lower()) if _SCALAR.fullmatch(bare.lower()) else text


def _object(choices: tuple[Any, ...], sent: dict[str, Any]) -> dict[str, Any]:
    shapes = [each for each in choices if isinstance(each, type) and issubclass(each, BaseModel)]
    named = [each for each in shapes if len(shapes) == 1 or _is_named_by(each, sent)]
    if len(named) != 1:
        return sent
    # A model that fills in every key also sends, empty, the keys of the other kinds of operation.
    of_others = {name for each in shapes for name in each.model_fields} - named[0].model_fields.keys()
    own = {name: value for name, value in sent.items() if name not in of_others or value not in _EMPTY}
    # Operations are validated one by one later, so that a refusal of one comes before a mistake in another.
    return _members(named[0], own, [])


def _is_named_by(shape: type[BaseModel], sent: dict[str, Any]) -> bool:
    return any(_is_literal_of(annotation, sent.get(name)) for name, annotation in _tags(shape))


@cache
def _tags(shape: type[BaseModel]) -> list[tuple[str, Any]]:
    """The fields that tell a union's shapes apart, such as `op`."""
    required = [(name, field.annotation) for name, field in shape.model_fields.items() if field.is_required()]
    return [(name, annotation) for name, annotation in required if get_origin(annotation) is Literal]


def _is_literal_of(annotation: Any, value: Any) -> bool:
    return get_origin(annotation) is Literal and value in get_args(annotation)


def _choices(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, without their constraints."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _choices(inner[0])
    if origin in (Union, UnionType):
        return tuple(choice for each in inner for choice in _choices(each))
    return (annotation,)
