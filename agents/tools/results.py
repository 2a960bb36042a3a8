"""What a tool call gives back, at a size that fits a model's context."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cms.api.json_http import encode_json
from cms.core.errors import Invalid, Problem

# Characters of JSON: under 20,000 tokens of English, where common clients stop at 25,000.
RESULT_SIZE = 50_000
_KEPT_MEMBER_SIZE = 1000
# Quoting a piece of JSON as a string can double it.
_PIECE_SIZE = 20_000
# Besides `detail`, these say no more than `code` does.
_NOT_REPEATED = ("type", "status", "title", "detail")


@dataclass(frozen=True)
class Picture:
    mime: str
    content: bytes


@dataclass(frozen=True)
class ToolResult:
    """`document` is the REST document or problem. `text` is what a model should be shown."""

    document: dict[str, Any]
    is_error: bool = False
    picture: Picture | None = None

    @classmethod
    def of_problem(cls, problem: Problem) -> "ToolResult":
        return cls(problem.document(), is_error=True)

    @cached_property
    def json(self) -> str:
        return encode_json(self.document).decode()

    @property
    def text(self) -> str:
        """Of a refusal, some clients show only this. So its other members follow the `detail`, as one line of JSON."""
        if not self.is_error:
            return self.json
        members = {key: value for key, value in self.document.items() if key not in _NOT_REPEATED}
        return f"{self.document['detail']}\n{_fitted(members)}"


def _fitted(members: dict[str, Any]) -> str:
    """As JSON. While that is too long, the largest member is halved if it is a list, and else left out."""
    cut: dict[str, str] = {}
    kept = dict(members)
    while len(text := encode_json(kept | ({"cut": cut} if cut else {})).decode()) > RESULT_SIZE - 5000:
        name = max(kept, key=lambda each: len(encode_json(kept[each])))
        if isinstance(kept[name], list) and len(kept[name]) > 1:
            kept[name] = kept[name][: len(kept[name]) // 2]
            cut[name] = f"These are the first {len(kept[name])} of {len(members[name])}."
        else:
            del kept[name]
            cut[name] = "This is too long to show."
    return text


def truncate_read_result(result: ToolResult, start: int | None) -> ToolResult:
    """A long answer comes as pieces of its JSON text, each with the answer's short members."""
    size = len(result.json)
    if not start and size <= RESULT_SIZE:
        return result
    start = start or 0
    if start >= size:
        raise Invalid.at("read_from", f"This result has only {size} characters.")
    end = min(start + _PIECE_SIZE, size)
    how = (
        f"Call again with the same arguments and `read_from: {end}`, and join each `text`. Or ask for less."
        if end < size
        else "This is the last piece."
    )
    piece = {"read_from": end if end < size else None, "text": result.json[start:end]}
    return _truncate(result, f"`text` is characters {start} to {end} of its JSON. {how}", piece)


def truncate_write_result(result: ToolResult) -> ToolResult:
    if len(result.json) <= RESULT_SIZE:
        return result
    return _truncate(result, "The call succeeded. Its long members are left out: a read tool shows them.", {})


def _truncate(result: ToolResult, advice: str, piece: dict[str, Any]) -> ToolResult:
    short = {
        key: value for key, value in result.document.items() if len(encode_json(value)) <= _KEPT_MEMBER_SIZE
    }
    size = len(result.json)
    note = f"This result has {size} characters, and results are cut at {RESULT_SIZE}. {advice}"
    cut = {"note": note, "size": size, "limit": RESULT_SIZE} | piece
    return ToolResult(short | {"partial": True, "cut": cut}, picture=result.picture)
