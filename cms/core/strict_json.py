"""JSON as both databases can keep it, with nothing lost on the way in."""

import json
import math
import re
from typing import Any, NoReturn

from cms.core import limits
from cms.core.errors import Invalid, TooLarge
from cms.wording import quoted

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DIGITS_IN_A_DOUBLE = 17


def parse_json(raw: bytes | str) -> Any:
    value = decode_json(raw)
    check_json(value)
    return value


def decode_json(raw: bytes | str) -> Any:
    """The caller still has to `check_json` what it uses."""
    try:
        return json.loads(
            raw.decode("utf-8-sig") if isinstance(raw, bytes) else raw,
            object_pairs_hook=_without_duplicates,
            parse_constant=_refuse_constant,
            parse_float=_exact_float,
        )
    except UnicodeDecodeError as error:
        raise Invalid.at("", f"JSON must be UTF-8, and byte {error.start} is not.") from None
    except json.JSONDecodeError as error:
        raise Invalid.at(
            "", f"Malformed JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except ValueError:
        raise Invalid.at("", "A number has too many digits.") from None
    except RecursionError:
        raise _too_deep() from None


def check_json(value: Any, depth: int = 1) -> None:
    """Refuses what is nested too deeply or could not be stored."""
    if isinstance(value, str):
        check_text(value)
    elif isinstance(value, dict | list):
        if depth > limits.NESTING:
            raise _too_deep()
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(value, dict) and (not isinstance(key, str) or _UNSTORABLE.search(key)):
                raise Invalid.at("", "A key must be text with no NUL character or lone surrogate.")
            try:
                check_json(item, depth + 1)
            except Invalid as invalid:
                raise Invalid(invalid.under(key)) from None
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise Invalid.at("", "NaN and Infinity are not JSON numbers.")
    elif isinstance(value, int):
        if abs(value) > limits.SAFE_INTEGER:
            raise Invalid.at("", f"An integer must stay within ±{limits.SAFE_INTEGER}. Send it as text.")
    elif value is not None:
        raise Invalid.at("", f"A {type(value).__name__} is not a JSON value.")


def check_text(text: str) -> None:
    if "\x00" in text:
        raise Invalid.at("", "Text may not hold the NUL character (U+0000).")
    if not text.isascii() and (found := _UNSTORABLE.search(text)):
        raise Invalid.at("", f"Text may not hold a lone surrogate (U+{ord(found[0]):04X}).")


def same_json(a: Any, b: Any) -> bool:
    """Key order and `1` against `1.0` are no difference; `true` against `1` is."""
    if a is b:
        return True
    if a != b:
        return False
    # Python's own comparison is right but for booleans, which it takes for numbers.
    if isinstance(a, dict):
        return all(same_json(item, b[key]) for key, item in a.items())
    if isinstance(a, list):
        return all(map(same_json, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def merge_patch(target: Any, patch: Any) -> Any:
    """RFC 7396. Neither argument is changed."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            printable = key.encode(errors="replace").decode()
            raise Invalid.at("", f"Duplicate key {quoted(printable)}: it occurs twice in one object.")
        found[key] = value
    return found


def _refuse_constant(name: str) -> NoReturn:
    raise Invalid.at("", f"{name} is not a JSON number.")


def _exact_float(text: str) -> float:
    number = float(text)
    if len(text) < _DIGITS_IN_A_DOUBLE and "e" not in text.lower():
        return number
    digits = text.lower().partition("e")[0].replace(".", "").strip("-0")
    if not math.isfinite(number) or (digits and not number):
        raise Invalid.at("", f"The number {quoted(text)} is out of range.")
    if len(digits) > _DIGITS_IN_A_DOUBLE:
        raise Invalid.at("", f"The number {quoted(text)} has more digits than can be kept. Use at most 15.")
    return number


def _too_deep() -> TooLarge:
    return TooLarge(f"JSON may be nested at most {limits.NESTING} deep.", limit=limits.NESTING)
