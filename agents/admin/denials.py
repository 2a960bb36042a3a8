"""What stopped a call, in words, and the grant that would have allowed it."""

from collections.abc import Collection, Mapping
from typing import Any

from agents.access_requests.widening import widened_scope
from agents.admin.cap_labels import CAP_LABELS
from cms.wording import counted, listed, quoted

Document = Mapping[str, Any]

_BY_PART = {
    "tool": "May not use the tool {refused}",
    "site": "May not enter the site {refused}",
    "type": "May not use the type {refused}",
    "operation": "May not {refused} on {type}",
    "definition": "May not define {refused}",
    "view": "May not see drafts or history of {type}",
    "entries": "The entry is outside its conditions on {type}",
    "fields": "May not change {refused} on {type}",
    "locales": "May not write {refused} on {type}",
}
_BY_CODE = {"agent_review_denied": "Tried a review move, which only a person may make"}
_OPERATION_OF = {
    "create_entry": "create",
    "update_entry": "update",
    "delete_entry": "delete",
    "restore_entry": "delete",
}


def problem_in_words(problem: Document) -> str:
    if cap := problem.get("cap"):
        return f"At its cap: {CAP_LABELS[cap].lower()}"
    if problem.get("part") == "host":
        return "May not fetch a file from that host"
    if problem.get("part") not in _BY_PART:
        return _BY_CODE.get(problem["code"], problem["code"].replace("_", " ").capitalize())
    if problem["part"] == "tool" and not problem["refused"]:
        return "Asked for something that no agent may use"
    if not problem["refused"]:
        return "Named something that does not exist in its sites"
    unknown = problem.get("unknown_names")
    refused = listed(problem["refused"]) + (f" and {counted(unknown, 'unknown name')}" if unknown else "")
    return _BY_PART[problem["part"]].format(
        refused=refused, type=quoted(problem.get("content_type", "an unknown type"))
    )


def could_be_granted(problem: Document) -> bool:
    return bool(problem.get("refused"))


def widen_scope_for_denial(
    scope: Document, tool: str, problem: Document, locales: Collection[str]
) -> dict[str, Any]:
    """As if the agent had asked for what this denial named. Conditions are left for the operator to change."""
    part, refused = problem.get("part", ""), problem.get("refused", [])
    if part in ("tool", "site") and scope.get(key := f"{part}s") is not None:
        return {**scope, key: list(dict.fromkeys([*scope[key], *refused]))}
    asked: dict[str, Document] = {
        "type": {"operations": [_OPERATION_OF.get(tool, "read")]},
        "operation": {"operations": refused},
        "fields": {"fields": refused},
        "locales": {"locales": [each for each in refused if each in locales]},
        "view": {"read_view": None},
    }
    if part in asked and (name := problem.get("content_type")):
        return widened_scope(scope, {name: asked[part]})
    return {**scope, "definitions": True} if part == "definition" else dict(scope)
