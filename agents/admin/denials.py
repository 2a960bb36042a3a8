"""What stopped a call, in words, and the grant that would have allowed it."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any

from agents.admin.cap_labels import CAP_LABELS
from cms.permissions.scope import EVERY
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
    """The scope with what this denial named added to it. Conditions are left for the operator to change."""
    wider, part, refused = deepcopy(dict(scope)), problem.get("part"), problem.get("refused", [])
    if part in ("tool", "site"):
        _extend(wider, f"{part}s", refused)
    elif name := problem.get("content_type"):
        inherited = deepcopy(wider["types"].get(EVERY, {"operations": []}))
        grant = wider["types"].setdefault(name, inherited)
        if part == "type":
            _extend(grant, "operations", ["read", _OPERATION_OF.get(tool, "read")])
        elif part == "operation":
            _extend(grant, "operations", ["read", *refused])
        elif part == "fields":
            _extend(grant, "fields", refused)
            _extend(grant, "read_fields", refused)
        elif part == "locales":
            _extend(grant, "locales", [each for each in refused if each in locales])
        elif part == "definition":
            wider["definitions"] = True
        if part == "view" or grant["operations"] != ["read"]:
            grant.pop("read_view", None)
    return wider


def _extend(holder: dict[str, Any], key: str, names: list[str]) -> None:
    if holder.get(key) is not None:
        holder[key] = list(dict.fromkeys([*holder[key], *names]))
