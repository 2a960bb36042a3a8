"""Turning whatever a file calls something into the name of a type or field."""

import re
from collections.abc import Container, Iterable

from anyascii import anyascii

_LONGEST = 56
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def snake_case(text: str, fallback: str = "field") -> str:
    plain = anyascii(_HUMP.sub("_", text)).lower().replace("'", "").replace("(s)", "s")
    name = "_".join(re.findall(r"[a-z0-9]+", plain))
    if not name[:1].isalpha():
        name = f"{fallback}_{name}"
    return name[:_LONGEST].rstrip("_")


def unique_name(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def comparable_name(text: str) -> str:
    """What two spellings of one header share: `Regular price`, `REGULAR_PRICE` and `regularPrice`."""
    return snake_case(text).replace("_", "")


def named_like(type_name: str, names: Iterable[str]) -> list[str]:
    """The first of a file's sheets or lists that has the type's name, in the singular or the plural."""
    wanted = comparable_name(type_name).rstrip("s")
    return [name for name in names if comparable_name(name).rstrip("s") == wanted][:1]
