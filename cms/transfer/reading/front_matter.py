"""Splitting a Markdown file into its YAML, TOML or JSON front matter and its body."""

import json
import re
import tomllib
from datetime import date, time
from decimal import Decimal
from typing import Any

import yaml

from cms.core.errors import Invalid

_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# Hexo lets the opening fence be left out, and fences JSON, without its braces, with semicolons.
_CLOSED_ONLY = re.compile(
    r"((?:[\w-]+ ?:(?: .*)?\n)(?:(?:[\w-]+ ?:.*|[ \t#].*|- .*|)\n)*?)-{3,}[ \t]*(?:\n|\Z)"
)
_USUAL_KEY = re.compile(r"^(?:title|date|layout|published|draft|tags|categories) ?:", re.MULTILINE)
_SEMICOLONS = re.compile(r'(?:;{3,}\n)?("[\w-]+" ?:.*?)^;{3,}[ \t]*(?:\n|\Z)', re.DOTALL | re.MULTILINE)
_OPENED = re.compile(r"(?:---|\+\+\+)[ \t]*\n[\w\"'-]+ ?[:=]")
_MOST_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Leaves as text what YAML 1.1 would damage: 3.10, 0123, 12:30, `no`, and dates with their offsets."""


def _scalar(loader: yaml.SafeLoader, node: Any) -> Any:
    text = node.value
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,30})", text):
        return int(text)
    return Decimal(text) if re.fullmatch(r"-?(?:0|[1-9]\d*)\.\d+", text) else text


for _tag in ("bool", "int", "float", "timestamp", "binary", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _scalar)


def split(text: str, where: str) -> tuple[dict[str, Any], str]:
    match = _FENCED.match(text)
    try:
        if match:
            body, above = text[match.end() :], "\n" * text.count("\n", 0, match.start(2))
            toml = match[1] == "+++"
            # Padded, so that a parser's line numbers are the file's.
            head = above + match[2]
            matter = tomllib.loads(head, parse_float=Decimal) if toml else yaml.load(head, _Loader)
        elif re.match(r'\{\s*"', text):
            matter, end = json.JSONDecoder(parse_float=Decimal, parse_constant=str).raw_decode(text)
            body = text[end:]
        elif (match := _CLOSED_ONLY.match(text)) and _USUAL_KEY.search(match[1]):
            matter, body = yaml.load(match[1], _Loader), text[match.end() :]
        elif match := _SEMICOLONS.match(text):
            matter = json.loads(f"{{{match[1]}}}", parse_float=Decimal, parse_constant=str)
            body = text[match.end() :]
        elif _OPENED.match(text):
            raise Invalid.at(f"{where}, line 1", "The front matter is never closed.")
        else:
            return {}, text
        if not isinstance(matter, dict | None):
            raise Invalid.at(f"{where}, line 2", "The front matter must be names with values.")
        return _plain(matter or {}, [_MOST_VALUES]), body.lstrip("\n")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Invalid.at(
            f"{where}, line {line}", f"The front matter is not valid YAML: {error.problem}."
        ) from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise Invalid.at(where, f"The front matter cannot be read: {error}.") from None


def _plain(value: Any, budget: list[int]) -> Any:
    # Aliases let a few lines stand for millions of values.
    budget[0] -= 1
    if budget[0] < 0:
        raise ValueError(f"it has more than {_MOST_VALUES:,} values")
    if isinstance(value, dict):
        return {_whole(str(key)): _plain(item, budget) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item, budget) for item in value]
    if isinstance(value, str):
        return _whole(value)
    return value.isoformat() if isinstance(value, date | time) else value


def _whole(text: str) -> str:
    """Converters write an emoji as two escapes, which YAML leaves as two halves."""
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise ValueError("a text holds half of a surrogate pair") from None
